package op

import (
	"sort"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// RangeKind is which side of a range match has the bounds.
type RangeKind uint8

// The kinds. A null bound is no bound, and a null value is in no range.
const (
	TableBounds RangeKind = iota + 1 // a row's value lies between two columns of the table
	AsOf                             // a table row holds from its value until the next one's
	RowBounds                        // a table's value lies between two columns of the row
)

// Range narrows a Table's matches to those of a range.
type Range struct {
	Kind                      RangeKind
	Low, High                 vector.ID // in the table; High only for TableBounds
	LowExcluded, HighIncluded bool
}

// intervals is a table's rows sorted by key and then by their low value. For TableBounds, the
// rows of a key also form a search tree, whose root is their middle and knows how far they reach.
type intervals struct {
	Range
	low, high *vector.Vector
	order     []int32
	starts    []int32 // in order, by key number
	reach     []int32 // by position: the row with the greatest high value in its subtree
	lows      []int64 // by position, if they are all plain words
	disjoint  bool    // no two ranges of a key overlap, so a value can be in only the last that starts by it
}

// intervalBytes is what building intervals takes for each row.
const intervalBytes = 48

func newIntervals(r Range, rows *vector.Table, numbers []int32, count int) *intervals {
	x := &intervals{Range: r, low: rows.Vectors[r.Low], high: rows.Vectors[r.High], starts: make([]int32, count+1)}
	keyNumbers := &vector.Vector{Words: make([]int64, len(numbers))}
	for row, number := range numbers {
		keyNumbers.Words[row] = int64(number)
		x.starts[number+1]++
	}
	x.order = new(keys.Sorter).Sort(&vector.Batch{Rows: rows.Rows, Vectors: []*vector.Vector{keyNumbers, x.low}}, keys.Ascending(0, 1))
	x.reach = make([]int32, len(x.order))
	for number := range count {
		if x.starts[number+1] += x.starts[number]; r.Kind == TableBounds {
			x.findReach(x.starts[number], x.starts[number+1])
		}
	}
	x.gatherLows()
	x.disjoint = x.areDisjoint()
	return x
}

func (x *intervals) gatherLows() {
	if plainWords(x.low) {
		var lows vector.Vector
		lows.Take(x.low, x.order)
		x.lows = lows.Words
	}
}

func (x *intervals) areDisjoint() bool {
	for number := 1; number < len(x.starts) && x.Kind == TableBounds; number++ {
		for at := x.starts[number-1] + 1; at < x.starts[number]; at++ {
			if row := int(x.order[at]); x.low.IsNull(row) || x.below(x.low, row, x.high, int(x.order[at-1])) {
				return false
			}
		}
	}
	return true
}

func (x *intervals) findReach(from, to int32) int32 {
	if from == to {
		return -1
	}
	middle := (from + to) / 2
	best := x.order[middle]
	for _, row := range [2]int32{x.findReach(from, middle), x.findReach(middle+1, to)} {
		if row >= 0 && (keys.Order{NullsLast: true}).Compare(x.high, int(row), x.high, int(best)) > 0 {
			best = row
		}
	}
	x.reach[middle] = best
	return best
}

// above reports whether a value is past a low bound.
func (x *intervals) above(value *vector.Vector, i int, bound *vector.Vector, j int) bool {
	return bound.IsNull(j) || keys.Compare(value, i, bound, j) >= int(vector.Bit(x.LowExcluded))
}

// below reports whether a value is short of a high bound.
func (x *intervals) below(value *vector.Vector, i int, bound *vector.Vector, j int) bool {
	return bound.IsNull(j) || keys.Compare(value, i, bound, j) < int(vector.Bit(x.HighIncluded))
}

// appendMatches appends the table rows of a key that a row matches, in no order, and stops once dst has limit.
// probe is the row's value or, for RowBounds, its two bounds.
func (x *intervals) appendMatches(dst []int32, number int32, probe []*vector.Vector, row, limit int) []int32 {
	from, to := x.starts[number], x.starts[number+1]
	rows, value := x.order[from:to], probe[0]
	switch {
	case x.Kind == RowBounds:
		rows = rows[sort.Search(len(rows), func(i int) bool { return !x.low.IsNull(int(rows[i])) && x.above(x.low, int(rows[i]), value, row) }):]
		rows = rows[:sort.Search(len(rows), func(i int) bool { return !x.below(x.low, int(rows[i]), probe[1], row) })]
	case value.IsNull(row):
		return dst
	case !x.disjoint:
		return x.search(dst, from, to, value, row, limit)
	case x.Kind == TableBounds:
		if last := x.started(from, to, value, row) - 1; last >= 0 && x.below(value, row, x.high, int(rows[last])) {
			return append(dst, rows[last])
		}
		return dst
	default:
		rows = rows[:x.started(from, to, value, row)]
		first := max(len(rows)-1, 0)
		for first > 0 && len(rows)-first < limit && keys.Equal(x.low, int(rows[first-1]), x.low, int(rows[first])) {
			first--
		}
		rows = rows[first:]
	}
	return append(dst, rows[:min(len(rows), limit)]...)
}

// started returns how many of a key's ranges start by a value.
func (x *intervals) started(from, to int32, value *vector.Vector, row int) int {
	if x.lows == nil || value.IsWide() || x.LowExcluded {
		return sort.Search(int(to-from), func(i int) bool { return !x.above(value, row, x.low, int(x.order[int(from)+i])) })
	}
	// Which half holds the value cannot be predicted, so this takes no branch.
	lows, word, base := x.lows[from:to], value.Words[row], 0
	for n := len(lows); n > 1; n -= n / 2 {
		base += n / 2 & -int(vector.Bit(lows[base+n/2] <= word))
	}
	return base + int(vector.Bit(len(lows) > 0 && lows[base] <= word))
}

func (x *intervals) search(dst []int32, from, to int32, value *vector.Vector, row, limit int) []int32 {
	for from < to && len(dst) < limit {
		middle := (from + to) / 2
		candidate := int(x.order[middle])
		switch {
		case !x.below(value, row, x.high, int(x.reach[middle])):
			return dst
		case !x.above(value, row, x.low, candidate):
			to = middle
			continue
		case x.below(value, row, x.high, candidate):
			dst = append(dst, int32(candidate))
		}
		dst, from = x.search(dst, from, middle, value, row, limit), middle+1
	}
	return dst
}
