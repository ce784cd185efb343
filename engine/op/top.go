package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Top gives the first or last rows of an order, in that order and in one unit.
// Each worker holds little more than twice that many rows, however long the input is.
type Top struct {
	Keys   []keys.Order // they leave no ties that could be told apart
	Rows   int
	Last   bool
	Sorted bool // the rows of each batch are in that order
}

// Open implements flow.Operator.
func (t *Top) Open(site *flow.Site) (flow.Instance, error) {
	wanted := slices.Concat(keys.Columns(t.Keys), vector.IDs(site.Node.Outputs[0].Columns))
	return &ranking{Top: t, columns: vector.Having(site.Node.Inputs[0].Columns, wanted)}, nil
}

type ranking struct {
	flow.State
	*Top
	columns []vector.Column
	lists   []*shortlist
}

// shortlist is the rows that one worker cannot yet rule out.
type shortlist struct {
	*Top
	lane        *flow.Lane
	gauge       memory.Gauge
	rows, spare *vector.Table
	sorter      keys.Sorter
	full        bool // it starts with Rows rows in order, so a row must beat the worst of those
	selection   []int32
}

func (r *ranking) Consumer(lane *flow.Lane) flow.Consumer {
	l := &shortlist{Top: r.Top, lane: lane, gauge: lane.NewGauge(), rows: lane.NewTable(r.columns), spare: lane.NewTable(r.columns)}
	r.lists = append(r.lists, l)
	return l
}

// Push tallies every row as filtered; Produce takes back those that were not.
func (l *shortlist) Push(_ int, b *vector.Batch) error {
	l.lane.Tally.Filtered += int64(b.Rows)
	if l.selection = vector.Sequence(l.selection, 0, b.Rows); l.Sorted {
		l.selection = l.best(l.selection)
	}
	if l.full && len(l.selection) > 0 {
		l.selection = slices.DeleteFunc(l.selection, func(row int32) bool { return !l.beatsWorst(b, int(row)) })
	}
	if len(l.selection) == 0 || l.Rows == 0 {
		return nil
	}
	if l.rows.AppendRows(b, l.selection); l.rows.Rows >= 2*l.Rows {
		l.trim()
	}
	return l.charge()
}

func (l *shortlist) charge() error {
	return l.gauge.Set(l.rows.Size() + l.spare.Size() + l.sorter.Size())
}

// best returns the wanted end of some rows that are in order.
func (t *Top) best(rows []int32) []int32 {
	n := min(t.Rows, len(rows))
	if t.Last {
		copy(rows, rows[len(rows)-n:])
	}
	return rows[:n]
}

func (l *shortlist) beatsWorst(b *vector.Batch, row int) bool {
	if l.Last {
		return keys.CompareAcross(l.Keys, b, row, &l.rows.Batch, 0) > 0
	}
	return keys.CompareAcross(l.Keys, b, row, &l.rows.Batch, l.Rows-1) < 0
}

// trim puts the rows in order, and keeps only the best.
func (l *shortlist) trim() {
	if l.rows.Rows == 0 {
		return
	}
	l.spare.Clear()
	l.spare.AppendRows(&l.rows.Batch, l.best(l.sorter.Sort(&l.rows.Batch, l.Keys)))
	l.rows, l.spare, l.full = l.spare, l.rows, l.spare.Rows == l.Rows
}

func (r *ranking) Finish() error {
	all := r.lists[0]
	all.trim()
	for _, other := range r.lists[1:] {
		all.rows.Append(&other.rows.Batch)
		all.trim()
	}
	return all.charge()
}

func (r *ranking) Produce(lane *flow.Lane) error {
	return lane.EachUnit(1, func(index int) error {
		return lane.RunUnit(index, 0, func() error {
			rows := r.lists[0].rows
			lane.Tally.Filtered -= int64(rows.Rows)
			window := lane.NewWindow(rows.Columns)
			return lane.InBatches(rows.Rows, func(low, high int) error { return lane.Pass(0, window.Of(&rows.Batch, low, high)) })
		})
	})
}
