package spill

import (
	"sort"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// Reader is one goroutine's way to read a finished sorter.
type Reader struct {
	sorter    *Sorter
	memory    *memory.Account
	gauge     memory.Gauge
	cursors   []Cursor // by run
	rows, out *vector.Table
	window    *vector.Window
	radix     keys.Sorter
	cell      vector.Vector
}

// NewReader returns a reader.
func (s *Sorter) NewReader() *Reader {
	columns, account, buffer := s.store.Columns, s.store.memory.Part(), new(scratch.Buffer)
	r := &Reader{
		sorter: s, memory: account, gauge: memory.Gauge{Account: account}, cursors: make([]Cursor, len(s.runs)),
		rows: s.site.NewTable(columns), out: s.site.NewTable(columns), window: s.site.NewWindow(columns),
	}
	for i := range r.cursors {
		r.cursors[i] = Cursor{store: s.store, buffer: buffer, gauge: memory.Gauge{Account: account}}
	}
	return r
}

// Close frees what the reader holds, if that cannot wait until its sorter closes.
func (r *Reader) Close() { r.memory.Close() }

// Pieces calls f for each piece of a range that has rows, with their order.
func (r *Reader) Pieces(of Range, f func(rows *vector.Batch, order []int32) error) error {
	return r.load(of, func(rows *vector.Batch) error { return f(rows, r.radix.Sort(rows, r.sorter.keys)) })
}

// Sorted calls f for each batch of a range, in order.
func (r *Reader) Sorted(of Range, f func(*vector.Batch) error) error {
	return r.Pieces(of, func(rows *vector.Batch, order []int32) error {
		return r.sorter.site.InBatches(len(order), func(low, high int) error { return f(r.out.Take(rows, order[low:high])) })
	})
}

// Unsorted is Sorted where the order does not matter.
func (r *Reader) Unsorted(of Range, f func(*vector.Batch) error) error {
	return r.load(of, func(rows *vector.Batch) error {
		return r.sorter.site.InBatches(rows.Rows, func(low, high int) error { return f(r.window.Of(rows, low, high)) })
	})
}

func (r *Reader) load(of Range, f func(*vector.Batch) error) error {
	return r.sorter.eachPiece(of, func(piece Range) error {
		r.rows.Clear()
		for i := range r.cursors {
			if err := r.loadRun(i, piece); err != nil {
				return err
			}
		}
		if err := r.gauge.Set(r.rows.Size() + r.radix.Size()); err != nil || r.rows.Rows == 0 {
			return err
		}
		return f(&r.rows.Batch)
	})
}

// loadRun goes through a run's pages in order, so that each is read once.
func (r *Reader) loadRun(index int, piece Range) error {
	run, cursor := &r.sorter.runs[index], &r.cursors[index]
	low, high := 0, run.pages.Rows()
	var err error
	if piece.from != nil {
		from, to := r.bracket(run, piece.from)
		if low, err = r.search(run, cursor, piece.from, from, to); err != nil {
			return err
		}
	}
	if piece.to != nil {
		from, to := r.bracket(run, piece.to)
		if err := cursor.Append(r.rows, run.pages, low, from); err != nil {
			return err
		}
		low = max(low, from) // also where the range ends before it starts
		if high, err = r.search(run, cursor, piece.to, low, to); err != nil {
			return err
		}
	}
	return cursor.Append(r.rows, run.pages, low, high)
}

// reaches reports whether a run's row that compares so with a cut lies after it.
func (r *run) reaches(at *cut, comparison int) bool {
	return comparison > 0 || comparison == 0 && !at.after && (!at.exact || r.first > at.Row)
}

// bracket returns the stretch of a run in which a cut lies, or at whose end.
func (r *Reader) bracket(run *run, at *cut) (low, high int) {
	s := r.sorter
	stretches := s.samples.stretches[run.first : run.first+run.samples]
	if own := at.Row - run.first; at.exact && own >= 0 && own < run.samples {
		return stretches[own].row, stretches[own].row
	}
	switch next := sort.Search(run.samples, func(i int) bool { return run.reaches(at, s.compareSample(run.first+i, at)) }); next {
	case 0:
		return 0, 0
	case run.samples:
		return stretches[next-1].row, run.pages.Rows()
	default:
		return stretches[next-1].row, stretches[next].row
	}
}

// search returns the first row from low up to high, all in one page, that lies after a cut.
func (r *Reader) search(run *run, cursor *Cursor, at *cut, low, high int) (int, error) {
	if low >= high {
		return low, nil
	}
	page := run.pages[run.pages.Holding(low)]
	block, err := cursor.Block(page)
	if err != nil {
		return 0, err
	}
	return low + sort.Search(high-low, func(i int) bool { return run.reaches(at, r.compare(block, low+i-page.First, at)) }), nil
}

func (r *Reader) compare(block *vector.Block, row int, at *cut) int {
	for i, key := range r.sorter.keys[:at.Keys] {
		bound := at.Batch.Vectors[key.Column]
		r.cell.Class = bound.Class
		r.cell.Reset(0)
		block.AppendColumn(&r.cell, r.sorter.keyIndexes[i], row, row+1)
		if c := key.Compare(&r.cell, 0, bound, at.Row); c != 0 {
			return c
		}
	}
	return 0
}
