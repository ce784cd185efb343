package sql

import (
	"slices"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// Group returns a row for each group of equal keys or, with no keys, one row. fold names the totals that it has.
func (r *Rows) Group(keys link.Columns, fold func(groups *Rows, total func(aggregate string) string)) *Rows {
	groups := r.From("")
	var by, totals []Named
	total := func(aggregate string) string {
		name := r.NewName("total")
		totals = append(totals, Named{aggregate, name})
		return name
	}
	for _, key := range keys {
		name := r.NewName(key.Name)
		groups.Define(key.ID, name)
		by = append(by, Named{r.column(key.ID), name})
	}
	groups.Mark(total("count(*)"))
	fold(groups, total)
	groups.from, groups.Shape, groups.costly = r.Grouped(r.table(), by, totals), link.Shape{Columns: keys}, true
	return groups
}

// Aggregate is Group for calls of aggregate functions. A total that does not fit its type fails the job.
func (r *Rows) Aggregate(keys link.Columns, measures []op.Measure) *Rows {
	var order string
	if slices.ContainsFunc(measures, func(m op.Measure) bool { return m.Function.Ordered }) {
		order = r.Position()
	}
	var faults []string
	groups := r.Group(keys, func(groups *Rows, total func(string) string) {
		for _, m := range measures {
			call := &Call{Scope: groups.Scope, Name: m.Function.Name, Type: m.Result.Type, Order: order, Total: total}
			if m.Arg.ID != 0 {
				call.Args = []Operand{{SQL: r.column(m.Arg.ID), Type: m.Arg.Type}}
			}
			value := groups.apply(r.Dialect.Aggregate(call.Name), call, nil)
			groups.Define(m.Result.ID, value.SQL)
			faults = append(faults, value.Fault)
		}
	})
	groups.FailIf(Refused(groups.Mark(First(faults...))), "a total is out of range")
	return groups
}

// Stack returns the rows of one input after those of another, with columns matched by name; one that an input lacks is null.
// If ordered is set, ties is each row's input, from 0, and its position there.
func (s *Script) Stack(inputs []*Rows, columns link.Columns, ordered bool) (all *Rows, ties []string) {
	all = s.From("")
	for _, c := range columns {
		all.Define(c.ID, s.NewName(c.Name))
	}
	if ordered {
		ties = []string{all.Mark(s.NewName("input")), all.Mark(s.NewName("position"))}
	}
	parts := make([]string, len(inputs))
	for i, in := range inputs {
		var values []string
		for _, c := range columns {
			value := "NULL"
			if in.Shape.Columns.Has(c.Name) {
				value = in.Named(c.Name).SQL
			}
			values = append(values, s.Cast(value, c.Type))
		}
		if ordered {
			values = append(values, s.Literal(schema.Of(schema.Int32), schema.IntValue(int64(i))), in.Position())
		}
		parts[i] = s.Selected(in.table(), allNamed(values, all.kept))
	}
	all.from, all.Shape, all.costly = s.Stacked(parts), link.Shape{Columns: columns}, true
	return all, ties
}
