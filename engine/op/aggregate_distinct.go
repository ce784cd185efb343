package op

import (
	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// shedPairs sorts the pairs of a group and a value that an accumulator has no room for, and counts them in the end.
type shedPairs struct {
	lane        *flow.Lane
	accumulator aggregate.Shedder
	columns     []vector.Column // the group's number, and the value
	pairs       *localSort
	err         error
}

// shedWhenFull is for totals that cannot leave rows for later, since they are the last to see their groups.
func (t *totals) shedWhenFull() {
	for i, accumulator := range t.accumulators {
		if shedder, ok := accumulator.(aggregate.Shedder); ok {
			s := &shedPairs{lane: t.lane, accumulator: shedder, columns: []vector.Column{t.lane.Spare(positionSpare), t.Measures[i].Arg}}
			shedder.OnGrowth(func() {
				if size := shedder.Size(); int64(size) >= mostTotalsBytes || !t.gauge.MayReach(2*size*len(t.sheds), t.lane.Share()) {
					s.shed()
				}
			})
			t.sheds = append(t.sheds, s)
		}
	}
}

func (s *shedPairs) shed() {
	groups, values := s.accumulator.Shed()
	if s.err != nil || groups.Len() == 0 {
		return
	}
	if s.pairs == nil {
		s.pairs = newLocalSort(s.lane.Site, s.columns, keys.Ascending(vector.IDs(s.columns)...))
	}
	pairs, window := s.lane.NewBatch(nil), s.lane.NewWindow(s.columns)
	pairs.Vectors[s.columns[0].ID], pairs.Vectors[s.columns[1].ID] = groups, values
	s.err = s.lane.InBatches(groups.Len(), func(low, high int) error { return s.pairs.Add(window.Of(pairs, low, high)) })
}

// restore completes the accumulator's counts.
func (s *shedPairs) restore() error {
	if s.pairs == nil {
		return s.err
	}
	if s.shed(); s.err != nil {
		return s.err
	}
	defer func() { s.pairs = nil }()
	different := keys.Groups{Columns: vector.IDs(s.columns)}
	var groups []int32
	return s.pairs.drain(func(b *vector.Batch) error {
		groups = vector.Select(groups, different.Starts(b), 1)
		for i, row := range groups {
			groups[i] = int32(b.Vectors[s.columns[0].ID].Words[row])
		}
		s.accumulator.Restore(groups)
		return nil
	})
}
