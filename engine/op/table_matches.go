package op

import (
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
)

// Matches is the attachment of a Table that several processes have copies of: a bit for each row that any of them has matched.
type Matches struct {
	flow.Attached
	mu      sync.Mutex
	matched bitmap
}

// Add notes the rows that one copy has matched, and returns all so far.
func (m *Matches) Add(matched []uint64) []uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.matched == nil {
		m.matched = slices.Clone(matched)
	}
	for i, word := range matched {
		m.matched[i] |= word
	}
	return m.matched
}

// Count returns how many rows have been matched.
func (m *Matches) Count() int64 { return int64(bitmap(m.Add(nil)).count()) }
