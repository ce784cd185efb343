package stage

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

var restTargetKind = &Kind{
	Role: "target", Name: "rest", New: func() Spec { return &restTarget{} },
	Doc: "Sends rows to a service as JSON, once the rest of the job has succeeded. Each request has a key that is the same however often it is tried. See [REST](rest.md).",
	Example: `target "rest" "posted" {
  input      = source.orders
  connection = connection.shop
  method     = "PUT"
  path       = "customers/{customer}/orders/{id}"
  select     = ["day", "amount", "note"]
  on_reject  = "fail"
}`,
}

type restTarget struct {
	Served
	Method            lang.Choice `hcl:"method" choices:"POST PUT PATCH DELETE" doc:"POST by default. DELETE sends no body if the URL names the row."`
	RowsPerRequest    lang.Count  `hcl:"rows_per_request" doc:"Sends arrays of up to so many rows, and of about 16 MiB at most. By default each row is a request."`
	Rows              lang.Text   `hcl:"rows" doc:"Where a body has its row or its array, as a key or a JSON Pointer; by default it is the whole body."`
	Parallel          lang.Count  `hcl:"parallel" doc:"How many requests are under way at once; 1 by default, which keeps their order."`
	OKCodes           lang.Counts `hcl:"ok_codes" doc:"Statuses that count as success, besides 2xx, such as 409 for a row that is there already."`
	Idempotent        lang.Flag   `hcl:"idempotent" doc:"Says that the service takes a request with a known key only once."`
	IdempotencyHeader lang.Text   `hcl:"idempotency_header" doc:"The header that has the key; Idempotency-Key by default."`
	spooledTarget
}

func (r *restTarget) Derive(s *Stage) {
	if r.selectNamed(s); r.deriveBound(s) {
		return
	}
	fields, at := r.deriveFields(s)
	to := &rest.Destination{
		Service: r.service(s, cmp.Or(r.Method.Value, http.MethodPost)), Rows: s.place(&r.Rows), KeyHeader: cmp.Or(r.IdempotencyHeader.Value, rest.KeyHeader), OKCodes: r.OKCodes.Values,
		RowsPerRequest: inRange(&r.RowsPerRequest, 0, 1, 1_000_000, s.diags()), AtOnce: inRange(&r.Parallel, 1, 1, rest.MostAtOnce, s.diags()),
	}
	address := r.address(s, r.input)
	form, named := &rest.Form{Target: address.pieces}, len(address.used) > 0
	if to.Method != http.MethodDelete || !named {
		form.Body, form.Layout = fields, s.objectLayout(fields, at)
	}
	r.check(s, form, named)
	r.deriveSpool(s, form.Body, record.Export{Fields: form.Fields(), NewWriter: form.NewWriter}, plural(len(form.Fields()), "column")+" to a request")
	for _, c := range address.used {
		if !s.Written.Has(c.Name) {
			s.Written = append(s.Written, c)
		}
	}
	d := &Delivery{
		To: Recipient{Service: to}, Act: "sending",
		Failure:   "If the service plainly refuses the first request, no target changes; once it may have taken one, the next apply sends the rest.",
		Guarantee: "After a kill or a lost answer, a request may be made again, with the same rows and key: at least once.",
	}
	if r.Idempotent.Value || named && (to.Method == http.MethodPut || to.Method == http.MethodDelete) {
		d.Promise, d.Guarantee = IdempotentByKey, "After a kill or a lost answer, a request may be made again, with the same URL, rows and key, by which the service takes it once."
	}
	s.deliver(to.Method+" "+to.Endpoint.Locate(address.String()), d)
}

// selectNamed gives a file that the target is bound to the columns of the URL too, without which its rows would not be told apart.
func (r *restTarget) selectNamed(s *Stage) {
	if _, bound := s.bound(); !bound || !r.Select.OK() {
		return
	}
	var named []lang.Label
	for _, t := range append([]lang.Template{r.Path}, r.Query.Values...) {
		for _, part := range t.Parts {
			for _, found := range placeholder().FindAllStringSubmatch(part.Value, -1) {
				if name := (lang.Label{Name: found[1], At: r.Select.At}); part.Literal && !r.Select.Has(name.Name) && !slices.Contains(named, name) {
					named = append(named, name)
				}
			}
		}
	}
	r.Select.Items = append(named, r.Select.Items...)
}

func (r *restTarget) check(s *Stage, form *rest.Form, named bool) {
	checkHeaderName(r.IdempotencyHeader.Value, &r.IdempotencyHeader, s.diags())
	switch {
	case named && r.RowsPerRequest.Set:
		s.diags().Error(diag.InvalidValue, r.RowsPerRequest.At, "each row has a URL of its own, so no two can share a request").WithFix("Remove rows_per_request, or the columns in the URL.")
	case form.Layout == nil && r.Rows.Set && r.Method.Value == http.MethodDelete:
		s.diags().Error(diag.InvalidValue, r.Rows.At, "this DELETE has no body").WithFix("Remove rows.")
	}
	if slices.ContainsFunc(r.OKCodes.Values, func(code int) bool { return code < 300 || code > 499 || code == http.StatusTooManyRequests }) {
		s.diags().Error(diag.InvalidValue, r.OKCodes.At, "only a 3xx or 4xx status, other than 429, can count as success").WithFix("Remove the others.")
	}
}
