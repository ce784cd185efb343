package op

import (
	"math/bits"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Match is how rows find their partners in a Table, and what they take from them.
type Match struct {
	Keys []vector.ID // one for each of the table's, stored alike
	Take []Rename    // from the table's columns
}

// prober is one worker's use of a table.
type prober struct {
	*table
	match  Match
	probe  keys.Probe
	keys   []*vector.Vector
	firsts []int32
	found  bitmap // the first row of each key that was found
	taken  []vector.Vector
}

func newProber(lane *flow.Lane, used int, match Match) *prober {
	t := lane.Used(used).(*table)
	p := &prober{table: t, match: match, found: newBitmap(t.rows.Rows), taken: make([]vector.Vector, len(match.Take))}
	p.probe.Constant = lane.ConstantHash
	t.probers = append(t.probers, p)
	return p
}

// find returns the first table row for each row of b, or -1.
func (p *prober) find(b *vector.Batch) []int32 {
	p.keys = b.Gather(p.keys, p.match.Keys)
	p.firsts = vector.Resize(p.firsts, b.Rows)
	firsts, heads := p.firsts, p.heads
	if p.index != nil {
		for i, number := range p.index.Find(&p.probe, p.keys, b.Rows) {
			if firsts[i] = -1; number >= 0 {
				firsts[i] = heads[number] - 1
			}
		}
	} else {
		key := p.keys[0]
		for i, w := range key.Words {
			if firsts[i] = -1; uint64(w-p.lowest) < uint64(len(heads)) {
				firsts[i] = heads[w-p.lowest] - 1
			}
		}
		for i, high := range key.High {
			firsts[i] |= -int32(vector.Bit(high != key.Words[i]>>63))
		}
	}
	if !p.NullsMatch || p.index == nil {
		for _, key := range p.keys {
			for i, null := range key.Nulls {
				firsts[i] |= -int32(vector.Bit(null))
			}
		}
	}
	for _, row := range firsts {
		if row >= 0 {
			p.found.set(row)
		}
	}
	return firsts
}

// take adds to b the wanted columns of a table row for each of its rows; -1 gives nulls.
func (p *prober) take(b *vector.Batch, rows []int32) {
	for i, r := range p.match.Take {
		if src := p.rows.Vectors[r.From]; src != nil { // nil if nothing downstream needs it
			p.taken[i].Class = src.Class
			p.taken[i].TakeOrNull(src, rows)
			b.Vectors[r.To] = &p.taken[i]
		}
	}
}

type bitmap []uint64

func newBitmap(n int) bitmap { return make(bitmap, (n+63)/64) }

func (b bitmap) set(i int32) { b[i>>6] |= 1 << (i & 63) }

func (b bitmap) has(i int32) bool { return b[i>>6]>>(i&63)&1 != 0 }

func (b bitmap) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}
