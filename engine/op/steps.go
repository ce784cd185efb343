package op

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// Action is what a step does with its value.
type Action uint8

// The actions.
const (
	Define Action = iota // it becomes a column
	Refuse               // rows where it is true are rejected
	Keep                 // rows where it is not true are filtered out
	Hint                 // as Define, but its faults reject nothing
	While                // rows where it is not true leave the loop
	Vet                  // rows where it could not be written are rejected
)

// Step is one expression that runs on each row. It can reject only rows that the steps before it left in play.
type Step struct {
	Action  Action
	Expr    *expr.Expr
	Column  vector.ID     // that it defines
	Scope   vector.ID     // if set, only rows where this bool column is true are in play
	Label   string        // names the step in a reject's detail; for Refuse, it is the reason
	Vetting *text.Vetting // for Vet
}

// MayReject reports whether the step can refuse some row.
func (s Step) MayReject() bool {
	return s.Action == Refuse || s.Action == Vet || s.Action != Hint && s.Expr.MayFail()
}

// StepColumns returns the columns that some steps read, and those that they define.
func StepColumns(steps []Step) (needs []vector.ID, defined []vector.Column) {
	for _, step := range steps {
		if needs = append(append(needs, step.Scope), step.Expr.Columns()...); step.Column != 0 {
			defined = append(defined, vector.Column{ID: step.Column, Type: step.Expr.Type})
		}
	}
	return needs, defined
}

// fate is what the steps so far have decided for a row.
type fate uint8

const (
	inPlay fate = iota
	filtered
	rejected
	looped
)

// verdicts is the fates of a batch's rows, and why the rejected ones are.
type verdicts struct {
	fates    []fate
	refusals []refusal
	details  []byte
}

type refusal struct {
	row        int32
	reason     string
	start, end int // of its detail
}

func (v *verdicts) reset(rows int) {
	v.fates, v.refusals, v.details = vector.Zeroed(v.fates, rows), v.refusals[:0], v.details[:0]
}

// refuse rejects a row, unless its fate is settled.
func (v *verdicts) refuse(row int32, reason string, describe func([]byte) []byte) {
	if v.fates[row] == inPlay {
		start := len(v.details)
		v.details = describe(v.details)
		v.fates[row], v.refusals = rejected, append(v.refusals, refusal{row, reason, start, len(v.details)})
	}
}

func (v *verdicts) describer(r refusal) func([]byte) []byte {
	return func(dst []byte) []byte { return append(dst, v.details[r.start:r.end]...) }
}

// flush sends the rejected rows of b to a sink.
func (v *verdicts) flush(sink *reject.Sink, b *vector.Batch) error {
	for _, r := range v.refusals {
		sink.Add(r.row, r.reason, v.describer(r))
	}
	return sink.Flush(b)
}

// stepper runs steps for one worker.
type stepper struct {
	steps      []Step
	lane       *flow.Lane
	evaluators []*expr.Evaluator
	vetters    []*text.Vetter
	truth      []int64
	selection  []int32
}

func newStepper(steps []Step, lane *flow.Lane) *stepper {
	s := &stepper{steps: steps, lane: lane, vetters: make([]*text.Vetter, len(steps))}
	for i, step := range steps {
		if s.evaluators = append(s.evaluators, expr.NewEvaluator(step.Expr)); step.Action == Vet {
			s.vetters[i] = step.Vetting.NewVetter()
		}
	}
	return s
}

func (s *stepper) size() (size int) {
	for _, evaluator := range s.evaluators {
		size += evaluator.Size()
	}
	return size
}

// run adds the defined columns to b, and its findings to v. It has no other effect, so it may be repeated.
func (s *stepper) run(b *vector.Batch, v *verdicts) {
	facts := s.lane.Facts()
	for i := range s.steps {
		step, evaluator := &s.steps[i], s.evaluators[i]
		evaluator.Facts = facts
		value, faults := evaluator.Evaluate(b)
		for _, fault := range faults {
			if step.Action != Hint && (step.Scope == 0 || isTrue(b.Vectors[step.Scope], fault.Row)) {
				v.refuse(fault.Row, fault.Problem.Reason, func(dst []byte) []byte { return fault.AppendDetail(append(append(dst, step.Label...), ": "...)) })
			}
		}
		switch step.Action {
		case Define, Hint:
			b.Vectors[step.Column] = value
		case Refuse:
			s.truth = expr.Truth(s.truth, value)
			s.selection = vector.Select(s.selection, s.truth, 1)
			for _, row := range s.selection {
				v.refuse(row, step.Label, func(dst []byte) []byte { return append(dst, step.Expr.Text...) })
			}
		case Vet:
			s.vetters[i].Vet(value, v.refuse)
		case Keep:
			s.settle(v.fates, value, filtered)
		case While:
			s.settle(v.fates, value, looped)
		}
	}
}

// settle gives a fate to the rows in play for which a condition is not true.
func (s *stepper) settle(fates []fate, condition *vector.Vector, otherwise fate) {
	s.truth = expr.Truth(s.truth, condition)
	for row, f := range fates {
		fates[row] |= otherwise * fate(vector.Bit(f == inPlay)&^s.truth[row])
	}
}

func isTrue(v *vector.Vector, row int32) bool { return v.Words[row] == 1 && !v.IsNull(int(row)) }
