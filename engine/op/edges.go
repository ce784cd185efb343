package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Edges marks the first and last row of each run of equal keys.
type Edges struct {
	Levels []Level
	Groups []vector.ID // no run spans two groups of these, and each group lies within a unit; with none, one worker sees all rows
}

// Level is one set of keys, and the bool columns, if wanted, that mark its runs.
type Level struct {
	Keys        []vector.ID
	First, Last vector.ID
}

// Open implements flow.Operator.
func (e *Edges) Open(*flow.Site) (flow.Instance, error) { return &edges{Edges: e}, nil }

type edges struct {
	flow.State
	*Edges
}

func (e *edges) Consumer(lane *flow.Lane) flow.Consumer {
	columns := lane.Node.Inputs[0].Columns
	m := &edgeMarker{Edges: e.Edges, lane: lane, held: lane.NewTable(columns), window: lane.NewWindow(columns)}
	m.looksAhead = slices.ContainsFunc(e.Levels, func(l Level) bool { return l.Last != 0 })
	for _, level := range e.Levels {
		m.levels = append(m.levels, &levelMarks{Level: level, runs: keys.Groups{Columns: level.Keys}})
	}
	return m
}

type edgeMarker struct {
	*Edges
	lane       *flow.Lane
	levels     []*levelMarks
	looksAhead bool
	held       *vector.Table // a batch's last row, until the next row shows whether it ends its runs
	window     *vector.Window
}

type levelMarks struct {
	Level
	runs        keys.Groups
	starts      []uint8
	heldStarts  uint8
	first, last vector.Vector
}

// mark adds the level's columns to b. starts has an entry for each row and, if the level looks ahead, one more.
func (l *levelMarks) mark(b *vector.Batch, starts []uint8) {
	set := func(id vector.ID, v *vector.Vector, from int) {
		if id == 0 {
			return
		}
		v.Reset(b.Rows)
		for i, start := range starts[from : from+b.Rows] {
			v.Words[i] = int64(start)
		}
		b.Vectors[id] = v
	}
	set(l.First, &l.first, 0)
	set(l.Last, &l.last, 1)
}

func (m *edgeMarker) Push(_ int, b *vector.Batch) error {
	for _, l := range m.levels {
		l.starts = l.runs.Starts(b)
	}
	out := b
	if m.looksAhead {
		if err := m.release(false); err != nil {
			return err
		}
		m.held.Append(m.window.Of(b, b.Rows-1, b.Rows))
		out = m.window.Of(b, 0, b.Rows-1)
	}
	for _, l := range m.levels {
		l.heldStarts = l.starts[b.Rows-1]
		l.mark(out, l.starts)
	}
	return m.lane.Pass(0, out)
}

// release emits the held row, which is followed by the present batch or by nothing.
func (m *edgeMarker) release(final bool) error {
	if m.held.Rows == 0 {
		return nil
	}
	defer m.held.Clear()
	for _, l := range m.levels {
		starts := [2]uint8{l.heldStarts, 1}
		if !final {
			starts[1] = l.starts[0]
		}
		l.mark(&m.held.Batch, starts[:])
	}
	return m.lane.Pass(0, &m.held.Batch)
}

func (m *edgeMarker) EndUnit() error {
	if len(m.Groups) == 0 && !m.lane.InputEnds() {
		return nil
	}
	for _, l := range m.levels {
		l.runs.Restart()
	}
	return m.release(true)
}
