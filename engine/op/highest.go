package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
)

// Highest hands on its rows, and tallies the last value of a column that only rises.
type Highest struct{ Column vector.ID }

// Open implements flow.Operator.
func (h *Highest) Open(*flow.Site) (flow.Instance, error) { return &highest{Highest: h}, nil }

type highest struct {
	flow.State
	*Highest
	lane *flow.Lane
}

func (h *highest) Consumer(lane *flow.Lane) flow.Consumer {
	return &highest{Highest: h.Highest, lane: lane}
}

func (h *highest) Push(_ int, b *vector.Batch) error {
	h.lane.Tally.HighestKey = new(b.Vectors[h.Column].Int128(b.Rows - 1))
	return h.lane.Pass(0, b)
}
