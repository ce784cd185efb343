package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/rowexpr"
)

// measures is the aggregate calls in a stage's expressions.
type measures struct {
	arguments program
	calls     []op.Measure
}

// over lets an expression call aggregates over an input's rows. label names the expression in a reject.
// mayBeEmpty is set where there is a result even for no rows.
func (m *measures) over(in *link.Input, label lang.Label, mayBeEmpty bool) *rowexpr.Aggregates {
	var call func(f *aggregate.Function, arg *expr.Expr, text string) *expr.Expr
	call = func(f *aggregate.Function, arg *expr.Expr, text string) *expr.Expr {
		if of := f.Difference; of[0] != "" {
			difference, _ := expr.Lookup("-").Call(text, call(aggregate.Lookup(of[0]), arg, of[0]+" of "+text), call(aggregate.Lookup(of[1]), arg, of[1]+" of "+text))
			return difference
		}
		i := slices.IndexFunc(m.calls, func(c op.Measure) bool { return c.Text == text })
		if i < 0 { // calls that are written alike share one
			value := m.arguments.define("column", label, arg, 0)
			result := f.Result(value.Type).OrNull(!f.NeverNull && (f.MayBeNull || value.Type.Nullable || mayBeEmpty))
			i, m.calls = len(m.calls), append(m.calls, op.Measure{
				Function: f, Text: text,
				Arg: vectorColumn(value), Result: vector.Column{ID: m.arguments.stage.job.IDs.New(), Type: result},
			})
			m.arguments.stage.origins.note(m.calls[i].Result.ID, value.ID)
			m.arguments.stage.origins.text[m.calls[i].Result.ID] = text
		}
		return expr.ColumnOf(m.calls[i].Result.ID, m.calls[i].Result.Type)
	}
	return &rowexpr.Aggregates{Name: func(name lang.Label) *expr.Expr { return in.Column(name, m.arguments.stage.diags()).Expr() }, Call: call}
}

func (m *measures) ordered() bool {
	return slices.ContainsFunc(m.calls, func(c op.Measure) bool { return c.Function.Ordered })
}

// operator returns an Aggregate of the calls, and the rows for it.
func (m *measures) operator(l *Lowering, rows physical.Stream, in *link.Input, groups link.Columns) (*op.Aggregate, physical.Stream) {
	operator := &op.Aggregate{Keys: groups.IDs(), Measures: m.calls}
	if m.ordered() {
		rows, operator.Position = l.Position(rows, in.Shape, "first and last depend on the rows' order")
	}
	return operator, rows
}
