package spill

import (
	"cmp"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Tape keeps the batches that workers receive, and gives them back in the order of their units.
type Tape struct {
	*Store

	rows      atomic.Int64
	recorders []*Recorder
	takes     []take
}

type take struct {
	Page
	serial int // of its unit
}

// NewTape returns an empty tape.
func NewTape(site *flow.Site, columns []vector.Column, priority memory.Priority) *Tape {
	return &Tape{Store: NewStore(site, columns, priority)}
}

// Recorder is one worker's way to add to a tape.
type Recorder struct {
	tape   *Tape
	writer *Writer
	takes  []take
}

// NewRecorder returns a recorder. Calls may not overlap.
func (t *Tape) NewRecorder() *Recorder {
	r := &Recorder{tape: t, writer: t.NewWriter()}
	t.recorders = append(t.recorders, r)
	return r
}

// Record keeps a batch, and returns the number of its first row. Numbers are unique, and increase within a unit.
func (r *Recorder) Record(unit flow.Unit, b *vector.Batch) (first int, err error) {
	page, err := r.writer.Put(b)
	page.First = int(r.tape.rows.Add(int64(b.Rows))) - b.Rows
	r.takes = append(r.takes, take{page, unit.Serial})
	return page.First, err
}

// Finish ends the recording.
func (t *Tape) Finish() {
	for _, r := range t.recorders {
		t.takes = append(t.takes, r.takes...)
		r.writer.Close()
		*r = Recorder{}
	}
	t.recorders = nil
	slices.SortStableFunc(t.takes, func(a, b take) int { return cmp.Compare(a.serial, b.serial) })
}

// Close frees the rows.
func (t *Tape) Close() {
	t.Store.Close()
	t.takes, t.recorders = nil, nil
}

// EachOf calls f for each batch of a unit, numbered as Record said.
func (t *Tape) EachOf(unit flow.Unit, f func(Page) error) error {
	first := sort.Search(len(t.takes), func(i int) bool { return t.takes[i].serial >= unit.Serial })
	for i := first; i < len(t.takes) && t.takes[i].serial == unit.Serial; i++ {
		if err := f(t.takes[i].Page); err != nil {
			return err
		}
	}
	return nil
}

// Pages returns all the rows, numbered in their order.
func (t *Tape) Pages() Pages {
	pages := make(Pages, 0, len(t.takes))
	for _, take := range t.takes {
		pages.Add(take.Page)
	}
	return pages
}
