package parquet

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func (w *writing) Consumer(lane *flow.Lane) flow.Consumer { return &gatherer{writing: w, lane: lane} }

// gatherer copies one worker's rows into segments.
type gatherer struct {
	*writing
	lane     *flow.Lane
	segments []*segment
	held     int // bytes
	scratch  vector.Vector
}

// segmentFor returns the segment that n more rows go to.
func (g *gatherer) segmentFor(n int) *segment {
	if last := len(g.segments) - 1; last >= 0 && g.segments[last].rows+n <= segmentRows {
		return g.segments[last]
	}
	g.mu.Lock()
	s := pop(&g.spare)
	g.mu.Unlock()
	if s == nil {
		s = newSegment(g.Fields, g.site.Memory)
	}
	s.clear()
	g.segments = append(g.segments, s)
	return s
}

func (g *gatherer) Push(_ int, b *vector.Batch) error {
	s := g.segmentFor(b.Rows)
	for i, f := range g.Fields {
		if v := b.Vectors[f.ID]; s.columns[i].Class == vector.Text {
			addText(&s.columns[i], v, &g.scratch, f.Type.Kind == schema.String)
		} else {
			s.columns[i].Append(v)
		}
	}
	g.held, s.rows = g.held+s.bytes(s.rows, s.rows+b.Rows), s.rows+b.Rows
	if err := s.gauge.Set(s.size()); err != nil || g.held < g.heldBytes {
		return err
	}
	return g.handOver(false)
}

func (g *gatherer) handOver(last bool) error {
	segments := g.segments
	g.segments, g.held = nil, 0
	return g.put(g.lane, segments, last)
}

func (g *gatherer) EndUnit() error { return g.handOver(true) }

func (g *gatherer) AfterUnit() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.workUntil(g.lane.Context(), func() bool { return len(g.full) == 0 })
}
