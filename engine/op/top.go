package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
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
	columns := vector.Having(site.Node.Inputs[0].Columns, wanted)
	return &ranking{Top: t, site: site, columns: columns, overflow: spill.NewSorter(site, columns, t.Keys)}, nil
}

type ranking struct {
	flow.State
	*Top
	site     *flow.Site
	columns  []vector.Column
	lists    []*shortlist
	overflow *spill.Sorter // the rows that the lists had no room for
	spilled  bool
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
	overflow    *spill.Feeder
	spilled     bool
}

func (r *ranking) Consumer(lane *flow.Lane) flow.Consumer {
	l := &shortlist{Top: r.Top, lane: lane, gauge: lane.NewGauge(), rows: lane.NewTable(r.columns), spare: lane.NewTable(r.columns), overflow: r.overflow.NewFeeder()}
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
	if !l.hasRoom(spill.Weigh(l.rows)) {
		return l.spill()
	}
	return l.charge()
}

// hasRoom reports whether rows of a weight fit, with their spare copy and room to grow.
func (l *shortlist) hasRoom(weight int) bool { return l.gauge.MayReach(3*weight, l.lane.Share()) }

func (l *shortlist) spill() error {
	defer l.rows.Clear()
	l.full, l.spilled = false, true
	window := l.lane.NewWindow(l.rows.Columns)
	return l.lane.InBatches(l.rows.Rows, func(low, high int) error { return l.overflow.Add(window.Of(&l.rows.Batch, low, high)) })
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
	all, heaviest := r.lists[0], 0
	for _, l := range r.lists {
		r.spilled, heaviest = r.spilled || l.spilled, max(heaviest, spill.Weigh(l.rows))
	}
	if r.spilled = r.spilled || !all.hasRoom(min(len(r.lists), 2)*heaviest); r.spilled {
		for _, l := range r.lists {
			if err := l.spill(); err != nil {
				return err
			}
		}
		return r.overflow.Finish(r.site.Workers)
	}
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
			if r.spilled {
				return r.emitSpilled(lane)
			}
			rows, window := r.lists[0].rows, lane.NewWindow(r.columns)
			lane.Tally.Filtered -= int64(rows.Rows)
			return lane.InBatches(rows.Rows, func(low, high int) error { return lane.Pass(0, window.Of(&rows.Batch, low, high)) })
		})
	})
}

func (r *ranking) emitSpilled(lane *flow.Lane) error {
	window, skip, wanted := lane.NewWindow(r.columns), 0, r.Rows
	if r.Last {
		skip = max(r.overflow.Rows()-r.Rows, 0)
	}
	return r.overflow.NewReader().Sorted(spill.Range{}, func(b *vector.Batch) error {
		low := min(skip, b.Rows)
		high := min(low+wanted, b.Rows)
		skip, wanted = skip-low, wanted-(high-low)
		lane.Tally.Filtered -= int64(high - low)
		return lane.Pass(0, window.Of(b, low, high))
	})
}
