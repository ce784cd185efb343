package record

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// sieve rejects a batch's rows, each for its first fault, and hands on the others.
type sieve struct {
	lane      *flow.Lane
	rejects   *reject.Sink
	kept      *vector.Table
	refused   []bool
	selection []int32
}

func newSieve(lane *flow.Lane, policy reject.Policy) *sieve {
	return &sieve{lane: lane, rejects: reject.NewSink(policy, lane), kept: lane.NewTable(lane.Node.Outputs[0].Columns)}
}

func (s *sieve) start(b *vector.Batch) { s.refused = vector.Zeroed(s.refused, b.Rows) }

func (s *sieve) refuseValue(row int, f *Field, value []byte, problem *schema.Problem) {
	if s.refused[row] {
		return
	}
	s.refused[row] = true
	s.rejects.Add(int32(row), problem.Reason, func(dst []byte) []byte {
		if f == nil {
			return append(append(text.AppendShown(dst, value), ' '), problem.Cause...)
		}
		return text.AppendRefusal(dst, &f.Field, value, problem)
	})
}

func (s *sieve) emit(b *vector.Batch) error {
	if err := s.rejects.Flush(b); err != nil {
		return err
	}
	s.selection = vector.Select(s.selection, s.refused, false)
	return s.lane.Pass(0, s.kept.Filter(b, s.selection))
}
