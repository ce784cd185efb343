package op

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// TwoSided is an input that holds two links' rows, sorted so that each group
// of equal keys lies within a unit, with its left rows before its right ones.
type TwoSided struct {
	Keys []vector.ID
	Side vector.ID // 0 on the left, 1 on the right
}

// firstRight returns where a group's right rows start.
func firstRight(sides []int64, start, end int32) int32 {
	for start < end && sides[start] == 0 {
		start++
	}
	return start
}

// Pair puts the left and right rows of each key side by side: the first with the first, and so on.
type Pair struct {
	TwoSided
	Left, Right       []Rename  // null where the side has no row
	Either            []Rename  // from the right row if there is one
	HasLeft, HasRight vector.ID // bool columns
	Repeated          vector.ID // a bool column: the key has had a pair already
	Differences       []Difference
}

// Difference is a bool column that is true where a pair has both rows, and they differ in some columns. Nulls are equal.
type Difference struct {
	Columns []vector.ID
	Column  vector.ID
}

// Open implements flow.Operator.
func (p *Pair) Open(*flow.Site) (flow.Instance, error) { return &pair{Pair: p}, nil }

type pair struct {
	flow.State
	*Pair
}

func (p *pair) Consumer(lane *flow.Lane) flow.Consumer {
	columns := lane.Node.Outputs[0].Columns
	wanted := func(renames []Rename) []Rename {
		return slices.DeleteFunc(slices.Clone(renames), func(r Rename) bool { return vector.IndexOf(columns, r.To) < 0 })
	}
	c := &pairer{Pair: p.Pair, lane: lane, out: lane.NewBatch(columns), renames: [3][]Rename{wanted(p.Left), wanted(p.Right), wanted(p.Either)}}
	return newWholeGroups(lane, p.TwoSided, c)
}

type pairer struct {
	*Pair
	lane     *flow.Lane
	out      *vector.Batch
	renames  [3][]Rename // left, right, either
	rows     [3][]int32
	repeated []int32 // -1 for a key's first pair
	earlier  int32   // 1 if the key has had pairs already
	taken    vector.Vector
	partners []int32
	marks    []uint8
}

func (p *pairer) take(b *vector.Batch, starts []int32) error {
	sides, left, right, either, repeated := b.Vectors[p.Side].Words, p.rows[0][:0], p.rows[1][:0], p.rows[2][:0], p.repeated[:0]
	var both int64
	for g, end := range starts[1:] {
		start := starts[g]
		middle := firstRight(sides, start, end)
		for i := range max(middle-start, end-middle) {
			l, r := (start+i)|(middle-start-i-1)>>31, (middle+i)|(end-middle-i-1)>>31 // -1 past the side's end
			left, right, either, repeated = append(left, l), append(right, r), append(either, max(l, r)), append(repeated, p.earlier+i-1)
			both += vector.Bit(l|r >= 0)
		}
	}
	p.rows, p.repeated = [3][]int32{left, right, either}, repeated
	p.lane.Tally.Merged += both
	return p.lane.InBatches(len(left), func(low, high int) error {
		p.out.Rows = high - low
		for side, renames := range p.renames {
			for _, r := range renames {
				p.out.Vectors[r.To].TakeOrNull(b.Vectors[r.From], p.rows[side][low:high])
			}
		}
		p.markPresent(p.HasLeft, left[low:high])
		p.markPresent(p.HasRight, right[low:high])
		p.markPresent(p.Repeated, repeated[low:high])
		for _, d := range p.Differences {
			p.markDifferent(d, b, left[low:high], right[low:high])
		}
		return p.lane.Pass(0, p.out)
	})
}

// takeHuge pairs a batch of each side at a time.
func (p *pairer) takeHuge(g *hugeGroup) error {
	defer func() { p.earlier = 0 }()
	rows, size := p.lane.NewTable(g.store.Columns), g.pages.BatchRows()
	for low := 0; low < max(g.size(leftSide), g.size(rightSide)); low += size {
		rows.Clear()
		if err := cmp.Or(g.appendTo(rows, leftSide, low, low+size), g.appendTo(rows, rightSide, low, low+size)); err != nil {
			return err
		}
		if err := p.take(&rows.Batch, []int32{0, int32(rows.Rows)}); err != nil {
			return err
		}
		p.earlier = 1
	}
	return nil
}

func (*pairer) endUnit() error { return nil }

func (p *pairer) markDifferent(d Difference, b *vector.Batch, left, right []int32) {
	out := p.out.Vectors[d.Column]
	if out == nil {
		return
	}
	// A row with no partner is compared with itself.
	p.partners, p.marks = vector.Resize(p.partners, 2*len(left)), vector.Zeroed(p.marks, len(left))
	firsts, seconds := p.partners[:len(left)], p.partners[len(left):]
	for i, l := range left {
		seconds[i] = max(l, right[i])
		firsts[i] = l&^(l>>31) | seconds[i]&(l>>31)
	}
	for _, id := range d.Columns {
		v := b.Vectors[id]
		p.taken.Class = v.Class
		p.taken.Take(v, firsts)
		keys.MarkDifferent(p.marks, &p.taken, v, seconds)
	}
	out.Reset(len(left))
	for i, mark := range p.marks {
		out.Words[i] = int64(mark)
	}
}

func (p *pairer) markPresent(column vector.ID, rows []int32) {
	if v := p.out.Vectors[column]; v != nil {
		v.Reset(len(rows))
		for i, row := range rows {
			v.Words[i] = vector.Bit(row >= 0)
		}
	}
}
