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

func newSpilledTable(h *heldTable, pages spill.Pages) (*spilledTable, error) {
	site, number := h.site, h.site.Spare(tableRowSpare)
	t := &spilledTable{Table: h.Table, site: site, columns: h.tape.Columns, number: number.ID, matched: newBitmap(pages.Rows())}
	order := append(keys.Ascending(t.leading()...), t.preference())
	t.sorter = newHashSort(site, t.columns, t.Keys, keys.Hasher{Constant: site.ConstantHash}, order, number)
	err := shareWork(site.Workers, pages, func() func(spill.Page) error {
		cursor, rows, feeder := h.tape.NewCursor(), site.NewTable(t.columns), t.sorter.newFeeder()
		return func(page spill.Page) error {
			if err := cursor.Load(rows, page); err != nil {
				return err
			}
			return feeder.add(&rows.Batch, page.First)
		}
	})
	if err != nil {
		return nil, err
	}
	if err := t.sorter.Finish(site.Workers); err != nil {
		return nil, err
	}
	return t, site.Memory.Charge(8 * len(t.matched))
}

// shareWork gives each item to one of so many goroutines, in order. Each makes its own function to take them.
func shareWork[T any](workers int, items []T, newWorker func() func(T) error) error {
	var claimed atomic.Int64
	return flow.Parallel(workers, workers, func(int) error {
		work := newWorker()
		for i := claimed.Add(1) - 1; i < int64(len(items)); i = claimed.Add(1) - 1 {
			if err := work(items[i]); err != nil {
				claimed.Store(int64(len(items)))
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
	return shareWork(t.site.Workers, units, func() func(spill.Unit) error {
		reader, slice, work := t.sorter.NewReader(), t.site.NewTable(t.sorter.Columns()), newWorker()
		readers <- reader
		return func(unit spill.Unit) error {
			return reader.Pieces(unit.Range, func(rows *vector.Batch, order []int32) error {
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
