package sequence

import (
	"cmp"
	"math/big"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

func loopKind() Kind {
	return Kind{
		Name: "loop", New: func() Spec { return &Loop{} },
		Doc: "Runs the `step` blocks inside it once for each value, in turn, and stops at the first turn that fails. " +
			"They read `step.NAME.value`, and `step.NAME.turn`, from 1. Afterwards its values are the sums `written` and `rejected`. It has at most 100,000 turns.",
		Example: `step "loop" "days" {
  type = date
  from = "2026-03-01"
  to   = param.day

  step "job" "one_day" {
    job        = job.sample
    parameters = { day = step.days.value }
  }
}`,
	}
}

// Loop is a step that repeats others.
type Loop struct {
	Items lang.Texts    `hcl:"items" doc:"The values. lines(step.NAME.output) makes a list of a step's output."`
	From  lang.Constant `hcl:"from" doc:"In place of items, the first of a range."`
	To    lang.Constant `hcl:"to" doc:"Its last, which is included."`
	By    lang.Number   `hcl:"by" doc:"Its stride, in days for dates; 1 by default. It may be negative."`
	Type  lang.TypeSpec `hcl:"type" doc:"The values' type: by default string for items, and int64 for a range."`
	Common

	Turns []string // the values, once it is bound
}

const mostTurns = 100_000

func (l *Loop) valueType() schema.Type {
	switch {
	case l.Type.OK():
		return l.Type.Type.Required()
	case l.Items.Set:
		return textType
	}
	return countType
}

// The values of a loop's turn.
const (
	TurnValue  = "value"
	TurnNumber = "turn"
)

func (l *Loop) turnValues() []Value {
	return []Value{{Name: TurnValue, Type: l.valueType()}, {Name: TurnNumber, Type: countType}}
}

func (l *Loop) derive(d *deriving) {
	l.gives = []Value{writtenValue, rejectedValue}
	if len(d.step.Inner.Steps) == 0 {
		d.diags.Error(diag.MissingAttribute, d.step.Head, "the loop has no steps").WithFix("Put step blocks inside it.")
	}
	if d.eitherOf(l.Items.Attr, l.From.Attr, "items or from", true); l.From.Set != l.To.Set || l.By.Set && !l.From.Set {
		d.diags.Error(diag.MissingAttribute, d.step.Head, "a range has both from and to").WithFix("Write both, or items alone.")
	}
	switch {
	case l.From.Set:
		l.deriveRange(d)
	case len(l.Items.Items) > mostTurns:
		d.tooManyTurns(l.Items.At)
	case l.Items.OK() && !l.Items.Unknown:
		for i, item := range l.Items.Items {
			value, _ := d.constant(lang.Text{Attr: lang.Attr{Set: true, At: l.Items.Places[i]}, Value: item}, l.valueType())
			l.Turns = append(l.Turns, schema.Format(l.valueType(), value))
		}
	}
}

func (l *Loop) deriveRange(d *deriving) {
	t := l.valueType()
	if !t.IsInteger() && t.Kind != schema.Date {
		d.diags.Error(diag.TypeMismatch, l.Type.At, "a range cannot be of %s", t).WithFix("Use an integer type or date, or list the items.")
		return
	}
	if !l.By.Set {
		l.By.Text = lang.Text{Attr: lang.Attr{Set: true}, Value: "1"}
	}
	from, hasFrom := d.constant(l.From.Text, t)
	to, hasTo := d.constant(l.To.Text, t)
	by, hasBy := d.constant(l.By.Text, countType)
	if hasBy && by.Int.Int64() == 0 {
		d.diags.Error(diag.InvalidValue, l.By.At, "the loop would never end").WithFix("Write a number other than 0.")
		return
	}
	span := to.Int.Sub(from.Int).Big()
	if !hasFrom || !hasTo || !hasBy || span.Sign()*by.Int.Big().Sign() < 0 {
		return
	}
	if span.Quo(span, by.Int.Big()).Cmp(big.NewInt(mostTurns)) >= 0 {
		d.tooManyTurns(l.To.At)
		return
	}
	for range span.Int64() + 1 {
		l.Turns, from.Int = append(l.Turns, schema.Format(t, from)), from.Int.Add(by.Int)
	}
}

func (d *deriving) tooManyTurns(at hcl.Range) {
	d.diags.Error(diag.TooLarge, at, "the loop would have over %d turns", mostTurns).WithFix("Let a job handle the values as rows.")
}

// constant reports false too for one that is absent, or waits for a value.
func (d *deriving) constant(written lang.Text, t schema.Type) (schema.Value, bool) {
	if !written.OK() || written.Unknown {
		return schema.Value{}, false
	}
	value, problem := schema.Parse(t, []byte(written.Value))
	if problem != nil {
		d.diags.Error(diag.InvalidValue, written.At, "%q%s", written.Value, text.AppendCause(nil, problem, t)).WithFix("Write a value of the type %s, or state the loop's type.", t)
	}
	return value, problem == nil
}

// Describe implements Spec.
func (l *Loop) Describe() string {
	if l.Items.Set {
		return "over " + cmp.Or(strings.Join(l.Items.Items, ", "), "nothing")
	}
	return "from " + l.From.Value + " to " + l.To.Value + " by " + l.By.Value
}
