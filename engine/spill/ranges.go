package spill

import (
	"sort"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Range is the rows of a finished sorter between two cuts. The zero Range is all of them.
type Range struct{ from, to *cut }

// cut lies before the first row whose leading keys reach those of a row of some batch.
type cut struct {
	batch *vector.Batch
	row   int
	keys  int
	// An exact cut lies just before a sample, even among rows that tie with it: those of earlier runs come first.
	exact bool
}

// Between returns the rows whose first key, an ascending integer, is from low up to high.
func (s *Sorter) Between(low, high int64) Range {
	id := s.keys[0].Column
	bounds := &vector.Batch{Rows: 2, Vectors: make([]*vector.Vector, id+1)}
	bounds.Vectors[id] = &vector.Vector{Words: []int64{low, high}}
	return Range{&cut{batch: bounds, row: 0, keys: 1}, &cut{batch: bounds, row: 1, keys: 1}}
}

// Unit is a range that splits no group.
type Unit struct {
	Range
	Partition int // for a Partitioned sorter: the first key of its rows
}

// pieceWeight is how much a reader sorts at once.
func (s *Sorter) pieceWeight() int { return min(s.longest, s.site.Share()) }

// Units cuts the rows into ranges of about a piece, and at least so many if it can.
// Rows that are equal in group leading keys stay in one, and a Partitioned sorter's each have one partition.
func (s *Sorter) Units(group, least int) []Unit {
	var units []Unit
	samples, weight := &s.samples.keys.Batch, max(min(s.pieceWeight(), s.Weight()/least), 1)
	start := 0 // of the last unit, in the samples' order
	for i, sample := range s.order {
		differs := func(n int) bool { return keys.CompareRows(s.keys[:n], samples, int(s.order[start]), int(sample)) != 0 }
		var unit Unit
		switch {
		case i == 0:
		case s.Partitioned && differs(1):
			unit.from = &cut{batch: samples, row: int(sample), keys: 1}
		case s.before[i]-s.before[start] >= weight && differs(group):
			unit.from = &cut{batch: samples, row: int(sample), keys: group}
		default:
			continue
		}
		if i > 0 {
			units[len(units)-1].to = unit.from
		}
		if s.Partitioned {
			unit.Partition = int(samples.Vectors[s.keys[0].Column].Words[sample])
		}
		units, start = append(units, unit), i
	}
	return units
}

// place returns how many samples lie before a cut that is not exact.
func (s *Sorter) place(at *cut, otherwise int) int {
	if at == nil {
		return otherwise
	}
	return sort.Search(len(s.order), func(i int) bool { return s.compareSample(int(s.order[i]), at) >= 0 })
}

func (s *Sorter) compareSample(sample int, at *cut) int {
	return keys.CompareAcross(s.keys[:at.keys], &s.samples.keys.Batch, sample, at.batch, at.row)
}

// eachPiece cuts a range into parts that a reader can hold, however many rows tie.
func (s *Sorter) eachPiece(r Range, f func(Range) error) error {
	at, end, weight := s.place(r.from, 0), s.place(r.to, len(s.order)), s.pieceWeight()
	for s.before[end]-s.before[at] > weight+weight/4 {
		if at += max(sort.SearchInts(s.before[at:end], s.before[at]+weight), 1); at >= end {
			break
		}
		next := &cut{batch: &s.samples.keys.Batch, row: int(s.order[at]), keys: len(s.keys), exact: true}
		if err := f(Range{r.from, next}); err != nil {
			return err
		}
		r.from = next
	}
	return f(r)
}
