package keys

import "github.com/partita-etl/partita/engine/vector"

// Groups finds where groups start in a stream whose equal keys are adjacent.
type Groups struct {
	Columns []vector.ID

	last   []vector.Vector // the previous batch's last key
	above  []int32
	starts []uint8
}

// Restart makes the next row start a group.
func (g *Groups) Restart() { g.last = g.last[:0] }

// Starts returns 1 for each row of the stream's next batch that starts a group, and 0 for the others.
func (g *Groups) Starts(b *vector.Batch) []uint8 {
	g.starts = vector.Zeroed(g.starts, b.Rows)
	g.above = vector.Sequence(g.above, -1, b.Rows)
	g.above[0] = 0
	first := len(g.last) == 0
	g.last = vector.Resize(g.last, len(g.Columns)+1) // one spare, so that no keys is not mistaken for no row
	for i, id := range g.Columns {
		v, last := b.Vectors[id], &g.last[i]
		MarkDifferent(g.starts, v, v, g.above)
		first = first || !Equal(v, 0, last, 0)
		last.Class = v.Class
		last.Reset(1)
		last.CopyRow(0, v, b.Rows-1)
	}
	g.starts[0] = uint8(vector.Bit(first))
	return g.starts
}
