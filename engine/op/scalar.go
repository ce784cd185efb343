package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Scalar holds one column of an input that has exactly one row, for a Broadcast.
type Scalar struct{ Column vector.ID }

// Open implements flow.Operator.
func (s *Scalar) Open(site *flow.Site) (flow.Instance, error) {
	return &scalar{Scalar: s, site: site}, nil
}

type scalar struct {
	flow.State
	*Scalar
	site  *flow.Site
	value schema.Value
}

func (s *scalar) Consumer(*flow.Lane) flow.Consumer { return s }

// Push tallies one row, so that any other number breaks the balance.
func (s *scalar) Push(_ int, b *vector.Batch) error {
	s.value, s.site.Tally.Matched = b.Vectors[s.Column].Value(0), 1
	return nil
}

// Broadcast gives every row a column with the value of the Scalar that it uses.
type Broadcast struct{ Column vector.Column }

// Open implements flow.Operator.
func (o *Broadcast) Open(*flow.Site) (flow.Instance, error) { return &broadcast{Broadcast: o}, nil }

type broadcast struct {
	flow.State
	*Broadcast
}

func (o *broadcast) Consumer(lane *flow.Lane) flow.Consumer {
	return &broadcaster{Broadcast: o.Broadcast, lane: lane, value: lane.Used(0).(*scalar).value, out: vector.New(o.Column.Type)}
}

type broadcaster struct {
	*Broadcast
	lane  *flow.Lane
	value schema.Value
	out   *vector.Vector
}

func (o *broadcaster) Push(_ int, b *vector.Batch) error {
	o.out.Fill(b.Rows, o.value)
	b.Vectors[o.Column.ID] = o.out
	return o.lane.Pass(0, b)
}
