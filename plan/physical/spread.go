package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/link"
)

// Spread is what a plan for a cluster knows. There, only sorts and tables pass rows from one phase's tasks to another's.
type Spread struct {
	Large []string // the links that may be too large for each task to hold
}

// IsLarge reports whether a link is one of those.
func (s *Spread) IsLarge(address string) bool { return s != nil && slices.Contains(s.Large, address) }

// subtotal puts an aggregate's first half and an exchange before it. A distinct count has no such half, so its rows are exchanged.
func (b *Builder) subtotal(s Stream, a *op.Aggregate, groups link.Columns, detail string) Stream {
	reason := "a distinct count needs all of a group's values"
	if first := a.Halve(b.IDs.New); first != nil {
		offers := groups.Vectors()
		for _, m := range first.Measures {
			offers = append(offers, m.State...)
		}
		step := b.add(first, "subtotal", detail)
		b.read(step, s, first.Needs(), nil)
		s, reason = b.output(step, Stream{feeds: s.feeds, sequence: unordered}, offers), "each task totals its own rows first, so only totals move"
	}
	if len(groups) == 0 {
		return s
	}
	a.Grouping = op.InUnit
	return b.byHash(s, groups, nil, reason)
}

// Sliced readies one side of a join whose table is op.Table.Sliced. Rows that came the same way in every run still do.
func (b *Builder) Sliced(s Stream, by link.Columns) Stream {
	var ties []keys.Order
	if s = s.Shuffled(); s.Repeats() {
		s, ties = b.ties(s.AsTheyCome(), nil)
	}
	return b.byHash(s.Shuffled(), by, ties, "the table may be too large for each task to hold")
}

func (b *Builder) byHash(s Stream, by link.Columns, ties []keys.Order, reason string) Stream {
	s, place := b.label(s, op.Place, by)
	return b.hold(s, sortBy(1, []keys.Order{place}, ties), "exchange", "by the hash of "+by.String(), reason, "give each task a range of hashes")
}
