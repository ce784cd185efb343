// Package memory counts what a run holds against its limit.
package memory

import (
	"fmt"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// Budget is a run's memory limit and what is held against it.
type Budget struct {
	limit      int64
	held, peak atomic.Int64
}

// NewBudget returns a budget of limit bytes; 0 is no limit.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Limit returns the most that may be held, or 0 for no limit.
func (b *Budget) Limit() int64 { return b.limit }

// Peak returns the most that was held at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// ExceededError reports that a run needs more than its budget.
type ExceededError struct{ Limit int64 }

func (e *ExceededError) Error() string {
	return fmt.Sprintf("the rows it must hold do not fit in the memory limit of %s; raise --memory, or select fewer columns before it",
		humanize.IBytes(uint64(e.Limit)))
}

// Account is one operator's share of a budget. It is safe for concurrent use.
type Account struct {
	budget *Budget
	held   atomic.Int64
}

// NewAccount opens an account that holds nothing.
func (b *Budget) NewAccount() *Account { return &Account{budget: b} }

// Charge counts n more bytes, or fewer if n is negative, and fails if the budget is then exceeded.
func (a *Account) Charge(n int) error {
	a.held.Add(int64(n))
	b := a.budget
	held := b.held.Add(int64(n))
	if n > 0 && b.limit > 0 && held > b.limit {
		return &ExceededError{Limit: b.limit}
	}
	for peak := b.peak.Load(); held > peak && !b.peak.CompareAndSwap(peak, held); {
		peak = b.peak.Load()
	}
	return nil
}

// Close gives back all that the account holds.
func (a *Account) Close() { a.budget.held.Add(-a.held.Swap(0)) }

// Gauge keeps an account up to date with one goroutine's reusable storage.
type Gauge struct {
	Account *Account
	size    int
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
