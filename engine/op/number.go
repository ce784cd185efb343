package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Number adds a column that counts the rows from 1, in the order of their units.
//
// A unit's first number is known only once the unit before it has ended. A worker that is
// ahead keeps its unit's rows until then, and hands its own count on before it emits them,
// so the work on both sides of the operator stays parallel.
type Number struct{ Column vector.ID }

// maxWaitingBytes is how much of a unit a worker keeps before it stops to wait for its turn.
const maxWaitingBytes = 16 << 20

// Open implements flow.Operator.
func (n *Number) Open(*flow.Site) (flow.Instance, error) { return &numbering{Number: n}, nil }

type numbering struct {
	flow.State
	*Number
	numbered flow.Relay[int64] // rows so far
}

func (n *numbering) Consumer(lane *flow.Lane) flow.Consumer {
	columns := vector.Without(lane.Node.Outputs[0].Columns, n.Column)
	return &numberer{numbering: n, lane: lane, gauge: lane.NewGauge(), held: lane.NewTable(columns), window: lane.NewWindow(columns)}
}

type numberer struct {
	*numbering
	lane    *flow.Lane
	gauge   memory.Gauge
	held    *vector.Table
	window  *vector.Window
	numbers vector.Vector
}

// claim waits for the unit's turn, and returns the first of some rows' numbers.
func (n *numberer) claim(rows int) (int64, error) {
	total, err := n.numbered.Take(n.lane)
	if err != nil {
		return 0, err
	}
	*total += int64(rows)
	return *total - int64(rows) + 1, nil
}

func (n *numberer) Push(_ int, b *vector.Batch) error {
	if n.held.Rows > 0 || !n.numbered.Ready(n.lane) {
		n.held.Append(b)
		if err := n.gauge.Set(n.held.Size()); err != nil || n.held.Used() < min(maxWaitingBytes, n.lane.Share()) {
			return err
		}
		b = &n.held.Batch
	}
	first, err := n.claim(b.Rows)
	if err != nil {
		return err
	}
	return n.emit(b, first)
}

func (n *numberer) EndUnit() error {
	first, err := n.claim(n.held.Rows)
	if err != nil {
		return err
	}
	n.numbered.Pass(n.lane)
	return n.emit(&n.held.Batch, first)
}

// emit takes a batch that has just come, or the held rows.
func (n *numberer) emit(rows *vector.Batch, first int64) error {
	defer n.held.Clear()
	return n.lane.InBatches(rows.Rows, func(low, high int) error {
		b := n.window.Of(rows, low, high)
		n.numbers.Reset(b.Rows)
		count(n.numbers.Words, first+int64(low))
		b.Vectors[n.Column] = &n.numbers
		return n.lane.Pass(0, b)
	})
}
