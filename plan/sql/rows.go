package sql

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// Rows is a query that is being built. Every value in it has a name that is unique in the job,
// so that joins need no aliases.
type Rows struct {
	*Scope
	Shape link.Shape // its columns and sort settle ties, where the rows have no position

	from     string
	kept     []string // the values that outlast Hold
	position string   // increases in the rows' order, if they have one
	counted  bool     // position counts from 1, without gaps
	terms    []string // that gave the position, while their values last
	costly   bool     // from does work that should not be repeated
}

// From returns the rows of a table or a subquery, which has some columns.
func (s *Script) From(table string, columns ...string) *Rows {
	return &Rows{Scope: s.NewScope(), from: table, kept: columns}
}

// NewName returns an unused name for a value, which hints at another name.
func (s *Script) NewName(hint string) string {
	_, name := s.newValue()
	return s.Called(hint, name+"_"+strings.Map(func(r rune) rune {
		if r < 'a' || r > 'z' {
			return -1
		}
		return r
	}, strings.ToLower(hint)))
}

// Counted returns n rows, and the name of their number.
func (s *Script) Counted(n int) (*Rows, string) {
	number := s.NewName("number")
	r := s.From(s.Selected(s.Series(n), []Named{{Position, number}}), number)
	r.position, r.counted = number, true
	return r, number
}

// Of returns a column's value.
func (r *Rows) Of(c link.Column) Operand { return Operand{SQL: r.column(c.ID), Type: c.Type} }

// Named returns the value of one of the shape's columns.
func (r *Rows) Named(name string) Operand {
	c, _ := r.Shape.Columns.Find(name)
	return r.Of(c)
}

// ByID returns the names of some columns.
func (r *Rows) ByID(ids ...vector.ID) (names []string) {
	for _, id := range ids {
		names = append(names, r.column(id))
	}
	return names
}

// Mark is Let for a value that is still needed once the rows are held or handed on.
func (r *Rows) Mark(value string) string {
	if value = r.Let(value); value != "" && !slices.Contains(r.kept, value) {
		r.kept = append(r.kept, value)
	}
	return value
}

// Define gives a column its value.
func (r *Rows) Define(id vector.ID, value string) { r.columns[id] = r.Mark(value) }

// Window returns a window function's value within the groups of some keys, in some order.
func (r *Rows) Window(function string, keys []string, order ...string) string {
	var clauses []string
	if len(keys) > 0 {
		clauses = append(clauses, "PARTITION BY "+strings.Join(keys, ", "))
	}
	if order = stated(order); len(order) > 0 {
		clauses = append(clauses, "ORDER BY "+strings.Join(order, ", "))
	}
	return r.Let(function + " OVER (" + strings.Join(clauses, " ") + ")")
}

func (r *Rows) table() string { return r.Over(r.from) }

// derived returns rows that have these ones' columns and order, from another table.
func (r *Rows) derived(from string) *Rows {
	d := r.From(from, slices.Clone(r.kept)...)
	d.Shape, d.position, d.costly = r.Shape, r.position, r.costly || len(r.layers) > 0
	d.terms = r.terms
	maps.Copy(d.columns, r.columns)
	return d
}

// Where returns the rows for which a condition, if there is one, is true.
func (r *Rows) Where(condition string) *Rows {
	if condition == "" {
		return r.derived(r.table())
	}
	return r.derived(r.Restricted(r.table(), condition))
}

// Costly says that the rows' condition takes work to compute.
func (r *Rows) Costly() *Rows {
	r.costly = true
	return r
}

// Hold stores the rows, if they take work to compute. Of their values, only columns and marks remain.
func (r *Rows) Hold() *Rows {
	if r.costly || len(r.layers) > 0 {
		kept := make([]Named, len(r.kept))
		for i, value := range r.kept {
			kept[i].Value = value
		}
		r.restart(r.Store(r.Selected(r.table(), kept)))
		r.costly, r.terms = false, nil
	}
	return r
}

// restart takes the rows from a table that has all the values that are still needed.
func (r *Rows) restart(table string) {
	columns := r.columns
	r.from, r.Scope = table, r.NewScope()
	r.columns = columns
}

// Join returns the rows joined with others, whose columns are still asked of those. kind is as in SQL.
func (r *Rows) Join(kind string, other *Rows, on ...string) *Rows {
	joined := r.derived(r.Joined(r.table(), kind, other.table(), cmp.Or(All(on...), "TRUE")))
	joined.kept, joined.costly = append(joined.kept, other.kept...), true
	return joined
}

// Exists returns the condition that some row meets others.
func (r *Rows) Exists(conditions ...string) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", r.table(), All(conditions...))
}

// FailIf says that the job fails if a condition, over columns and marks, is true of any row.
func (r *Rows) FailIf(condition, cause string) {
	if condition != "" {
		r.Hold()
		r.stage.Checks = append(r.stage.Checks, Check{cause, r.Restricted(r.from, condition)})
	}
}

// Compare compares two values in the type that holds both.
func (s *Script) Compare(a Operand, operator string, b Operand) string {
	if common, _ := schema.Common(a.Type, b.Type); a.Type.Required() != b.Type.Required() && !common.IsString() {
		a.SQL, b.SQL = s.Cast(a.SQL, common), s.Cast(b.SQL, common)
	}
	return a.SQL + " " + operator + " " + b.SQL
}

// The comparisons in which a null equals a null.
const (
	Same    = "IS NOT DISTINCT FROM"
	Differs = "IS DISTINCT FROM"
)

// Any returns the disjunction of some conditions.
func Any(conditions ...string) string {
	return "(" + cmp.Or(strings.Join(conditions, " OR "), "FALSE") + ")"
}

// Choose returns the value of the first condition that is true, from pairs of them, or else a last argument or null.
func Choose(conditionsAndValues ...string) string {
	if len(conditionsAndValues) == 1 {
		return conditionsAndValues[0]
	}
	var choice strings.Builder
	for pair := range slices.Chunk(conditionsAndValues, 2) {
		if len(pair) == 2 {
			choice.WriteString(" WHEN " + pair[0] + " THEN " + pair[1])
		} else {
			choice.WriteString(" ELSE " + pair[0])
		}
	}
	return "CASE" + choice.String() + " END"
}
