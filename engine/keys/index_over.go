package keys

import (
	"sync/atomic"

	"github.com/partita-etl/partita/engine/vector"
)

// IndexOver returns an index that copies no keys: a key's number is one of the n rows of columns that has it.
// Each row must be entered, and none added.
func IndexOver(columns []*vector.Vector, n int) *Index {
	x := &Index{Keys: columns}
	x.Reserve(max(n, 1))
	x.count = n
	return x
}

// SizeOver returns the bytes that IndexOver takes for n rows.
func SizeOver(n int) int { return 8 << slotBits(n) }

// Enter makes the keys of the rows from first on findable, and sets their numbers.
// Goroutines may call it at once, each with its own Probe.
func (x *Index) Enter(p *Probe, first int, numbers []int32) {
	p.windows = vector.Windows(vector.Resize(p.windows, len(x.Keys)), x.Keys, first, first+len(numbers))
	hashes := p.Hash(p.windows, len(numbers))
	x.touch(p, hashes)
	slots, shift, mask, shared := x.slots, x.shift&63, uint64(len(x.slots)-1), false
	for i, hash := range hashes {
		own := hash&hashHalf | uint64(first+i+1)
		for at := hash >> shift; ; at = (at + 1) & mask {
			if slot := claim(&slots[at], own); (slot^hash)&hashHalf == 0 {
				numbers[i], shared = int32(slot)-1, shared || slot != own
				break
			}
		}
	}
	if !shared {
		return
	}
	for _, i := range x.mismatches(p, p.windows, numbers) {
		hash := hashes[i]
		for at := hash >> shift; ; at = (at + 1) & mask {
			if slot := claim(&slots[at], hash&hashHalf|uint64(first+int(i)+1)); x.holds(slot, p.windows, int(i), hash) {
				numbers[i] = int32(slot) - 1
				break
			}
		}
	}
}

// claim fills a slot if it is free, and returns what it then holds for good.
func claim(slot *uint64, own uint64) uint64 {
	if atomic.LoadUint64(slot) == 0 {
		atomic.CompareAndSwapUint64(slot, 0, own)
	}
	return atomic.LoadUint64(slot)
}
