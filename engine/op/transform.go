// Package op holds the operators that stages lower to.
package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/vector"
)

// Transform runs steps on each row and routes it. Its outputs are one for each route, then the rejects.
// A row is either rejected or routed, never partly both.
type Transform struct {
	Steps   []Step
	Loop    *Loop       // if set, each of its turns is routed, in place of the row
	Routes  []vector.ID // the bool column that admits a row to each output; 0 admits all
	Carried []Carried
	Groups  []vector.ID // carried values start again with each group of these
	Status  vector.ID   // a string column whose last value is the stage's user status
	Rejects reject.Policy
}

// Open implements flow.Operator.
func (t *Transform) Open(*flow.Site) (flow.Instance, error) { return &transform{Transform: t}, nil }

type transform struct {
	flow.State
	*Transform
}

func (t *transform) Consumer(lane *flow.Lane) flow.Consumer {
	c := &transformer{Transform: t.Transform, lane: lane, stepper: newStepper(t.Steps, lane), rejects: reject.NewSink(t.Rejects, lane), gauge: lane.NewGauge()}
	for port := range t.Routes {
		c.outputs = append(c.outputs, lane.NewTable(lane.Node.Outputs[port].Columns))
	}
	if t.Loop != nil {
		c.looper = newLooper(c)
	}
	if len(t.Carried) > 0 {
		c.carrier = newCarrier(c)
	}
	return c
}

type transformer struct {
	*Transform
	verdicts
	lane    *flow.Lane
	gauge   memory.Gauge
	stepper *stepper
	carrier *carrier
	looper  *looper
	rejects *reject.Sink
	outputs []*vector.Table

	truth, routed []int64
	selection     []int32
}

func (t *transformer) Push(_ int, b *vector.Batch) error {
	if t.looper != nil {
		return t.looper.inSlices(b)
	}
	if err := t.settle(b); err != nil {
		return err
	}
	if err := t.route(b, t.fates, nil); err != nil {
		return err
	}
	t.countFiltered()
	return nil
}

// settle decides each row's fate, and sends off the rejects.
func (t *transformer) settle(b *vector.Batch) error {
	if t.carrier == nil {
		t.runSteps(b)
	} else if err := t.carrier.runSteps(b); err != nil {
		return err
	}
	t.routed = vector.Zeroed(t.routed, b.Rows)
	if err := t.gauge.Set(t.stepper.size()); err != nil {
		return err
	}
	return t.flush(t.rejects, b)
}

// runSteps has no effect but on b and the verdicts, so it may be repeated.
func (t *transformer) runSteps(b *vector.Batch) {
	t.reset(b.Rows)
	if t.stepper.run(b, &t.verdicts); t.looper != nil {
		t.looper.run(b)
	}
}

// route emits the rows of b that are in play. sources, if set, is the input row that each came from.
func (t *transformer) route(b *vector.Batch, fates []fate, sources []int32) error {
	routed, tally := t.routed, &t.lane.Tally
	for port, admits := range t.Routes {
		if admits == 0 {
			t.selection = vector.Select(t.selection, fates, inPlay)
		} else {
			t.truth = expr.Truth(t.truth, b.Vectors[admits])
			for row, f := range fates {
				t.truth[row] &= vector.Bit(f == inPlay)
			}
			t.selection = vector.Select(t.selection, t.truth, 1)
		}
		var copies int64
		for _, row := range t.selection {
			if sources != nil {
				row = sources[row]
			}
			copies += routed[row]
			routed[row] = 1
		}
		tally.Passed += int64(len(t.selection)) - copies
		tally.Copies += copies
		if err := t.lane.Emit(port, t.outputs[port].Filter(b, t.selection)); err != nil {
			return err
		}
	}
	if t.Status != 0 {
		t.noteStatus(b.Vectors[t.Status], fates)
	}
	return nil
}

func (t *transformer) noteStatus(statuses *vector.Vector, fates []fate) {
	for row, f := range slices.Backward(fates) {
		if f == inPlay && !statuses.IsNull(row) {
			t.lane.Tally.Status = &flow.Status{Serial: t.lane.Unit().Serial, Text: string(statuses.Text(row))}
			return
		}
	}
}

func (t *transformer) countFiltered() {
	var left int64
	for row, f := range t.fates {
		left += vector.Bit(f != rejected) &^ t.routed[row]
	}
	t.lane.Tally.Filtered += left
}
