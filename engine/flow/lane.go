package flow

import (
	"context"
	"runtime"
	"time"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Unit is the piece of a phase's rows that a worker is pushing.
type Unit struct {
	Index     int // from 0 in each phase; the order of units is the order of their rows
	Serial    int // increases with Index, and from phase to phase
	Partition int
}

// Lane is a node in one worker.
type Lane struct {
	*Site
	Tally Tally

	worker   *worker
	consumer Consumer
	readers  [][]laneReader // by port
	spent    time.Duration
	received int64
	emitted  []int64 // by port
}

type laneReader struct {
	lane  *Lane
	input int
}

// Unit returns the unit being pushed.
func (l *Lane) Unit() Unit { return l.worker.unit }

// InputEnds reports whether the unit is the node's very last. Each phase ends with an empty unit, which one worker runs alone.
func (l *Lane) InputEnds() bool {
	return l.worker.phase.closing && l.worker.phase.number == l.lastInput
}

// Facts returns what expressions may know of the run and the unit.
func (l *Lane) Facts() expr.Facts {
	return expr.Facts{
		Partition: l.Unit().Partition % l.Partitions, Partitions: l.Partitions,
		Job: l.Job, Environment: l.Environment, Stage: l.Node.Stage, Started: l.Started.UnixMicro(),
		MemoryLimit: l.Budget.Limit(),
	}
}

// Context ends when the worker's unit is no longer wanted.
func (l *Lane) Context() context.Context { return l.worker.ctx }

// NewGauge returns a gauge for the lane's reusable storage.
func (l *Lane) NewGauge() memory.Gauge { return memory.Gauge{Account: l.Memory} }

// Emit pushes a batch to everything that reads an output.
func (l *Lane) Emit(port int, b *vector.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	// A unit can be huge, and a join can multiply it.
	if err := l.worker.ctx.Err(); err != nil {
		return err
	}
	l.emitted[port] += int64(b.Rows)
	for _, r := range l.readers[port] {
		r.lane.received += int64(b.Rows)
		if err := r.lane.timed(func() error { return r.lane.consumer.Push(r.input, b) }); err != nil {
			return blame(r.lane.Node, err)
		}
	}
	return nil
}

// Pass is Emit for rows that each stand for one input row.
func (l *Lane) Pass(port int, b *vector.Batch) error {
	l.Tally.Passed += int64(b.Rows)
	return l.Emit(port, b)
}

// RunUnit calls emit to push one unit's rows, and then ends the unit downstream.
func (l *Lane) RunUnit(index, partition int, emit func() error) error {
	w, before := l.worker, l.Tally.Passed
	if err := w.phase.enter(w, index, partition); err != nil {
		return err
	}
	if l.TakeTurns {
		runtime.Gosched()
	}
	if err := emit(); err != nil {
		return err
	}
	for _, lane := range w.enders {
		if err := lane.timed(lane.consumer.(UnitEnder).EndUnit); err != nil {
			return blame(lane.Node, err)
		}
	}
	for _, lane := range w.enders {
		if follower, ok := lane.consumer.(UnitFollower); ok {
			if err := lane.timed(follower.AfterUnit); err != nil {
				return blame(lane.Node, err)
			}
		}
	}
	l.Progress.UnitsDone.Add(1)
	l.Progress.Rows.Add(l.Tally.Passed - before)
	return w.phase.enter(w, betweenUnits, 0)
}

// EachUnit shares out n units among the workers that call it; run must call RunUnit.
func (l *Lane) EachUnit(n int, run func(index int) error) error {
	l.Progress.Units.Store(int64(n))
	for {
		index := int(l.worker.phase.claimed.Add(1)) - 1
		if index >= n {
			return nil
		}
		if err := run(index); err != nil {
			return err
		}
	}
}
