package keys

import (
	"math/bits"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// MaxKeys is the most distinct keys that an Index holds.
const MaxKeys = 1 << 30

// Index numbers distinct keys from 0. It is an open-addressing table that
// first matches a whole batch by hash, then checks the keys a column at a time.
type Index struct {
	Keys []*vector.Vector // a row for each number

	count int
	slots []uint64 // the hash's upper half, then the number plus one
	shift uint     // a hash's first slot is its top bits
}

// Probe is one goroutine's scratch space for using an Index.
type Probe struct {
	Hasher

	numbers, candidates, rows []int32
	differs                   []uint8
	taken                     vector.Vector
	windows                   []*vector.Vector
	touched                   uint64
}

const hashHalf = ^uint64(1<<32 - 1)

// NewIndex returns an empty index for keys like columns.
func NewIndex(columns []vector.Column) *Index {
	x := &Index{}
	for _, c := range columns {
		x.Keys = append(x.Keys, vector.New(c.Type))
	}
	x.Reserve(1)
	return x
}

// Len returns the number of distinct keys.
func (x *Index) Len() int { return x.count }

// Size returns the bytes of storage that the index holds.
func (x *Index) Size() int {
	size := 8 * len(x.slots)
	for _, v := range x.Keys {
		size += v.Size()
	}
	return size
}

// Room returns how many more keys fit before any storage but that for their text must grow.
func (x *Index) Room() int {
	room := len(x.slots) / 2
	for _, v := range x.Keys {
		room = min(room, cap(v.Words))
	}
	return room - x.count
}

// Clear forgets all keys and keeps the storage.
func (x *Index) Clear() {
	x.count = 0
	clear(x.slots)
	for _, v := range x.Keys {
		v.Reset(0)
	}
}

// Buckets shares out the keys' numbers by hash.
func (x *Index) Buckets(p *Probe, n int) [][]int32 {
	const step = 2048
	buckets := make([][]int32, n)
	windows := make([]*vector.Vector, len(x.Keys))
	for low := 0; low < x.count; low += step {
		high := min(low+step, x.count)
		for i, hash := range p.Hash(vector.Windows(windows, x.Keys, low, high), high-low) {
			bucket := &buckets[Bucket(hash, n)]
			*bucket = append(*bucket, int32(low+i))
		}
	}
	return buckets
}

// slotBits returns the size, as a power of two, of a table that n keys fill by at most half.
func slotBits(n int) int { return bits.Len(uint(max(2*n-1, 1))) }

// Reserve makes room for n more keys.
func (x *Index) Reserve(n int) {
	if 2*(x.count+n) <= len(x.slots) {
		return
	}
	width := slotBits(x.count + n)
	old := x.slots
	x.slots, x.shift = memory.Zeros[uint64](1<<width), uint(64-width)
	mask := uint64(len(x.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> x.shift
		for x.slots[at] != 0 {
			at = (at + 1) & mask
		}
		x.slots[at] = slot
	}
}

// touch loads the batch's slots in a loop with no branches, so that their cache misses overlap.
func (x *Index) touch(p *Probe, hashes []uint64) {
	if x.count < 1<<14 {
		return
	}
	slots, shift, sum := x.slots, x.shift&63, uint64(0)
	for _, hash := range hashes {
		sum += atomic.LoadUint64(&slots[hash>>shift])
	}
	p.touched = sum
}

// Add returns the number of each of n keys, numbering those that are new.
func (x *Index) Add(p *Probe, columns []*vector.Vector, n int) []int32 {
	x.Reserve(n)
	hashes := p.Hash(columns, n)
	x.touch(p, hashes)
	p.numbers = vector.Resize(p.numbers, n)
	numbers, fresh := p.numbers[:len(hashes)], p.rows[:0]
	slots, shift, mask := x.slots, x.shift&63, uint64(len(x.slots)-1)
	for i, hash := range hashes {
		at := hash >> shift
		for slots[at] != 0 && (slots[at]^hash)&hashHalf != 0 {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			fresh = append(fresh, int32(i))
			slots[at] = hash&hashHalf | uint64(x.count+len(fresh))
		}
		numbers[i] = int32(slots[at]) - 1
	}
	p.rows = fresh
	x.List(p, columns, fresh)
	for _, row := range x.mismatches(p, columns, numbers) {
		at := x.search(columns, int(row), hashes[row])
		if slots[at] == 0 {
			x.List(p, columns, []int32{row})
			slots[at] = hashes[row]&hashHalf | uint64(x.count)
		}
		numbers[row] = int32(slots[at]) - 1
	}
	return numbers
}

// List gives the keys of some rows the next numbers, without making them findable.
func (x *Index) List(p *Probe, columns []*vector.Vector, rows []int32) {
	x.count += len(rows)
	for i, v := range columns {
		p.taken.Take(v, rows)
		x.Keys[i].Append(&p.taken)
	}
}

// Find returns the number of each of n keys, or -1. Goroutines may call it at once, each with its own Probe.
func (x *Index) Find(p *Probe, columns []*vector.Vector, n int) []int32 {
	hashes := p.Hash(columns, n)
	x.touch(p, hashes)
	p.numbers, p.candidates = vector.Resize(p.numbers, n), vector.Resize(p.candidates, n)
	numbers, candidates := p.numbers[:len(hashes)], p.candidates[:len(hashes)]
	slots, shift, mask := x.slots, x.shift&63, uint64(len(x.slots)-1)
	for i, hash := range hashes {
		at := hash >> shift
		for slots[at] != 0 && (slots[at]^hash)&hashHalf != 0 {
			at = (at + 1) & mask
		}
		numbers[i] = int32(slots[at]) - 1
		candidates[i] = max(numbers[i], 0)
	}
	if x.count == 0 {
		return numbers
	}
	for _, row := range x.mismatches(p, columns, candidates) {
		if numbers[row] >= 0 {
			numbers[row] = int32(slots[x.search(columns, int(row), hashes[row])]) - 1
		}
	}
	return numbers
}

// mismatches returns the rows whose key is not the one with their candidate number.
func (x *Index) mismatches(p *Probe, columns []*vector.Vector, candidates []int32) []int32 {
	p.differs = vector.Zeroed(p.differs, len(candidates))
	for i, v := range columns {
		MarkDifferent(p.differs, v, x.Keys[i], candidates)
	}
	p.rows = vector.Select(p.rows, p.differs, 1)
	return p.rows
}

// search returns the slot that holds a row's key, or the free one where it belongs.
func (x *Index) search(columns []*vector.Vector, row int, hash uint64) uint64 {
	for at := hash >> x.shift; ; at = (at + 1) & uint64(len(x.slots)-1) {
		if slot := x.slots[at]; slot == 0 || x.holds(slot, columns, row, hash) {
			return at
		}
	}
}

// holds reports whether a full slot has a row's key.
func (x *Index) holds(slot uint64, columns []*vector.Vector, row int, hash uint64) bool {
	same := (slot^hash)&hashHalf == 0
	for i, v := range columns {
		same = same && Equal(v, row, x.Keys[i], int(int32(slot))-1)
	}
	return same
}
