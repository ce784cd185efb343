package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// groupTaker is one worker's use of the groups of a TwoSided input.
type groupTaker interface {
	// take gets whole groups: group i is the rows from starts[i] up to starts[i+1].
	take(b *vector.Batch, starts []int32) error
	// takeHuge gets one that does not fit in the working space.
	takeHuge(*hugeGroup) error
	endUnit() error
}

// wholeGroups hands on a stream in batches that split no group. Only a group that spans batches is copied.
type wholeGroups struct {
	lane    *flow.Lane
	side    vector.ID
	taker   groupTaker
	groups  keys.Groups
	pending *vector.Table
	huge    *hugeGroup // the start of the pending group, if it is too long
	window  *vector.Window
	gauge   memory.Gauge
	starts  []int32
}

func newWholeGroups(lane *flow.Lane, input TwoSided, taker groupTaker) *wholeGroups {
	columns := lane.Node.Inputs[0].Columns
	return &wholeGroups{
		lane: lane, side: input.Side, taker: taker, groups: keys.Groups{Columns: input.Keys},
		pending: lane.NewTable(columns), window: lane.NewWindow(columns), gauge: lane.NewGauge(),
	}
}

func (g *wholeGroups) Push(_ int, b *vector.Batch) error {
	g.starts = vector.Select(g.starts, g.groups.Starts(b), 1)
	last := 0
	if len(g.starts) > 0 {
		g.pending.Append(g.window.Of(b, 0, int(g.starts[0])))
		if err := g.takePending(); err != nil {
			return err
		}
		if err := g.taker.take(b, g.starts); err != nil {
			return err
		}
		last = int(g.starts[len(g.starts)-1])
	}
	g.pending.Append(g.window.Of(b, last, b.Rows))
	if err := g.gauge.Set(g.pending.Size()); err != nil || spill.Weigh(g.pending) <= g.lane.Share() {
		return err
	}
	return g.spillPending()
}

func (g *wholeGroups) spillPending() error {
	defer g.pending.Clear()
	if g.huge == nil {
		store := spill.NewStore(g.lane.Site, g.pending.Columns, memory.Stored)
		g.huge = &hugeGroup{store: store, writer: store.NewWriter(), cursors: [2]*spill.Cursor{store.NewCursor(), store.NewCursor()}}
	}
	g.huge.lefts += int(firstRight(g.pending.Vectors[g.side].Words, 0, int32(g.pending.Rows)))
	return g.lane.InBatches(g.pending.Rows, func(low, high int) error {
		page, err := g.huge.writer.Put(g.window.Of(&g.pending.Batch, low, high))
		g.huge.pages.Add(page)
		return err
	})
}

func (g *wholeGroups) takePending() error {
	if huge := g.huge; huge != nil {
		defer huge.store.Close()
		if err := g.spillPending(); err != nil {
			return err
		}
		g.huge = nil
		return g.taker.takeHuge(huge)
	}
	if g.pending.Rows == 0 {
		return nil
	}
	defer g.pending.Clear()
	return g.taker.take(&g.pending.Batch, []int32{0, int32(g.pending.Rows)})
}

func (g *wholeGroups) EndUnit() error {
	g.groups.Restart()
	if err := g.takePending(); err != nil {
		return err
	}
	return g.taker.endUnit()
}

const leftSide, rightSide = 0, 1

// hugeGroup is the stored rows of one key.
type hugeGroup struct {
	store   *spill.Store
	writer  *spill.Writer
	cursors [2]*spill.Cursor // by side
	pages   spill.Pages
	lefts   int
}

func (g *hugeGroup) size(side int) int {
	if side == leftSide {
		return g.lefts
	}
	return g.pages.Rows() - g.lefts
}

// appendTo adds to a table those of a side's rows from low up to high that it has.
func (g *hugeGroup) appendTo(t *vector.Table, side, low, high int) error {
	first := side * g.lefts
	return g.cursors[side].Append(t, g.pages, first+low, first+min(high, g.size(side)))
}
