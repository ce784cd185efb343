package op

import (
	"errors"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// Table holds its input for joins and lookups to match against. All workers share the one copy.
type Table struct {
	Keys       []vector.ID
	NullsMatch bool
	LastFirst  bool // the rows of a key are met in reverse order of arrival
	Range      Range
	Sliced     bool // on a cluster, its rows and those of its one join are sorted by their keys' hash, and each task has a range of both

	SaveTo, LoadFrom *flow.Node // that writes or reads the same rows as a lookup file set, which keeps the index
}

// Open implements flow.Operator.
func (t *Table) Open(site *flow.Site) (flow.Instance, error) {
	return &heldTable{Table: t, site: site, tape: spill.NewTape(site, site.Node.Inputs[0].Columns, memory.Indexed)}, nil
}

// heldTable is, once it has all its rows, either a table in memory or a spilled one.
type heldTable struct {
	flow.State
	*Table
	site *flow.Site
	tape *spill.Tape

	inMemory *table
	spilled  *spilledTable
}

type tableLoader struct {
	lane     *flow.Lane
	recorder *spill.Recorder
}

func (h *heldTable) Consumer(lane *flow.Lane) flow.Consumer {
	return tableLoader{lane, h.tape.NewRecorder()}
}

func (l tableLoader) Push(_ int, b *vector.Batch) error {
	_, err := l.recorder.Record(l.lane.Unit(), b)
	return err
}

func (h *heldTable) Finish() (err error) {
	h.tape.Finish()
	pages, account := h.tape.Pages(), h.site.Memory.Part()
	rows, batchRows := pages.Rows(), pages.BatchRows()
	t := &table{Table: h.Table, site: h.site, rows: h.site.NewTable(h.tape.Columns), charge: func(n int) error {
		if rows > 0 && !account.Reserve(n, memory.Indexed) {
			return memory.ErrFull
		}
		return account.Charge(n)
	}}
	if err = memory.ErrFull; !h.tape.Spilled() && rows <= keys.MaxKeys {
		err = t.unpack(pages, h.tape.NewCursor())
	}
	if errors.Is(err, memory.ErrFull) {
		defer h.tape.Close()
		return h.spill(rows, batchRows, func() rowSource {
			cursor, batch := h.tape.NewCursor(), h.site.NewTable(h.tape.Columns)
			return func(low, high int) (*vector.Batch, error) {
				batch.Clear()
				return &batch.Batch, cursor.Append(batch, pages, low, high)
			}
		})
	}
	if h.tape.Close(); err == nil { // the index needs its room
		err = t.buildOrLoad()
	}
	if errors.Is(err, memory.ErrFull) {
		defer account.Close()
		return h.spill(rows, batchRows, func() rowSource {
			window := h.site.NewWindow(h.tape.Columns)
			return func(low, high int) (*vector.Batch, error) { return window.Of(&t.rows.Batch, low, high), nil }
		})
	}
	if err == nil {
		h.inMemory = t
	}
	return err
}

func (h *heldTable) Close() {
	rows, matched := h.matches()
	h.site.Tally.Matched, h.site.Tally.Unused = int64(matched.count()), int64(rows-matched.count())
}

// matches returns how many rows it has, and which of them have been matched, here or in another copy.
func (h *heldTable) matches() (rows int, matched bitmap) {
	switch {
	case h.inMemory != nil:
		rows, matched = h.inMemory.rows.Rows, h.inMemory.matched()
	case h.spilled != nil:
		rows, matched = h.spilled.sorter.Rows(), h.spilled.matched
	}
	if all, copied := h.site.Attachments[h.site.Node].(*Matches); copied {
		copy(matched, all.Add(matched))
	}
	return rows, matched
}

// table chains the rows of each key. Rows are stored plus one, so that zero ends a chain.
type table struct {
	*Table
	site    *flow.Site
	charge  func(bytes int) error // asked before they are allocated
	probers []*prober

	rows      *vector.Table
	index     *keys.Index // nil where a key's distance from lowest is its number
	lowest    int64
	heads     []int32    // by key number
	next      []int32    // by row; nil where no key repeats
	intervals *intervals // if it has a Range
}

// unpack takes its rows from pages that are all in memory.
func (t *table) unpack(pages spill.Pages, cursor *spill.Cursor) (err error) {
	blocks, used := make([]*vector.Block, len(pages)), 0
	for i, page := range pages {
		if blocks[i], err = cursor.Block(page); err != nil {
			return err
		}
		used += blocks[i].Used(0, page.Rows)
	}
	if err := t.charge(used); err != nil {
		return err
	}
	t.rows.Rows = pages.Rows()
	return flow.Parallel(t.site.Workers, len(t.rows.Columns), func(i int) error {
		t.unpackColumn(i, blocks)
		return nil
	})
}

func (t *table) unpackColumn(column int, blocks []*vector.Block) {
	textBytes := 0
	for _, b := range blocks {
		textBytes += b.TextBytes(column)
	}
	v := t.rows.Vectors[t.rows.Columns[column].ID]
	v.Adopt(memory.Large[int64](t.rows.Rows), memory.Large[byte](textBytes+vector.Slack))
	for _, b := range blocks {
		b.AppendColumn(v, column, 0, b.Rows)
	}
}

// after returns the next row with the same key, or -1.
func (t *table) after(row int32) int32 {
	if t.next == nil {
		return -1
	}
	return t.next[row] - 1
}

// matched returns a bit for each row: whether any worker found its key.
func (t *table) matched() bitmap {
	marks := newBitmap(t.rows.Rows)
	for _, p := range t.probers {
		for i, word := range p.found {
			marks[i] |= word
		}
	}
	if t.next == nil || t.intervals != nil {
		return marks
	}
	for _, head := range t.heads {
		if head > 0 && marks.has(head-1) {
			for row := t.after(head - 1); row >= 0; row = t.after(row) {
				marks.set(row)
			}
		}
	}
	return marks
}
