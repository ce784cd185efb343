package sequence

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Status is how a step ended.
type Status string

// The statuses. A step that has not ended is pending.
const (
	OK      Status = lang.OnOK
	Warning Status = lang.OnWarning
	Failed  Status = lang.OnFailed
	Skipped Status = "skipped"
	Pending Status = "pending"
)

// Outcome is what later steps can know of one. It is stored as the step's checkpoint.
type Outcome struct {
	Status     Status             `json:"status"`
	Code       int                `json:"code"`
	Message    string             `json:"message,omitempty"`
	Output     string             `json:"output,omitempty"`
	UserStatus string             `json:"user_status,omitempty"`
	Written    int64              `json:"written"`
	Rejected   int64              `json:"rejected"`
	Rows       map[string]int64   `json:"rows,omitempty"`   // by the address of a link or a target
	Values     map[string]*string `json:"values,omitempty"` // of a set step or a loop's turn, as text
}

// Known is what a running sequence knows when a step's turn comes.
type Known struct {
	Outcomes map[string]*Outcome // by the step's name; a loop's is that of its turn
	Failure  *Failure            // in an on_error block
	Facts    expr.Facts
}

// Failure is the step that an on_error block is run for.
type Failure struct {
	Step string
	*Outcome
}

// Value is something that can be read of a step, as step.NAME.VALUE.
type Value struct {
	Name string
	Type schema.Type

	read func(*Outcome) *string // nil where it is in Values
}

var textType, countType = schema.Of(schema.String), schema.Of(schema.Int64)

func textValue(name string, read func(*Outcome) string) Value {
	return Value{name, textType, func(o *Outcome) *string { return new(read(o)) }}
}

func countValue(name string, read func(*Outcome) int64) Value {
	return Value{name, countType, func(o *Outcome) *string { return new(strconv.FormatInt(read(o), 10)) }}
}

var (
	statusValue     = textValue("status", func(o *Outcome) string { return string(o.Status) })
	codeValue       = countValue("code", func(o *Outcome) int64 { return int64(o.Code) })
	messageValue    = textValue("message", func(o *Outcome) string { return o.Message })
	outputValue     = textValue("output", func(o *Outcome) string { return o.Output })
	userStatusValue = textValue("user_status", func(o *Outcome) string { return o.UserStatus })
	writtenValue    = countValue("written", func(o *Outcome) int64 { return o.Written })
	rejectedValue   = countValue("rejected", func(o *Outcome) int64 { return o.Rejected })

	everyStepValues = []Value{statusValue, codeValue, messageValue}
)

const rowsValue = "rows"

// value is the lang.Resolver of a step's scope.
func (d *deriving) value(path []string, at hcl.Range, diags *diag.List) *lang.Binding {
	values, name, outcome := d.source(path, at, diags)
	if values == nil {
		return nil
	}
	var known []diag.Option
	for _, v := range values {
		if known = append(known, diag.Option{Name: v.Name, Detail: v.Type.String()}); v.Name != name {
			continue
		}
		if d.known == nil {
			return lang.NewValue(path, v.Type, nil)
		}
		text, has := outcome.Values[name]
		if v.read != nil {
			text, has = v.read(outcome), true
		}
		value := schema.Value{Null: text == nil}
		if text != nil {
			var problem *schema.Problem
			value, problem = schema.Parse(v.Type, []byte(*text))
			has = problem == nil
		}
		if !has {
			diags.Error(diag.InvalidValue, at, "%s has no value, since that step did not give one", strings.Join(path, "."))
			return nil
		}
		return lang.NewValue(path, v.Type, &value)
	}
	diags.Error(diag.UnknownReference, at, "there is no %s", strings.Join(path, ".")).SuggestAmong(name, known)
	return nil
}

// source returns the values that a reference picks among, its name for one, and their outcome. There are none if it reports an error.
func (d *deriving) source(path []string, at hcl.Range, diags *diag.List) (values []Value, name string, outcome *Outcome) {
	if outcome = (&Outcome{Status: Pending}); path[0] == "failure" {
		if d.step.outermost().flow.handles == nil {
			diags.Error(diag.UnknownReference, at, "failure has a value only in an on_error block").WithFix("Read step.NAME.message of a step that this one waits for.")
			return nil, "", nil
		}
		failure := &Failure{Outcome: outcome}
		if d.known != nil {
			failure = d.known.Failure
		}
		return []Value{textValue("step", func(*Outcome) string { return failure.Step }), codeValue, messageValue}, strings.Join(path[1:], "."), failure.Outcome
	}
	if len(path) < 3 {
		diags.Error(diag.InvalidValue, at, "this is a step, and not one of its values").WithFix("Write step.NAME.status, or another of its values.").
			Offer(stepOptions(d.readable())...)
		return nil, "", nil
	}
	other := d.steps[path[1]]
	switch {
	case other == nil:
		diags.Error(diag.UnknownReference, at, "there is no step %q", path[1]).Suggest(path[1], slices.Sorted(maps.Keys(d.steps)))
	case !d.step.reads(other):
		diags.Error(diag.UnknownReference, at, "step.%s need not have run before step.%s", other.Name, d.step.Name).WithFix("Wait for it, as with after = [step.%s].", other.Name)
	case other.Spec != nil && !other.Spec.Settings().unsound: // else a mistake has been reported
		if values, name = other.Spec.Settings().gives, strings.Join(path[2:], "."); path[2] == rowsValue && len(path) > 3 {
			name = rowsName(strings.Join(path[3:], "."))
		}
		if loop, isLoop := other.Spec.(*Loop); isLoop && d.step.isIn(other) {
			values = loop.turnValues()
		} else {
			values = slices.Concat(everyStepValues, values)
		}
		if d.known == nil {
			other.OutputRead = other.OutputRead || name == outputValue.Name
		} else if ended := d.known.Outcomes[other.Name]; ended != nil {
			outcome = ended
		}
	}
	return values, name, outcome
}

func rowsName(address string) string { return rowsValue + `["` + address + `"]` }

func (s *Step) outermost() *Step {
	for s.flow.loop != nil {
		s = s.flow.loop
	}
	return s
}

func (s *Step) isIn(loop *Step) bool {
	return s.flow.loop != nil && (s.flow.loop == loop || s.flow.loop.isIn(loop))
}

// readable returns the steps whose values this one can read.
func (d *deriving) readable() (steps []*Step) {
	for _, name := range slices.Sorted(maps.Keys(d.steps)) {
		if d.step.reads(d.steps[name]) {
			steps = append(steps, d.steps[name])
		}
	}
	return steps
}

func (s *Step) reads(other *Step) bool { return s.isIn(other) || s.follows(other) }

// follows reports whether a step, or a loop that it is in, waits for another. A handler follows all that it handles.
func (s *Step) follows(other *Step) bool {
	return s.ancestors[other] || s.flow.handles == other.flow || s.flow.loop != nil && s.flow.loop.follows(other)
}

func (d *deriving) noColumn(name lang.Label) *expr.Expr {
	d.diags.Error(diag.UnknownReference, name.At, "%s has no value here", name.Name).
		WithFix("Put text in single quotes. A value is param.NAME, or step.NAME.VALUE.")
	return nil
}

// evaluate returns nil while planning, and if it reports an error.
func (d *deriving) evaluate(e *expr.Expr, at hcl.Range) *schema.Value {
	if e == nil || d.known == nil {
		return nil
	}
	evaluator := expr.NewEvaluator(e)
	evaluator.Facts = d.known.Facts
	result, faults := evaluator.Evaluate(&vector.Batch{Rows: 1})
	if len(faults) > 0 {
		d.diags.Error(diag.InvalidValue, at, "%s", faults[0].AppendDetail(nil))
		return nil
	}
	return new(result.Value(0))
}
