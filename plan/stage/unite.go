package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// union is several inputs' columns, matched by name and brought to common types.
type union struct {
	columns  link.Columns
	widening []program      // for each input
	from     []link.Columns // of each input, in the order of columns; one that it lacks has no ID
}

// unite matches some columns of each input. Unless partial, each input must have them all.
func (s *Stage) unite(inputs []*link.Input, columns []link.Columns, partial bool) (u union) {
	for _, some := range columns {
		for _, c := range some {
			if !u.columns.Has(c.Name) {
				u.columns = append(u.columns, s.newColumn(c.Name, s.commonType(c, inputs, columns, partial)))
			}
		}
	}
	for _, some := range columns {
		widening, converted := program{stage: s}, link.Columns{}
		for _, to := range u.columns {
			from, _ := some.Find(to.Name)
			if to.Sound() && from.Sound() && from.Type.Scale != to.Type.Scale {
				a, _ := expr.Assign(from.Expr(), to.Type)
				from = widening.define("column", lang.Label{Name: to.Name}, a.Expr, 0)
			}
			s.origins.note(to.ID, from.ID)
			converted = append(converted, from)
		}
		u.widening, u.from = append(u.widening, widening), append(u.from, converted)
	}
	return u
}

// commonType returns a type that holds a column's values from every input, or reports why there is none.
func (s *Stage) commonType(first link.Column, inputs []*link.Input, columns []link.Columns, partial bool) schema.Type {
	t := first.Type
	for i, in := range inputs {
		c, found := columns[i].Find(first.Name)
		switch {
		case !found && partial:
			continue
		case !found:
			s.diags().Error(diag.UnknownColumn, in.At(), "%s lacks the column %s, which another input has", in.From.Address, first.Name).
				WithFix("Add it upstream, or name the columns to keep with select.")
		}
		if !c.Sound() || !first.Sound() {
			return schema.Type{}
		}
		common, lossless := holdingBoth(t, c.Type)
		if !lossless {
			s.diags().Error(diag.TypeMismatch, in.At(), "%s is %s in %s, but %s in an earlier input", c.Name, c.Type, in.From.Address, t).
				WithFix("Convert one of them upstream, so that no value can be lost.")
			return schema.Type{}
		}
		t = common
	}
	return t
}

// holdingBoth returns the common type of two, and reports whether it holds every value of each.
func holdingBoth(a, b schema.Type) (schema.Type, bool) {
	common, related := schema.Common(a, b)
	return common, related && common.Holds(a) && common.Holds(b)
}

// partitioning returns an input's partitioning in terms of some of the united columns, if they have its keys.
func (u *union) partitioning(input int, of link.Partitioning, among link.Columns) link.Partitioning {
	p := link.Partitioning{Method: of.Method, Stage: of.Stage}
	for _, key := range of.Keys {
		// Two of the input's columns may share an ID.
		at := slices.IndexFunc(among, func(c link.Column) bool {
			own, found := u.from[input].Find(c.Name)
			return found && own.ID == key.ID
		})
		if at < 0 {
			return link.Partitioning{}
		}
		p.Keys = append(p.Keys, among[at])
	}
	return p
}

// rows returns an input's rows in the common types. A sort of it that is no more than order is left to the sort of all.
func (u *union) rows(l *Lowering, index int, in *link.Input, order link.Order) physical.Stream {
	if slices.EqualFunc(in.Sort, order, func(a, b link.Key) bool { return a.Name == b.Name }) {
		in = l.withoutSort(in, "the inputs are sorted together")
	}
	var rows physical.Stream
	if order == nil {
		rows = l.arranged(in, rowWise)
	} else {
		rows = l.InOrder(l.arranged(in, sortedAsWhole), link.Shape{Columns: in.Columns}, "each input's own order settles its ties")
	}
	return l.Define(rows, u.widening[index].steps, "the columns in their common types")
}
