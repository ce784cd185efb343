// Package memory counts what a run holds against its limit.
package memory

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// Priority is a claim to stay in memory: the eighths of a budget that may be reserved before it is refused.
type Priority int64

// The priorities. The other three eighths are the operators' working space.
const (
	Stored  Priority = 4 // rows that are read back in order, and so cost little to spill
	Indexed Priority = 5 // tables and totals
)

// Budget is a run's memory limit and what is held against it.
type Budget struct {
	limit        int64
	eighth       int64 // of what is not set aside
	keepsNothing bool
	all          Account
}

// NewBudget returns a budget of limit bytes; 0 is no limit.
func NewBudget(limit int64) *Budget {
	b := &Budget{limit: limit, eighth: limit / 8}
	b.all.budget = b
	return b
}

// SetAside keeps some bytes out of reservations and shares.
func (b *Budget) SetAside(n int64) { b.eighth = max(b.limit-n, 0) / 8 }

// KeepNothing makes the budget refuse every reservation.
func (b *Budget) KeepNothing() { b.keepsNothing = true }

// Limit returns the most that may be held, or 0 for no limit.
func (b *Budget) Limit() int64 { return b.limit }

// Peak returns the most that was held at once.
func (b *Budget) Peak() int64 { return b.all.Peak() }

// Share returns how many bytes of rows each of so many users may work on at once.
func (b *Budget) Share(users int) int {
	// Rows that are worked on are also copied, indexed or packed.
	const copies, least, unlimited = 4, 32 << 10, math.MaxInt / 16
	if b.limit == 0 {
		return unlimited
	}
	return int(min(max(b.eighth*int64(8-Indexed)/int64(copies*users), least), unlimited))
}

// ExceededError reports that a run needs more than its budget.
type ExceededError struct{ Limit int64 }

func (e *ExceededError) Error() string {
	return fmt.Sprintf("the rows it must hold at once do not fit in the memory limit of %s; raise --memory, or select fewer columns before it",
		humanize.IBytes(uint64(e.Limit)))
}

// Account is one operator's part of a budget. It is safe for concurrent use.
type Account struct {
	budget               *Budget
	parent               *Account
	held, peak, reserved atomic.Int64
}

// NewAccount opens an account that holds nothing.
func (b *Budget) NewAccount() *Account { return b.all.Part() }

// Part opens an account that counts towards a, and may be closed before it.
func (a *Account) Part() *Account { return &Account{budget: a.budget, parent: a} }

// Peak returns the most that the account held at once.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Charge counts n more bytes, or fewer if n is negative, and fails if the budget is then exceeded.
func (a *Account) Charge(n int) error {
	var held int64
	for at := a; at != nil; at = at.parent {
		held = at.held.Add(int64(n))
		for peak := at.peak.Load(); held > peak && !at.peak.CompareAndSwap(peak, held); {
			peak = at.peak.Load()
		}
	}
	if limit := a.budget.limit; n > 0 && limit > 0 && held > limit {
		return &ExceededError{Limit: limit}
	}
	return nil
}

// Reserve asks to keep n more bytes in memory until the account closes. What is refused must spill.
// It does not charge them.
func (a *Account) Reserve(n int, priority Priority) bool {
	b := a.budget
	if reserved := a.addReserved(int64(n)); b.keepsNothing || b.limit > 0 && reserved > b.eighth*int64(priority) {
		a.addReserved(-int64(n))
		return false
	}
	return true
}

// addReserved returns the whole budget's reservations.
func (a *Account) addReserved(n int64) (reserved int64) {
	for at := a; at != nil; at = at.parent {
		reserved = at.reserved.Add(n)
	}
	return reserved
}

// Close gives back all that the account holds and has reserved.
func (a *Account) Close() {
	a.addReserved(-a.reserved.Load())
	_ = a.Charge(-int(a.held.Load())) // giving back cannot fail
}

// Gauge keeps an account up to date with one goroutine's reusable storage.
type Gauge struct {
	Account        *Account
	size, reserved int
}

// Set records the storage's present size.
func (g *Gauge) Set(size int) error {
	change := size - g.size
	if change == 0 {
		return nil
	}
	g.size = size
	return g.Account.Charge(change)
}

// MayReach reports whether the storage may grow to a size. What exceeds its share of the working space is reserved.
func (g *Gauge) MayReach(size, share int) bool {
	more := size - share - g.reserved
	if more > 0 && !g.Account.Reserve(more, Indexed) {
		return false
	}
	g.reserved += max(more, 0)
	return true
}
