package spill

import (
	"sort"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Range is the rows of a finished sorter between two cuts. The zero Range is all of them.
type Range struct{ from, to *cut }

// Bound is some leading keys of a row of a batch.
type Bound struct {
	Batch     *vector.Batch
	Row, Keys int
}

// cut lies before the first row that reaches a bound.
type cut struct {
	Bound
	after bool // it lies after the rows that equal the bound
	// An exact cut lies just before a sample, even among rows that tie with it: those of earlier runs come first.
	exact bool
}

// Through returns the rows from one bound to another, both included.
func Through(first, last Bound) Range {
	return Range{&cut{Bound: first}, &cut{Bound: last, after: true}}
}

// Between returns the rows whose first key, an ascending integer, is from low up to high.
func (s *Sorter) Between(low, high int64) Range {
	id := s.keys[0].Column
	bounds := &vector.Batch{Rows: 2, Vectors: make([]*vector.Vector, id+1)}
	bounds.Vectors[id] = &vector.Vector{Words: []int64{low, high}}
	return Range{&cut{Bound: Bound{bounds, 0, 1}}, &cut{Bound: Bound{bounds, 1, 1}}}
}

// Beyond returns the keys of some row that lies not far after a bound. It finds none near the end.
func (s *Sorter) Beyond(bound Bound) (next Bound, found bool) {
	place := s.place(&cut{Bound: bound, after: true}, 0)
	if place == len(s.order) {
		return Bound{}, false
	}
	return s.sampleBound(place, bound.Keys), true
}

// sampleBound returns the sample at a place in their order.
func (s *Sorter) sampleBound(place, keys int) Bound {
	return Bound{&s.samples.keys.Batch, int(s.order[place]), keys}
}

// Unit is a range that splits no group.
type Unit struct {
	Range
	Partition int // for a Partitioned sorter: the first key of its rows
}

// pieceWeight is how much a reader sorts at once.
func (s *Sorter) pieceWeight() int { return min(s.longest, s.site.Share()) }

// PieceCount returns about how many pieces a finished sorter's rows make.
func (s *Sorter) PieceCount() int { return s.Weight() / max(s.pieceWeight(), 1) }

// Units cuts the rows into ranges of about a piece, and at least so many if it can.
// Rows that are equal in group leading keys stay in one, and a Partitioned sorter's each have one partition.
// No reader may be open, since it merges runs if the working space has shrunk.
func (s *Sorter) Units(group, least int) ([]Unit, error) {
	if s.hasTooManyRuns() {
		if err := s.Finish(s.site.Workers); err != nil {
			return nil, err
		}
	}
	var units []Unit
	samples, weight := &s.samples.keys.Batch, max(min(s.pieceWeight(), s.Weight()/least), 1)
	start := 0 // of the last unit, in the samples' order
	for i, sample := range s.order {
		differs := func(n int) bool { return keys.CompareRows(s.keys[:n], samples, int(s.order[start]), int(sample)) != 0 }
		var unit Unit
		switch {
		case i == 0:
		case s.Partitioned && differs(1):
			unit.from = &cut{Bound: s.sampleBound(i, 1)}
		case s.before[i]-s.before[start] >= weight && differs(group):
			unit.from = &cut{Bound: s.sampleBound(i, group)}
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
	return units, nil
}

// place returns how many samples lie before a cut that is not exact.
func (s *Sorter) place(at *cut, otherwise int) int {
	if at == nil {
		return otherwise
	}
	return sort.Search(len(s.order), func(i int) bool { return s.compareSample(int(s.order[i]), at) >= int(vector.Bit(at.after)) })
}

func (s *Sorter) compareSample(sample int, at *cut) int {
	return keys.CompareAcross(s.keys[:at.Keys], &s.samples.keys.Batch, sample, at.Batch, at.Row)
}

// eachPiece cuts a range into parts that a reader can hold, however many rows tie.
func (s *Sorter) eachPiece(r Range, f func(Range) error) error {
	at, end, weight := s.place(r.from, 0), s.place(r.to, len(s.order)), s.pieceWeight()
	for s.before[end]-s.before[at] > weight+weight/4 {
		if at += max(sort.SearchInts(s.before[at:end], s.before[at]+weight), 1); at >= end {
			break
		}
		next := &cut{Bound: s.sampleBound(at, len(s.keys)), exact: true}
		if err := f(Range{r.from, next}); err != nil {
			return err
		}
		r.from = next
	}
	return f(r)
}
