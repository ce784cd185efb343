package stage

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var restCallKind = &Kind{
	Role: "stage", Name: "rest", New: func() Spec { return &restCall{} },
	Doc: "Asks a service about each row, and adds the columns of its JSON answer. The calls are made while the job runs, so they must change nothing. " +
		"It rejects a row as `missing_reference` or `request_refused`. See [REST](rest.md).",
	Example: `stage "rest" "located" {
  input      = source.orders
  connection = connection.shop
  path       = "customers/{customer}"
  schema     = schema.region
  on_miss    = "continue"
}`,
}

type restCall struct {
	OneInput
	Served
	Body     lang.Names     `hcl:"body" doc:"Columns to POST as a JSON object, in place of a GET."`
	Schema   lang.SchemaRef `hcl:"schema,required" doc:"The columns to add. Each is at its name in the answer, or at its header, which may be a JSON Pointer."`
	OnMiss   lang.Choice    `hcl:"on_miss" choices:"reject continue" doc:"What the status 404, 410 or 204 does to a row; reject by default. With continue, the new columns are nullable."`
	Parallel lang.Count     `hcl:"parallel" doc:"How many requests are under way at once; 4 by default. The rows keep their order."`
	Rejecting
	Described

	stage    *Stage
	input    *link.Input
	operator record.Import
	shown    string
}

// Call is what apply needs of a stage that asks a service about each row.
type Call struct {
	rest.Call
	Node *flow.Node
}

func (r *restCall) Derive(s *Stage) {
	r.stage, r.input = s, s.takeStated(&r.OneInput, &lang.SortKeys{})
	address, method := r.address(s, r.input), http.MethodGet
	form := rest.Form{Target: address.pieces}
	sent, _ := r.input.Resolve(r.Body.Items, s.diags())
	if r.Body.Set {
		method, form.Body = http.MethodPost, fieldsOf(sent)
		form.Layout = s.objectLayout(form.Body, r.Body.At)
	}
	if len(address.used)+len(r.Body.Items) == 0 && !r.Body.Bad && !r.Path.Bad && !r.Query.Bad {
		s.diags().Error(diag.MissingAttribute, s.Head, "every row would make the same request").WithFix(`Put a column in the path, as in "customers/{id}", or in query or body.`)
	}
	s.Call = &Call{Call: rest.Call{Service: r.service(s, method), Form: form, AtOnce: inRange(&r.Parallel, 4, 1, rest.MostAtOnce, s.diags()), KeepMisses: r.OnMiss.Value == "continue"}}
	r.shown = method + " " + s.Call.Endpoint.Locate(address.String())
	rows := r.input.Shape
	if rows.Broken = rows.Broken || !r.Schema.OK(); r.Schema.OK() {
		for _, field := range r.Schema.Schema.Fields {
			field.Type.Nullable = field.Type.Nullable || s.Call.KeepMisses
			column := s.newColumn(field.Name, field.Type, slices.Concat(address.used, sent).IDs()...)
			rows.Columns, r.operator.Fields = s.adding(rows.Columns, column, r.Schema.At), append(r.operator.Fields, record.Field{Field: field, ID: column.ID})
		}
	}
	r.operator.Provider, r.operator.Layout = &s.Call.Call, s.objectLayout(r.operator.Fields, r.Schema.At)
	s.give("", s.selected(rows, &r.Select))
	r.operator.Rejects = s.giveRejects(r.input.Shape, &r.Rejecting, true).policy
}

// objectLayout arranges some fields, which are named at a place, in a JSON object.
func (s *Stage) objectLayout(fields []record.Field, at hcl.Range) record.Layout {
	return (&RecordFormat{Format: lang.Choice{Value: "json"}}).layout(s, fields, cmp.Or(at, s.Head))
}

func (r *restCall) Lower(l *Lowering) {
	detail := fmt.Sprintf("%s from %s, for each row", plural(len(r.operator.Fields), "column"), r.shown)
	rows, rejects := l.Import(l.arranged(r.input, rowWise), &r.operator, detail)
	r.stage.Call.Node, l.Streams[r.stage.Outputs[0]], l.Streams[r.stage.Rejects.Link] = rows.Port().Node, rows, rejects
}

func (r *restCall) Translate(q *sql.Script) {
	q.TakeAsGiven("the service's answers, and so the stage's rows, are taken from the engine", r.stage.Outputs...)
}
