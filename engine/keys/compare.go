// Package keys hashes, groups, compares and sorts rows by their key columns.
// Here a null equals a null, and sorts before any value unless a key says otherwise.
package keys

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
)

// Compare orders a row of a against a row of b. Neither may be null.
func Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	switch {
	case a.Class == vector.Text:
		return bytes.Compare(a.Text(i), b.Text(j))
	case a.Class == vector.Float:
		return cmp.Compare(a.Floats()[i], b.Floats()[j])
	case a.IsWide() || b.IsWide():
		return a.Int128(i).Cmp(b.Int128(j))
	}
	return cmp.Compare(a.Words[i], b.Words[j])
}

// Equal reports whether a row of a has the value of a row of b.
func Equal(a *vector.Vector, i int, b *vector.Vector, j int) bool {
	return Order{}.Compare(a, i, b, j) == 0
}

// Order is one sort key.
type Order struct {
	Column     vector.ID
	Descending bool
	NullsLast  bool // whatever the direction
	Collation  Collation
}

// Ascending returns plain sort keys for columns.
func Ascending(columns ...vector.ID) []Order {
	order := make([]Order, len(columns))
	for i, id := range columns {
		order[i].Column = id
	}
	return order
}

// Columns returns the columns of sort keys.
func Columns(order []Order) []vector.ID {
	ids := make([]vector.ID, len(order))
	for i, key := range order {
		ids[i] = key.Column
	}
	return ids
}

// Leads reports whether rows in this order have equal values of columns next to each other.
func Leads(order []Order, columns []vector.ID) bool {
	_, ok := LeadingKeys(order, columns)
	return ok
}

// LeadingKeys returns how many keys at the start of order are exactly the columns, in any sequence.
func LeadingKeys(order []Order, columns []vector.ID) (int, bool) {
	n := 0
	for n < len(order) && order[n].Collation != Caseless && slices.Contains(columns, order[n].Column) {
		n++
	}
	return n, Subset(columns, Columns(order[:n]))
}

// Subset reports whether every one of some is among all.
func Subset(some, all []vector.ID) bool {
	return !slices.ContainsFunc(some, func(id vector.ID) bool { return !slices.Contains(all, id) })
}

// StartsWith reports whether rows in this order are also in the order of prefix.
func StartsWith(order, prefix []Order) bool {
	return len(order) >= len(prefix) && slices.Equal(order[:len(prefix)], prefix)
}

// Compare orders a row of a against a row of b by this key's rules.
func (o Order) Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		if o.NullsLast {
			aNull, bNull = bNull, aNull
		}
		return int(vector.Bit(bNull) - vector.Bit(aNull))
	}
	if o.Descending {
		a, i, b, j = b, j, a, i
	}
	if o.Collation != Bytes {
		return o.Collation.compare(a.Text(i), b.Text(j))
	}
	return Compare(a, i, b, j)
}

// CompareRows orders two rows of a batch.
func CompareRows(order []Order, b *vector.Batch, i, j int) int {
	return CompareAcross(order, b, i, b, j)
}

// CompareAcross orders a row of one batch against a row of another.
func CompareAcross(order []Order, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range order {
		if c := key.Compare(a.Vectors[key.Column], i, b.Vectors[key.Column], j); c != 0 {
			return c
		}
	}
	return 0
}
