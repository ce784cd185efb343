package op

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Match is how rows find their partners in a Table, and what they take from them.
type Match struct {
	Keys  []vector.ID // one for each of the table's, stored alike
	Range []vector.ID // for a table with a Range: the row's value, or its two bounds
	Only  vector.ID   // if set, rows where this bool column is not true match nothing
	Take  []Rename    // from the table's columns
}

// Needs returns the columns that matching reads.
func (m *Match) Needs() []vector.ID { return append(slices.Concat(m.Keys, m.Range), m.Only) }

// prober is one worker's use of a table.
type prober struct {
	*table
	match        Match
	probe        keys.Probe
	keys, bounds []*vector.Vector
	numbers      []int32 // of each row's key, or -1
	firsts       []int32
	several      []bool // by row, for a table with a Range
	matches      []int32
	found        bitmap // table rows that were matched; without a Range, only the first of each key
	taken        []vector.Vector
	recall       *recall // if the table has spilled; then p's own holds only the answers for a batch
}

func (t *table) newProber(match Match) *prober {
	p := &prober{table: t, match: match, found: newBitmap(t.rows.Rows), taken: make([]vector.Vector, len(match.Take))}
	p.probe.Constant = t.site.ConstantHash
	t.probers = append(t.probers, p)
	return p
}

func (p *prober) numberKeys(b *vector.Batch) {
	p.keys = b.Gather(p.keys, p.match.Keys)
	if p.index != nil {
		p.numbers = p.index.Find(&p.probe, p.keys, b.Rows)
	} else {
		p.numbers = vector.Resize(p.numbers, b.Rows)
		key := p.keys[0]
		for i, w := range key.Words {
			p.numbers[i] = int32(w-p.lowest) | -int32(vector.Bit(uint64(w-p.lowest) >= uint64(len(p.heads))))
		}
		for i, high := range key.High {
			p.numbers[i] |= -int32(vector.Bit(high != key.Words[i]>>63))
		}
	}
	if !p.NullsMatch || p.index == nil {
		for _, key := range p.keys {
			for i, null := range key.Nulls {
				p.numbers[i] |= -int32(vector.Bit(null))
			}
		}
	}
	if p.match.Only != 0 {
		for i := range p.numbers {
			p.numbers[i] |= -int32(vector.Bit(!isTrue(b.Vectors[p.match.Only], int32(i))))
		}
	}
}

// find returns the first table row for each row of b, or -1. Unless pick is set, that may be any of a range's several.
func (p *prober) find(b *vector.Batch, pick bool) []int32 {
	if p.recall != nil {
		return p.firsts
	}
	p.numberKeys(b)
	p.firsts = vector.Resize(p.firsts, b.Rows)
	firsts, heads := p.firsts, p.heads
	if p.intervals == nil {
		for i, number := range p.numbers {
			if firsts[i] = -1; number >= 0 {
				firsts[i] = heads[number] - 1
			}
		}
		return firsts
	}
	limit := 2
	if pick {
		limit = math.MaxInt
	}
	p.bounds, p.several = b.Gather(p.bounds, p.match.Range), vector.Zeroed(p.several, b.Rows)
	for i, number := range p.numbers {
		if firsts[i] = -1; number < 0 {
			continue
		}
		switch p.matches = p.intervals.appendMatches(p.matches[:0], number, p.bounds, i, limit); {
		case len(p.matches) == 0:
		case p.LastFirst:
			firsts[i], p.several[i] = slices.Max(p.matches), len(p.matches) > 1
		default:
			firsts[i], p.several[i] = slices.Min(p.matches), len(p.matches) > 1
		}
	}
	return firsts
}

// mayRepeat reports whether any row could have several matches.
func (p *prober) mayRepeat() bool { return p.next != nil || p.recall != nil }

// hasSeveral reports whether a row that was found has more than one match.
func (p *prober) hasSeveral(row int) bool {
	if p.intervals != nil || p.recall != nil {
		return p.several[row]
	}
	return p.after(p.firsts[row]) >= 0
}

// all returns every match of a row, in the table's order, or -1 alone. They last until the next call.
func (p *prober) all(row int32) []int32 {
	p.matches = append(p.matches[:0], p.firsts[row])
	switch {
	case p.matches[0] < 0:
	case p.intervals != nil:
		p.matches = p.intervals.appendMatches(p.matches[:0], p.numbers[row], p.bounds, int(row), math.MaxInt)
		slices.Sort(p.matches)
	default:
		for match := p.after(p.matches[0]); match >= 0; match = p.after(match) {
			p.matches = append(p.matches, match)
		}
	}
	return p.matches
}

// use notes that table rows were matched; -1 is none.
func (p *prober) use(rows []int32) {
	if p.recall != nil {
		p.recall.use(&p.rows.Batch, rows)
		return
	}
	for _, row := range rows {
		if row >= 0 {
			p.found.set(row)
		}
	}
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

// setShared and hasShared are for a bitmap that workers share.
func (b bitmap) setShared(i int64) {
	if !b.hasShared(i) {
		atomic.OrUint64(&b[i>>6], 1<<(i&63))
	}
}

func (b bitmap) hasShared(i int64) bool { return atomic.LoadUint64(&b[i>>6])>>(i&63)&1 != 0 }

func (b bitmap) count() int {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}
