package stage

import (
	"cmp"
	"math"
	"net/http"
	"slices"

	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
)

var restSourceKind = &Kind{
	Role: "source", Name: "rest", New: func() Spec { return &restSource{} },
	Doc: "Reads the rows of a JSON service, page by page. Columns are found as in [JSON Lines](jsonl.md). " +
		"A reject has the URL as `source_file`, the row's number as `source_line`, and its JSON as `record`. See [REST](rest.md).",
	Example: `source "rest" "listed" {
  connection = connection.shop
  path       = "orders"
  query      = { day = param.day, limit = 500 }
  rows       = "/data"
  paging     = "cursor"
  next       = "/meta/next_cursor"
  schema     = schema.order
  on_reject  = "fail"
}`,
}

type restSource struct {
	Served
	JSON        lang.JSON   `hcl:"json" doc:"A value to POST for each page, in place of a GET. It must only ask."`
	Rows        lang.Text   `hcl:"rows" doc:"Where a response has its array of rows, as a key or a JSON Pointer; by default it is that array."`
	Paging      lang.Choice `hcl:"paging" choices:"offset page cursor link none" doc:"How a page leads to the next. By default there is one, and any sign of another fails the job."`
	Parameter   lang.Text   `hcl:"parameter" doc:"The query's parameter for the offset, the page's number or the cursor; by default it is named as the paging is."`
	First       lang.Count  `hcl:"first" doc:"The first offset, 0 by default, or the first page's number, 1 by default."`
	Next        lang.Text   `hcl:"next" doc:"Where a response has the next cursor or, in place of a Link header, the next URL."`
	Total       lang.Text   `hcl:"total" doc:"Where a response has the number of all the rows. The job fails unless the pages have just so many."`
	MaxPages    lang.Count  `hcl:"max_pages" doc:"The job fails if there are more; 1000000 by default."`
	MayBeAbsent lang.Names  `hcl:"may_be_absent" doc:"Nullable columns whose keys may be in no row. Any other such column fails the job, since its name may be misspelt."`
	Sourcing

	file fileSource // reads the rows as JSON Lines, or the file that it is bound to
}

func (r *restSource) Derive(s *Stage) {
	f := &r.file
	f.Sourcing = r.Sourcing
	if _, bound := s.bound(); bound {
		if ExtensionOf(s.job.Bound[s.Address()]) == ".jsonl" {
			f.MayBeAbsent = r.MayBeAbsent
		}
		f.Derive(s)
		return
	}
	method := http.MethodGet
	if r.JSON.Set {
		method = http.MethodPost
	}
	listing := &rest.Listing{
		Service: r.service(s, method), Target: r.address(s, nil).String(), Body: r.JSON.Encoded,
		Layout: rest.Layout{Rows: s.place(&r.Rows), Next: s.place(&r.Next), Total: s.place(&r.Total)},
	}
	r.derivePaging(s, listing)
	f.files, f.MayBeAbsent = tabular.Source{Path: listing.Endpoint.Locate(listing.Target), Packing: tabular.Packing{Compression: tabular.Uncompressed}}, r.MayBeAbsent
	f.derive(s, &f.files, true)
	f.reader = readJSONLines(f)
	s.Source.Files, s.Source.Listing = &f.files, listing
}

func (r *restSource) derivePaging(s *Stage, l *rest.Listing) {
	l.Paging, l.Parameter = rest.Paging(r.Paging.Value), cmp.Or(r.Parameter.Value, r.Paging.Value)
	if l.MostPages = inRange(&r.MaxPages, 1_000_000, 1, 100_000_000, s.diags()); l.Paging == rest.ByNumber {
		l.First = 1
	}
	l.First = inRange(&r.First, l.First, 0, math.MaxInt32, s.diags())
	onlyFor := func(name string, stated lang.Attr, ways ...rest.Paging) {
		if stated.Set && !r.Paging.Bad && !slices.Contains(ways, l.Paging) {
			s.diags().Error(diag.InvalidValue, stated.At, "%s has no meaning with this paging", name).WithFix("Remove it, or write paging = %q.", ways[0])
		}
	}
	onlyFor("parameter", r.Parameter.Attr, rest.ByOffset, rest.ByNumber, rest.ByCursor)
	onlyFor("first", r.First.Attr, rest.ByOffset, rest.ByNumber)
	onlyFor("next", r.Next.Attr, rest.ByCursor, rest.ByLink)
	switch {
	case l.Paging == rest.ByCursor && !r.Next.Set:
		s.diags().Error(diag.MissingAttribute, r.Paging.At, "nothing says where a page has its cursor").WithFix(`Add next, as in next = "/meta/next_cursor".`)
	case (r.Next.Set || r.Total.Set) && !r.Rows.Set:
		s.diags().Error(diag.MissingAttribute, s.Head, "a response that has more than rows must say where those are").WithFix(`Add rows, as in rows = "/data".`)
	case l.Paging != rest.ByLink && l.Paging != rest.OnePage && slices.ContainsFunc(r.Query.Names, func(name lang.Label) bool { return name.Name == l.Parameter }):
		s.diags().Error(diag.InvalidValue, r.Query.At, "the paging sets %s", l.Parameter).WithFix("Take it out of query.")
	}
}

func (r *restSource) Lower(l *Lowering) { r.file.Lower(l) }

func (r *restSource) Translate(q *sql.Script) {
	if s := r.file.stage; s.Source.Listing != nil {
		q.TakeAsGiven("the rows that the service gives are taken from the engine", s.Outputs...)
	} else {
		r.file.Translate(q)
	}
}
