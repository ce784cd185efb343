package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
)

const (
	denseness       = 8  // how many array slots a row may cost before a hash table is the better index
	batchesPerPiece = 32 // of the rows that a worker numbers at a time
	mostLinkers     = 8  // each reads all the numbers, so more would only wait for memory
)

func (t *table) pieces() int { return 1 + (t.rows.Rows-1)/(batchesPerPiece*t.site.BatchRows) }

// eachPiece shares out the table's rows between the workers.
func (t *table) eachPiece(f func(piece, low, high int)) error {
	n, pieces := t.rows.Rows, t.pieces()
	return flow.Parallel(t.site.Workers, pieces, func(i int) error {
		f(i, n*i/pieces, n*(i+1)/pieces)
		return nil
	})
}

// numberKeys sets the key number of each row, and returns how many numbers there may be.
func (t *table) numberKeys(numbers []int32) (int, error) {
	n, columns := len(numbers), t.rows.Gather(nil, t.Keys)
	if len(columns) == 1 && n > 0 && plainWords(columns[0]) && !t.site.ConstantHash {
		if count, err := t.numberDensely(numbers, columns[0].Words); count > 0 || err != nil {
			return count, err
		}
	}
	if err := t.charge(keys.SizeOver(n)); err != nil {
		return 0, err
	}
	t.index = keys.IndexOver(columns, n)
	return n, t.eachPiece(func(_, low, high int) {
		probe := keys.Probe{Hasher: keys.Hasher{Constant: t.site.ConstantHash}}
		for ; low < high; low += t.site.BatchRows {
			t.index.Enter(&probe, low, numbers[low:min(low+t.site.BatchRows, high)])
		}
	})
}

// numberDensely returns 0 if the words lie too far apart.
func (t *table) numberDensely(numbers []int32, words []int64) (int, error) {
	ends := make([]int64, 2*t.pieces())
	err := t.eachPiece(func(i, low, high int) {
		ends[2*i], ends[2*i+1] = slices.Min(words[low:high]), slices.Max(words[low:high])
	})
	t.lowest = slices.Min(ends)
	span := uint64(slices.Max(ends) - t.lowest)
	if err != nil || span >= uint64(min(denseness*len(words), keys.MaxKeys)) {
		return 0, err
	}
	return int(span) + 1, t.eachPiece(func(_, low, high int) {
		for i, w := range words[low:high] {
			numbers[low+i] = int32(w - t.lowest)
		}
	})
}

// chain links the rows of each key.
func (t *table) chain() error {
	n := t.rows.Rows
	if err := t.charge(8 * n); err != nil {
		return err
	}
	numbers := memory.Large[int32](n)
	count, err := t.numberKeys(numbers)
	if err != nil {
		return err
	}
	if err := t.charge(4 * count); err != nil {
		return err
	}
	if t.Range.Kind != 0 {
		if err := t.charge(4*count + intervalBytes*n); err != nil {
			return err
		}
		t.intervals = newIntervals(t.Range, t.rows, numbers, count)
	}
	t.heads, t.next = memory.Zeros[int32](count), memory.Large[int32](n)
	repeats := make([]bool, min(t.site.Workers, t.pieces(), mostLinkers))
	err = flow.Parallel(len(repeats), len(repeats), func(i int) error {
		repeats[i] = t.link(numbers, count*i/len(repeats), count*(i+1)/len(repeats))
		return nil
	})
	if !slices.Contains(repeats, true) {
		t.next = nil
	}
	return err
}

// link chains the rows whose numbers are from low up to high, and reports whether any of those repeats.
func (t *table) link(numbers []int32, low, high int) (repeats bool) {
	heads := t.heads[low:high]
	row, step := len(numbers)-1, -1
	if t.LastFirst {
		row, step = 0, 1
	}
	for ; uint(row) < uint(len(numbers)); row += step {
		if at := int(numbers[row]) - low; uint(at) < uint(len(heads)) {
			if heads[at] != 0 {
				t.next[row], repeats = heads[at], true
			}
			heads[at] = int32(row) + 1
		}
	}
	return repeats
}
