package memory

import "github.com/partita-etl/partita/engine/vector"

const (
	firstSlab = 16 << 10
	lastSlab  = 16 << 20
)

// Arena gives one goroutine's blocks their storage, from slabs charged to an account.
// Every row that an operator keeps passes through Alloc, which makes it the place to spill from.
type Arena struct {
	Account *Account
	free    []byte
	slab    int
}

// Alloc implements vector.Allocator.
func (a *Arena) Alloc(n int) ([]byte, error) {
	padded := (n + vector.Slack + 7) &^ 7
	if padded > len(a.free) {
		a.slab = min(max(2*a.slab, firstSlab), lastSlab)
		if limit := a.Account.budget.limit; limit > 0 {
			a.slab = min(a.slab, int(limit/64))
		}
		size := max(a.slab, padded)
		if err := a.Account.Charge(size); err != nil {
			return nil, err
		}
		a.free = Large[byte](size)
	}
	storage := a.free[:n:padded]
	a.free = a.free[padded:]
	return storage, nil
}

// Close gives back all that the arena's account holds.
func (a *Arena) Close() {
	a.free = nil
	a.Account.Close()
}

// Large is make for a slice that may be big, and will be filled. Huge pages
// save most of the page faults and address translations that it would cost.
func Large[T byte | int32 | int64 | uint64](n int) []T {
	s := make([]T, n)
	if raw := vector.View[byte](s); len(raw) >= 2<<20 {
		preferHugePages(raw)
	}
	return s
}
