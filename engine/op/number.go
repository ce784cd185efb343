package op

import (
	"sync"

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
func (n *Number) Open(*flow.Site) (flow.Instance, error) {
	return &numbering{Number: n, waiting: map[int]chan struct{}{}}, nil
}

// numbering gives the turn to one unit after another.
type numbering struct {
	flow.State
	*Number

	mu      sync.Mutex
	turn    int                   // the serial after that of the last unit to end
	total   int64                 // the rows up to there, in this phase and those before
	waiting map[int]chan struct{} // by serial
}

// await returns once it is the lane's turn, or an earlier unit has failed.
func (n *numbering) await(lane *flow.Lane) error {
	n.mu.Lock()
	if n.isTurnOf(lane.Unit()) {
		n.mu.Unlock()
		return nil
	}
	called := make(chan struct{})
	n.waiting[lane.Unit().Serial] = called
	n.mu.Unlock()
	select {
	case <-called:
		return nil
	case <-lane.Context().Done():
		return lane.Context().Err()
	}
}

func (n *numbering) isTurnOf(unit flow.Unit) bool { return unit.Index == 0 || unit.Serial == n.turn }

func (n *numbering) hasTurn(unit flow.Unit) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.isTurnOf(unit)
}

// claim is for the unit whose turn it is, and returns the first of some rows' numbers.
func (n *numbering) claim(rows int) int64 {
	n.total += int64(rows)
	return n.total - int64(rows) + 1
}

func (n *numbering) endTurn(unit flow.Unit) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.turn = unit.Serial + 1
	if called, ok := n.waiting[n.turn]; ok {
		close(called)
		delete(n.waiting, n.turn)
	}
}

func (n *numbering) Consumer(lane *flow.Lane) flow.Consumer {
	columns := vector.Without(lane.Node.Outputs[0].Columns, n.Column)
	return &numberer{numbering: n, lane: lane, gauge: lane.NewGauge(), held: lane.NewTable(columns), window: lane.NewBatch(columns)}
}

type numberer struct {
	*numbering
	lane    *flow.Lane
	gauge   memory.Gauge
	held    *vector.Table
	window  *vector.Batch
	numbers vector.Vector
}

func (n *numberer) Push(_ int, b *vector.Batch) error {
	if n.held.Rows == 0 && n.hasTurn(n.lane.Unit()) {
		return n.emit(b, n.claim(b.Rows))
	}
	n.held.Append(b)
	if err := n.gauge.Set(n.held.Size()); err != nil || n.held.Used() < maxWaitingBytes {
		return err
	}
	if err := n.await(n.lane); err != nil {
		return err
	}
	return n.release(n.claim(n.held.Rows))
}

func (n *numberer) EndUnit() error {
	if err := n.await(n.lane); err != nil {
		return err
	}
	first := n.claim(n.held.Rows)
	n.endTurn(n.lane.Unit())
	return n.release(first)
}

func (n *numberer) release(first int64) error {
	defer n.held.Clear()
	return n.lane.InBatches(n.held.Rows, func(low, high int) error {
		n.window.Rows = high - low
		for _, c := range n.held.Columns {
			n.window.Vectors[c.ID].Window(n.held.Vectors[c.ID], low, high)
		}
		return n.emit(n.window, first+int64(low))
	})
}

func (n *numberer) emit(b *vector.Batch, first int64) error {
	n.numbers.Reset(b.Rows)
	count(n.numbers.Words, first)
	b.Vectors[n.Column] = &n.numbers
	return n.lane.Pass(0, b)
}
