package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// Routing is the named outputs of a transformer or a filter.
type Routing struct {
	Outputs []outputSpec `hcl:"output" doc:"A further output, read as stage.NAME.OUTPUT."`
	Match   lang.Choice  `hcl:"match" choices:"all first" doc:"Whether a row goes to every output whose where it meets (the default), or only to the first."`
}

type outputSpec struct {
	lang.Block
	Where     lang.RowText `hcl:"where" doc:"Admits only the rows for which it is true. It reads the stage's columns."`
	Otherwise lang.Flag    `hcl:"otherwise" doc:"Admits the rows that fail the stage's where, or meet no output's. The stage's columns are then computed for those too."`
	Derivations
	Select lang.Names `hcl:"select" doc:"Takes the place of the stage's select."`
}

// route is an output of a transformer.
type route struct {
	name    string
	admits  vector.ID
	columns link.Columns
	number  link.Column
	selects *lang.Names
	link    *link.Link
}

func (r *Routing) hasOtherwise() bool {
	return slices.ContainsFunc(r.Outputs, func(o outputSpec) bool { return o.Otherwise.Value })
}

// isTrue makes null false.
func isTrue(condition *expr.Expr) *expr.Expr {
	if !condition.Type.Nullable {
		return condition
	}
	return sure(expr.OrElse(condition, expr.BoolOf(false)))
}

// allOf returns the conjunction of the conditions that are not nil, or nil.
func allOf(conditions ...*expr.Expr) (all *expr.Expr) {
	for _, c := range conditions {
		if all == nil {
			all = c
		} else if c != nil {
			all = sure(expr.BothOf(all, c))
		}
	}
	return all
}

// deriveRoutes adds the steps that choose each row's outputs, then those of the outputs' own columns. kept is as from deriveWhere.
func (t *transformer) deriveRoutes(rows link.Shape, kept *expr.Expr) {
	s := t.stage
	admits := make([]*expr.Expr, len(t.Outputs))
	var unmatched *expr.Expr // by the outputs so far
	for i := range t.Outputs {
		o := &t.Outputs[i]
		s.refuseRejectsName(o.Label)
		if o.Otherwise.Value && o.Where.Set {
			s.diags().Error(diag.InvalidValue, o.Where.At, "an otherwise output has no where").WithFix("Remove one of the two.")
		}
		admits[i] = kept
		if condition := t.scope(t.names(rows), o.Label).Condition(&o.Where); condition != nil {
			if t.Match.Value == "first" {
				condition = allOf(unmatched, condition)
			}
			admits[i] = t.define("output", o.Label, isTrue(allOf(kept, condition)), 0).Expr()
			unmatched = allOf(unmatched, sureCall("not", admits[i]))
		}
	}
	if unmatched == nil && kept != nil {
		unmatched = sureCall("not", kept)
	}
	t.addRoute(lang.Label{}, kept, rows.Columns, &t.Number, &t.Select)
	for i := range t.Outputs {
		o := &t.Outputs[i]
		if o.Otherwise.Value {
			if admits[i] = unmatched; unmatched == nil && !s.diags().HasErrors() {
				s.diags().Error(diag.InvalidValue, o.Otherwise.At, "no where leaves any row for this output").WithFix("Give the stage or another output a where.")
			}
		}
		selects, number := &o.Select, &o.Number
		if !selects.Set {
			selects = &t.Select
		}
		if !number.Set {
			number = &t.Number
		}
		admitted := t.define("output", o.Label, admits[i], 0)
		t.addRoute(o.Label, admitted.Expr(), t.deriveColumns(&o.Derivations, rows, admitted.ID).Columns, number, selects)
	}
}

func (t *transformer) addRoute(name lang.Label, admits *expr.Expr, columns link.Columns, number *lang.Text, selects *lang.Names) {
	r := route{name: name.Name, columns: columns, selects: selects}
	if admits != nil {
		r.admits = admits.Column
	}
	if number.OK() {
		r.number = t.stage.newColumn(number.Value, schema.Of(schema.Int64))
	}
	t.routes = append(t.routes, r)
}

// giveRoutes declares the outputs, once all that the stage needs of its input is known, and keeps the routes that are read.
func (t *transformer) giveRoutes() {
	for i := range t.routes {
		r := &t.routes[i]
		rows := t.input.With(r.columns)
		if r.number.ID != 0 {
			rows.Columns, rows.Sequenced = r.columns.With(r.number), true
		}
		r.link = t.stage.give(r.name, t.stage.selected(rows, r.selects))
	}
	t.routes = slices.DeleteFunc(t.routes, func(r route) bool { return len(t.Outputs) > 0 && !t.stage.isRead(r.link) })
}

func (t *transformer) lowerRoutes(l *Lowering, rows physical.Stream, operator *op.Transform, action, detail string) {
	for _, r := range t.routes {
		operator.Routes = append(operator.Routes, r.admits)
	}
	streams, rejects := l.Transform(rows, operator, action, detail)
	for i, r := range t.routes {
		if r.number.ID != 0 {
			streams[i] = l.Number(streams[i], t.input.With(r.columns), r.number.ID)
		}
		l.Streams[r.link] = streams[i]
	}
	l.Streams[t.stage.Rejects.Link] = rejects
}
