package aggregate

import (
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Positional is an accumulator that depends on the order of rows. Before each Add it is told where they stand in it.
type Positional interface {
	SetPositions([]int64)
}

// picker keeps the value, null or not, of each group's first row (sign -1) or last (sign 1).
type picker struct {
	sign      int64
	picks     []pick
	positions []int64
	latest    []int32 // scratch: the batch's rows that were picked, some of them only for a while
	textBytes int
}

type pick struct {
	value schema.Value
	rank  int64
	seen  bool
}

func (p *picker) SetPositions(positions []int64) { p.positions = positions }

func (p *picker) Resize(groups int) {
	if p.picks = resized(p.picks, groups); groups == 0 {
		p.textBytes = 0
	}
}

func (p *picker) Size() int { return cap(p.picks)*int(unsafe.Sizeof(pick{})) + p.textBytes }

func (p *picker) Add(groups []int32, values *vector.Vector) {
	p.latest = p.latest[:0]
	for i, g := range groups {
		if kept, rank := &p.picks[g], p.sign*p.positions[i]; !kept.seen || rank > kept.rank {
			kept.rank, kept.seen, p.latest = rank, true, append(p.latest, int32(i))
		}
	}
	for _, i := range p.latest { // only now, so that a text is copied once for each group
		if kept := &p.picks[groups[i]]; kept.rank == p.sign*p.positions[i] {
			p.keep(kept, pick{values.Value(int(i)), kept.rank, true})
		}
	}
}

func (p *picker) keep(kept *pick, better pick) {
	p.textBytes += len(better.value.Text) - len(kept.value.Text)
	*kept = better
}

func (p *picker) Merge(into []int32, other Accumulator, from []int32) {
	picks := other.(*picker).picks
	for i, g := range into {
		if kept, part := &p.picks[g], picks[from[i]]; part.seen && (!kept.seen || part.rank > kept.rank) {
			p.keep(kept, part)
		}
	}
}

func (p *picker) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	for i, kept := range p.picks[low:high] {
		kept.value.Null = kept.value.Null || !kept.seen
		dst.Set(i, kept.value)
	}
	return true
}
