package memory

import (
	"errors"

	"github.com/partita-etl/partita/engine/vector"
)

const (
	firstSlab = 16 << 10
	lastSlab  = 16 << 20
)

// ErrFull says that rows cannot stay in memory, and must spill.
var ErrFull = errors.New("no more rows can be kept in memory")

// Arena gives one goroutine's blocks lasting storage, from slabs that an account reserves.
type Arena struct {
	Account  *Account
	Priority Priority
	free     []byte
	slab     int
}

func padded(n int) int { return (n + vector.Slack + 7) &^ 7 }

// Alloc implements vector.Allocator. It fails with ErrFull if the reservation is refused.
func (a *Arena) Alloc(n int) ([]byte, error) {
	if padded(n) > len(a.free) {
		a.slab = min(max(2*a.slab, firstSlab), lastSlab)
		if limit := a.Account.budget.limit; limit > 0 {
			a.slab = min(a.slab, int(limit/64))
		}
		size := max(a.slab, padded(n))
		if !a.Account.Reserve(size, a.Priority) {
			return nil, ErrFull
		}
		if err := a.Account.Charge(size); err != nil {
			return nil, err
		}
		a.free = Large[byte](size)
	}
	storage := a.free[:n:padded(n)]
	a.free = a.free[padded(n):]
	return storage, nil
}

// Bench gives storage to one block at a time, and reuses it for the next.
type Bench struct {
	storage []byte
	used    int
}

// Alloc implements vector.Allocator.
func (b *Bench) Alloc(n int) ([]byte, error) {
	from := b.used
	if b.used += padded(n); b.used > len(b.storage) {
		return make([]byte, n, padded(n)), nil
	}
	return b.storage[from : from+n : b.used], nil
}

// Clear ends the life of the last block, and makes room for another of its size.
func (b *Bench) Clear() {
	if b.used > len(b.storage) {
		b.storage = Large[byte](b.used + b.used/8)
	}
	b.used = 0
}

// Size returns the bytes of storage that the bench holds.
func (b *Bench) Size() int { return max(b.used, len(b.storage)) }

// Large is make for a slice that may be big, and will be filled. Huge pages
// save most of the page faults and address translations that it would cost.
func Large[T byte | int32 | int64 | uint64](n int) []T {
	s := make([]T, n)
	if raw := vector.View[byte](s); len(raw) >= 2<<20 {
		preferHugePages(raw)
	}
	return s
}

// Zeros is Large for a slice that is read before it is written. Such a read maps
// the system's shared page of zeros, and to replace that later interrupts every core.
func Zeros[T int32 | uint64](n int) []T {
	const page = 4 << 10
	s := Large[T](n)
	for raw, at := vector.View[byte](s), 0; at < len(raw); at += page {
		raw[at] = 0
	}
	return s
}
