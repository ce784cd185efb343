// Package op holds the operators that stages lower to.
package op

import (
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
	Routes  []vector.ID // the bool column that admits a row to each output; 0 admits all
	Carried []Carried
	Groups  []vector.ID // carried values start again with each group of these
	Rejects reject.Policy
}

// Action is what a step does with its value.
type Action uint8

// The actions.
const (
	Define Action = iota // it becomes a column
	Refuse               // rows where it is true are rejected
	Keep                 // rows where it is not true are filtered out
	Hint                 // as Define, but its faults reject nothing
)

// Step is one expression of a Transform. It can reject only rows that the steps before it left in play.
type Step struct {
	Action Action
	Expr   *expr.Expr
	Column vector.ID // that it defines
	Scope  vector.ID // if set, only rows where this bool column is true are in play
	Label  string    // names the step in a reject's detail; for Refuse, it is the reason
}

// Open implements flow.Operator.
func (t *Transform) Open(*flow.Site) (flow.Instance, error) { return &transform{Transform: t}, nil }

type transform struct {
	flow.State
	*Transform
}

func (t *transform) Consumer(lane *flow.Lane) flow.Consumer {
	c := &transformer{Transform: t.Transform, lane: lane, rejects: reject.NewSink(t.Rejects, lane), gauge: lane.NewGauge()}
	for _, step := range t.Steps {
		c.evaluators = append(c.evaluators, expr.NewEvaluator(step.Expr))
	}
	for port := range t.Routes {
		c.outputs = append(c.outputs, lane.NewTable(lane.Node.Outputs[port].Columns))
	}
	if len(t.Carried) > 0 {
		c.carrier = newCarrier(c)
	}
	return c
}

// fate is what the steps so far have decided for a row.
type fate uint8

const (
	inPlay fate = iota
	filtered
	rejected
)

type refusal struct {
	step  *Step
	fault expr.Fault // with no Problem for a Refuse step
}

type transformer struct {
	*Transform
	lane       *flow.Lane
	gauge      memory.Gauge
	evaluators []*expr.Evaluator
	carrier    *carrier
	rejects    *reject.Sink
	outputs    []*vector.Table

	fates         []fate
	refusals      []refusal
	truth, routed []int64
	selection     []int32
}

func (t *transformer) Push(_ int, b *vector.Batch) error {
	if t.carrier == nil {
		t.runSteps(b)
	} else if err := t.carrier.runSteps(b); err != nil {
		return err
	}
	size := 0
	for _, evaluator := range t.evaluators {
		size += evaluator.Size()
	}
	if err := t.gauge.Set(size); err != nil {
		return err
	}
	for _, r := range t.refusals {
		t.rejects.Add(r.fault.Row, r.reason(), r.describe)
	}
	if err := t.rejects.Flush(b); err != nil {
		return err
	}
	return t.route(b)
}

func (r refusal) reason() string {
	if r.fault.Problem == nil {
		return r.step.Label
	}
	return r.fault.Problem.Reason
}

func (r refusal) describe(dst []byte) []byte {
	if r.fault.Problem == nil {
		return append(dst, r.step.Expr.Text...)
	}
	return r.fault.AppendDetail(append(append(dst, r.step.Label...), ": "...))
}

// runSteps adds the defined columns to b and settles each row's fate. It has no other effect, so it may be repeated.
func (t *transformer) runSteps(b *vector.Batch) {
	t.fates, t.refusals = vector.Zeroed(t.fates, b.Rows), t.refusals[:0]
	facts := t.lane.Facts()
	for i := range t.Steps {
		step, evaluator := &t.Steps[i], t.evaluators[i]
		evaluator.Facts = facts
		value, faults := evaluator.Evaluate(b)
		for _, fault := range faults {
			if step.Action != Hint && (step.Scope == 0 || isTrue(b.Vectors[step.Scope], fault.Row)) {
				t.refuse(step, fault)
			}
		}
		switch step.Action {
		case Define, Hint:
			b.Vectors[step.Column] = value
		case Refuse:
			t.truth = expr.Truth(t.truth, value)
			t.selection = vector.Select(t.selection, t.truth, 1)
			for _, row := range t.selection {
				t.refuse(step, expr.Fault{Row: row})
			}
		case Keep:
			t.truth = expr.Truth(t.truth, value)
			for row, f := range t.fates {
				t.fates[row] |= fate(vector.Bit(f == inPlay) &^ t.truth[row])
			}
		}
	}
}

func isTrue(v *vector.Vector, row int32) bool { return v.Words[row] == 1 && !v.IsNull(int(row)) }

func (t *transformer) refuse(step *Step, fault expr.Fault) {
	if t.fates[fault.Row] == inPlay {
		t.fates[fault.Row] = rejected
		t.refusals = append(t.refusals, refusal{step, fault})
	}
}

func (t *transformer) route(b *vector.Batch) error {
	t.routed = vector.Zeroed(t.routed, b.Rows)
	routed, tally := t.routed, &t.lane.Tally
	for port, admits := range t.Routes {
		if admits == 0 {
			t.selection = vector.Select(t.selection, t.fates, inPlay)
		} else {
			t.truth = expr.Truth(t.truth, b.Vectors[admits])
			for row, f := range t.fates {
				t.truth[row] &= vector.Bit(f == inPlay)
			}
			t.selection = vector.Select(t.selection, t.truth, 1)
		}
		var copies int64
		for _, row := range t.selection {
			copies += routed[row]
			routed[row] = 1
		}
		tally.Passed += int64(len(t.selection)) - copies
		tally.Copies += copies
		if err := t.lane.Emit(port, t.outputs[port].Filter(b, t.selection)); err != nil {
			return err
		}
	}
	var left int64
	for row, f := range t.fates {
		left += vector.Bit(f != rejected) &^ routed[row]
	}
	tally.Filtered += left
	return nil
}
