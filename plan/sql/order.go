package sql

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/plan/link"
)

// Ascending returns a term of an ORDER BY. Nulls come first.
func Ascending(value string) string { return value + " NULLS FIRST" }

// Collate returns the value by which a key sorts and groups.
func (s *Script) Collate(value string, key link.Key) string {
	if key.Collation == keys.Bytes {
		return value
	}
	collated := s.Collated(value, key.Collation)
	if collated == "" {
		s.Refuse("the collation of "+key.Name, key.Name)
	}
	return collated
}

// Term returns a term of an ORDER BY. Nulls come first in either direction, unless the key says otherwise.
func (s *Script) Term(value string, key link.Key) string {
	if value = s.Collate(value, key); key.Descending {
		value += " DESC"
	}
	if key.NullsLast {
		return value + " NULLS LAST"
	}
	return Ascending(value)
}

// Terms returns the terms of an order of the rows' columns.
func (r *Rows) Terms(order link.Order) (terms []string) {
	for _, key := range order {
		terms = append(terms, r.Term(r.column(key.Column), key))
	}
	return terms
}

// OrderBy gives the rows a new order. The terms must leave no ties that could be told apart.
func (r *Rows) OrderBy(terms ...string) *Rows {
	if r.platform == nil {
		r.count(terms...)
		return r
	}
	// Counting would gather all rows in one place.
	r.position, r.terms, r.counted, r.costly = r.NewName("position"), terms, false, true
	r.restart(r.platform.Placed(r.table(), terms, r.Mark(r.position)))
	return r
}

func (r *Rows) count(terms ...string) {
	r.position, r.counted = r.Called("number", r.Mark(r.Window("row_number()", nil, terms...))), true
}

// ties returns the terms that settle what a sort leaves equal: the rows' order or, if they have none, their values.
func (r *Rows) ties() []string {
	if r.position != "" {
		return []string{r.position}
	}
	return r.Terms(link.Ascending(r.Shape.Columns))
}

// Sort puts the rows in an order, stably.
func (r *Rows) Sort(order link.Order) *Rows {
	return r.OrderBy(slices.Concat(r.Terms(order), r.ties())...)
}

// Position returns a value that increases in the rows' order. Rows that have none get that of their sort and values.
func (r *Rows) Position() string {
	if r.position == "" {
		r.Sort(r.Shape.Sort)
	}
	return r.position
}

// Number is Position, counted from 1 without gaps.
func (r *Rows) Number() string {
	if position := r.Position(); !r.counted {
		r.count(position)
	}
	return r.position
}

// Then orders rows that came from one by a further value, if they have an order at all.
func (r *Rows) Then(value string) *Rows {
	if r.position != "" {
		r.OrderBy(r.position, value)
	}
	return r
}

// Identity returns a value that tells the rows apart, without giving them an order.
func (r *Rows) Identity() string {
	if r.position != "" || r.platform != nil { // which may compute a part of the rows again
		return r.Position()
	}
	identity := r.Mark(r.Window("row_number()", nil))
	r.Hold() // another evaluation could number them otherwise
	return identity
}

// Place returns each row's number among those with equal keys, from the first or from the last.
func (r *Rows) Place(groups []string, fromLast bool) string {
	order := r.Position()
	if fromLast {
		order += " DESC"
	}
	return r.Called("place", r.Mark(r.Window("row_number()", groups, order)))
}

// ExpectOrder says that the job fails unless the rows are in an order already.
func (r *Rows) ExpectOrder(order link.Order) {
	rank := r.Window("rank()", nil, r.Terms(order)...)
	r.FailIf(r.Mark(rank+" < "+r.Window("lag("+rank+")", nil, r.Position())), fmt.Sprintf("the rows are not sorted by %s", order))
}

// ExpectUnique says that the job fails if two rows are equal in some columns. Nulls are equal.
func (r *Rows) ExpectUnique(columns link.Columns) {
	r.FailIf(r.Mark(r.Window("count(*)", r.ByID(columns.IDs()...)))+" > 1", "several rows have the same "+columns.String())
}
