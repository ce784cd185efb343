package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/vector"
)

// Half is a part of an Aggregate whose rows are in many processes.
type Half uint8

// The halves.
const (
	Whole  Half = iota
	First       // gives a row with each measure's state, for every group that a worker has seen since it last did
	Second      // takes those rows
)

// Halve makes an Aggregate its own second half, and returns the first. It returns nil if a measure's state has no bound.
func (a *Aggregate) Halve(newID func() vector.ID) *Aggregate {
	measures := slices.Clone(a.Measures)
	for i, m := range measures {
		accumulator := m.Function.New(m.Arg.Type, m.Result.Type)
		if isShedder(accumulator) {
			return nil
		}
		for _, t := range aggregate.StateOf(accumulator, m.Result.Type) {
			measures[i].State = append(measures[i].State, vector.Column{ID: newID(), Type: t})
		}
	}
	a.Measures, a.Half = measures, Second
	return &Aggregate{Keys: a.Keys, Measures: measures, Position: a.Position, Half: First}
}

// Needs returns the columns that it reads.
func (a *Aggregate) Needs() []vector.ID {
	needs := slices.Clone(a.Keys)
	for _, m := range a.Measures {
		if a.Half == Second {
			needs = append(needs, vector.IDs(m.State)...)
		} else {
			needs = append(needs, m.Arg.ID, a.Position)
		}
	}
	return needs
}

// mostSubtotalBytes is where more groups would cost more in cache misses than they save in the exchange.
const mostSubtotalBytes = 64 << 20

// subtotals is a worker of the First half. It never spills, since it can give its groups up.
type subtotals struct{ *totals }

func (t *subtotals) Push(_ int, b *vector.Batch) error {
	if err := t.addByHash(b); err != nil || t.size < min(t.lane.Share(), mostSubtotalBytes) {
		return err
	}
	defer t.renew()
	return t.drain()
}

// EndUnit gives all the workers' groups in the last unit, when the others are idle.
func (t *subtotals) EndUnit() error {
	if !t.lane.InputEnds() {
		return nil
	}
	for _, other := range t.subtotals {
		other.lane = t.lane
		if err := other.drain(); err != nil {
			return err
		}
	}
	return nil
}

// addStates merges each row of a batch, which the First half made, into its group.
func (t *totals) addStates(b *vector.Batch, groups []int32) {
	if t.stated == nil {
		t.stated = t.newAccumulators()
	}
	t.each = vector.Sequence(t.each, 0, len(groups))
	for i, m := range t.Measures {
		aggregate.Import(t.stated[i], t.each, b.Gather(nil, vector.IDs(m.State)))
		t.accumulators[i].Merge(groups, t.stated[i], t.each)
	}
}
