package op

import (
	"errors"
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// IndexSaver is the output of a node that writes a table's rows, in their order, and keeps its index with them.
type IndexSaver interface {
	SaveIndex(pieces ...[]byte) error
}

// IndexLoader is the attachment of a node that reads those rows.
type IndexLoader interface {
	// IndexBytes is 0 if no index was kept.
	IndexBytes() int64
	// LoadIndex fills head, and then the pieces that lay returns. Their errors, and that of check, say how the index is damaged.
	LoadIndex(head []byte, lay func() ([][]byte, error), check func() error) error
}

// indexHead comes before a stored index's arrays.
type indexHead struct {
	lowest   int64
	disjoint [2]int64 // by whether a range includes its end
	slots    int64
	lengths  [5]int64 // of the table's arrays
}

func (t *table) arrays() []*[]int32 {
	if x := t.intervals; x != nil {
		return []*[]int32{&t.heads, &t.next, &x.starts, &x.order, &x.reach}
	}
	return []*[]int32{&t.heads, &t.next}
}

func (t *table) indexPieces(slots []uint64) [][]byte {
	pieces := [][]byte{vector.View[byte](slots)}
	for _, array := range t.arrays() {
		pieces = append(pieces, vector.View[byte](*array))
	}
	return pieces
}

func (t *table) saveIndex(to IndexSaver) error {
	var slots []uint64
	if t.index != nil {
		slots = t.index.Slots()
	}
	head := indexHead{lowest: t.lowest, slots: int64(len(slots))}
	for i, array := range t.arrays() {
		head.lengths[i] = int64(len(*array))
	}
	if x := t.intervals; x != nil {
		closed := *x
		closed.HighIncluded = true
		head.disjoint = [2]int64{vector.Bit(x.disjoint), vector.Bit(closed.areDisjoint())}
	}
	return to.SaveIndex(append([][]byte{vector.View[byte]([]indexHead{head})}, t.indexPieces(slots)...)...)
}

// buildOrLoad gives the table its index. One that was stored is of no use where a test makes all hashes collide.
func (t *table) buildOrLoad() error {
	if from, stored := t.site.Attachments[t.LoadFrom].(IndexLoader); stored && from.IndexBytes() > 0 && !t.site.ConstantHash {
		return t.loadIndex(from)
	}
	if err := t.chain(); err != nil || t.SaveTo == nil || t.site.ConstantHash {
		return err
	}
	return t.saveIndex(t.site.Outputs[t.SaveTo].(IndexSaver))
}

var errUnfit = errors.New("the index does not fit the rows")

func (t *table) loadIndex(from IndexLoader) error {
	size := from.IndexBytes()
	if t.Range.Kind != 0 {
		t.intervals = &intervals{Range: t.Range, low: t.rows.Vectors[t.Range.Low], high: t.rows.Vectors[t.Range.High]}
		size += 8 * int64(t.rows.Rows)
	}
	if err := t.charge(int(size)); err != nil {
		return err
	}
	var slots []uint64
	heads := make([]indexHead, 1)
	head := &heads[0]
	lay := func() ([][]byte, error) {
		total := 8*head.slots + int64(len(vector.View[byte](heads)))
		for _, length := range head.lengths {
			total += 4 * length
		}
		if total != from.IndexBytes() || slices.ContainsFunc(append(head.lengths[:], head.slots), func(n int64) bool { return n < 0 || n > total }) {
			return nil, errUnfit
		}
		for i, array := range t.arrays() {
			*array = memory.Large[int32](int(head.lengths[i]))
		}
		slots = memory.Large[uint64](int(head.slots))
		return t.indexPieces(slots), nil
	}
	return from.LoadIndex(vector.View[byte](heads), lay, func() error { return t.adopt(head, slots) })
}

// adopt checks a loaded index, and fits it to this use of the table.
func (t *table) adopt(head *indexHead, slots []uint64) error {
	n, columns := t.rows.Rows, t.rows.Gather(nil, t.Keys)
	if t.lowest, t.index = head.lowest, keys.RestoredOver(columns, n, slots); len(t.next) == 0 {
		t.next = nil
	}
	numbered := t.index != nil && len(t.heads) == n || len(slots) == 0 && len(columns) == 1
	if !numbered || !within(t.heads, n+1) || !t.chainsEnd() || t.intervals != nil && !t.intervals.fits(n, len(t.heads)) || !t.findsItsRows() {
		return errUnfit
	}
	if x := t.intervals; x != nil {
		x.disjoint = head.disjoint[vector.Bit(x.HighIncluded)] != 0
		x.gatherLows()
	} else if t.LastFirst && t.next != nil {
		t.reverseChains()
	}
	return nil
}

// within reports whether some numbers are all from 0 up to a limit.
func within(numbers []int32, limit int) bool {
	var highest uint32
	for _, n := range numbers {
		highest = max(highest, uint32(n))
	}
	return len(numbers) == 0 || int(highest) < limit
}

// chainsEnd reports whether each row leads only to a later one.
func (t *table) chainsEnd() bool {
	for row, next := range t.next {
		if next != 0 && int(next) <= row+1 {
			return false
		}
	}
	return t.next == nil || len(t.next) == t.rows.Rows && within(t.next, t.rows.Rows+1)
}

func (x *intervals) fits(rows, count int) bool {
	return len(x.order) == rows && len(x.reach) == rows && len(x.starts) == count+1 &&
		within(x.order, rows) && within(x.reach, rows) && within(x.starts, rows+1) && slices.IsSorted(x.starts)
}

// findsItsRows looks up a sample of the table's own keys, which would tell of rows that are not the index's, or of another hash function.
func (t *table) findsItsRows() bool {
	const sampled = 256
	var sample []int32
	for row := 0; row < t.rows.Rows; row += t.rows.Rows/sampled + 1 {
		sample = append(sample, int32(row))
	}
	p := &prober{table: t, match: Match{Keys: t.Keys}}
	b := t.site.NewTable(t.rows.Columns).Take(&t.rows.Batch, sample)
	p.numberKeys(b)
	for i, number := range p.numbers {
		if number < 0 && slices.ContainsFunc(p.keys, func(key *vector.Vector) bool { return key.IsNull(i) }) {
			continue
		} else if number < 0 || t.heads[number] == 0 {
			return false
		}
		for _, id := range t.Keys {
			if !keys.Equal(b.Vectors[id], i, t.rows.Vectors[id], int(t.heads[number]-1)) {
				return false
			}
		}
	}
	return true
}

func (t *table) reverseChains() {
	for number, row := range t.heads {
		var previous int32
		for row != 0 {
			t.next[row-1], previous, row = previous, row, t.next[row-1]
		}
		t.heads[number] = previous
	}
}
