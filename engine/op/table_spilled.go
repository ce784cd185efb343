package op

import (
	"slices"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// spilledTable is a table that does not fit in memory. Its rows are sorted by the hash of
// their key, the key, any Range's low value, and then as they are preferred, and are read a slice at a time.
type spilledTable struct {
	*Table
	site    *flow.Site
	columns []vector.Column // its own
	sorter  *hashSort
	number  vector.ID // of the column that counts its rows
	matched bitmap
	repeats atomic.Bool // some key has been seen to have several rows
}

// rowSource gives one goroutine a table's rows from low up to high. They last until the next call.
type rowSource func(low, high int) (*vector.Batch, error)

// spill makes the spilled table of so many rows.
func (h *heldTable) spill(rows, batchRows int, newSource func() rowSource) error {
	site, number := h.site, h.site.Spare(tableRowSpare)
	t := &spilledTable{Table: h.Table, site: site, columns: h.tape.Columns, number: number.ID, matched: newBitmap(rows)}
	order := append(keys.Ascending(t.leading()...), t.preference())
	t.sorter = newHashSort(site, t.columns, t.Keys, keys.Hasher{Constant: site.ConstantHash}, order, number)
	size := 16 * batchRows // so that few pages are read by two workers
	err := shareWork(site.Workers, (rows+size-1)/size, func() func(int) error {
		source, feeder := newSource(), t.sorter.newFeeder()
		return func(part int) error {
			for low := part * size; low < min((part+1)*size, rows); low += batchRows {
				b, err := source(low, min(low+batchRows, rows))
				if err != nil {
					return err
				}
				if err := feeder.add(b, low); err != nil {
					return err
				}
			}
			return nil
		}
	})
	if err == nil {
		err = t.sorter.Finish(site.Workers)
	}
	if err != nil {
		return err
	}
	h.spilled = t
	return site.Memory.Charge(8 * len(t.matched))
}

// shareWork gives each number below n to one of so many goroutines, in order. Each makes its own function to take them.
func shareWork(workers, n int, newWorker func() func(int) error) error {
	var claimed atomic.Int64
	return flow.Parallel(workers, workers, func(int) error {
		work := newWorker()
		for i := claimed.Add(1) - 1; i < int64(n); i = claimed.Add(1) - 1 {
			if err := work(int(i)); err != nil {
				claimed.Store(int64(n))
				return err
			}
		}
		return nil
	})
}

// leading returns the columns that order the rows of one hash.
func (t *spilledTable) leading() []vector.ID {
	if t.Range.Kind == 0 {
		return t.Keys
	}
	return append(slices.Clip(t.Keys), t.Range.Low)
}

// preference orders the rows of a key as they are met.
func (t *spilledTable) preference() keys.Order {
	return keys.Order{Column: t.number, Descending: t.LastFirst}
}

// eachSlice gives workers the rows, as many at a time as fit. Unless the table has a Range, one worker gets all of a key's, in order.
func (t *spilledTable) eachSlice(newWorker func() func(*vector.Table) error) error {
	group := 1 + len(t.leading()) + int(vector.Bit(t.Range.Kind != 0))
	units, err := t.sorter.Units(group, 2*t.site.Workers)
	if err != nil {
		return err
	}
	readers := make(chan *spill.Reader, t.site.Workers)
	defer func() {
		for len(readers) > 0 {
			(<-readers).Close()
		}
	}()
	return shareWork(t.site.Workers, len(units), func() func(int) error {
		reader, slice, work := t.sorter.NewReader(), t.site.NewTable(t.sorter.Columns()), newWorker()
		readers <- reader
		return func(unit int) error {
			return reader.Pieces(units[unit].Range, func(rows *vector.Batch, order []int32) error {
				slice.Take(rows, order)
				return work(slice)
			})
		}
	})
}

// spreadMatches marks all the rows of each key whose first row is marked.
func (t *spilledTable) spreadMatches() error {
	if !t.repeats.Load() {
		return nil
	}
	return t.eachSlice(func() func(*vector.Table) error {
		groups, marked := keys.Groups{Columns: t.Keys}, false
		return func(slice *vector.Table) error {
			numbers := slice.Vectors[t.number].Words
			for i, start := range groups.Starts(&slice.Batch) {
				if start == 1 {
					marked = t.matched.hasShared(numbers[i])
				} else if marked {
					t.matched.setShared(numbers[i])
				}
			}
			return nil
		}
	})
}

// unmatched returns some columns of the rows that matched nothing, in the table's order.
func (t *spilledTable) unmatched(site *flow.Site, columns []vector.Column) (*spill.Sorter, error) {
	rest := spill.NewSorter(site, append(slices.Clip(columns), site.Spare(tableRowSpare)), keys.Ascending(t.number))
	err := t.eachSlice(func() func(*vector.Table) error {
		feeder := rest.NewFeeder()
		var rows []int32
		return func(slice *vector.Table) error {
			rows = rows[:0]
			for i, number := range slice.Vectors[t.number].Words {
				if !t.matched.hasShared(number) {
					rows = append(rows, int32(i))
				}
			}
			return site.InBatches(len(rows), func(low, high int) error { return feeder.AddRows(&slice.Batch, rows[low:high]) })
		}
	})
	if err != nil {
		return nil, err
	}
	return rest, rest.Finish(site.Workers)
}
