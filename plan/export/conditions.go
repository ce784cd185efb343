package export

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/schema"
)

// Databricks counts a task that it has excluded as a success, and one that a failure has held up as a failure. For us
// neither fires a trigger. So all but plain dependencies become a chain of condition tasks, each waiting only for the last.

// Condition compares two texts or, if it orders them, two numbers.
type Condition struct {
	Left  string `json:"left"`
	Op    string `json:"op"`
	Right string `json:"right"`
}

var operators = map[string]string{
	"==": "EQUAL_TO", "!=": "NOT_EQUAL", ">": "GREATER_THAN", ">=": "GREATER_THAN_OR_EQUAL", "<": "LESS_THAN", "<=": "LESS_THAN_OR_EQUAL",
}

var always = Condition{"1", operators["=="], "1"}

// await returns what a step's task depends on, and adds the conditions that this takes.
func (w *workflow) await(s *sequence.Step, scope *lang.Scope, when *expr.Expr) (last []Dependency) {
	settings := s.Spec.Settings()
	if s.Any && len(s.Triggers) > 1 {
		w.refuse(settings.AfterAny.At, "the after_any of step.%s", s.Name)
	}
	var tests []Condition
	for _, t := range s.Triggers {
		if tests = append(tests, w.fired(t)...); !slices.Contains(last, Dependency{Key: w.tasks[t.Step]}) {
			last = append(last, Dependency{Key: w.tasks[t.Step]})
		}
	}
	if when == nil && !slices.ContainsFunc(s.Triggers, func(t sequence.Trigger) bool { return t.Ending != "" || !w.plain[t.Step] }) {
		w.plain[s] = !settings.AllowFailure.Value
		return last
	}
	if when != nil {
		tests = append(tests, w.tests(when, scope, settings.When.At)...)
	}
	for i, test := range tests {
		gate := Task{Key: w.newKey("if_" + s.Name), DependsOn: last, Condition: &test}
		if i == 0 && last != nil {
			gate.RunIf = "ALL_DONE"
		}
		w.Tasks, last = append(w.Tasks, gate), []Dependency{{gate.Key, "true"}}
	}
	return last
}

// fired returns the tests that all hold where a trigger has fired.
func (w *workflow) fired(t sequence.Trigger) (tests []Condition) {
	state := "{{tasks." + w.tasks[t.Step] + ".result_state}}"
	succeeded := Condition{state, operators["=="], "success"}
	switch t.Ending {
	case "":
		return []Condition{succeeded}
	case lang.OnOK:
		return []Condition{succeeded, {w.taskValue(t.Step, "rejected"), operators["<="], "0"}}
	case lang.OnWarning:
		return []Condition{succeeded, {w.taskValue(t.Step, "rejected"), operators[">"], "0"}}
	case lang.OnOtherwise:
		w.refuse(t.At, "the trigger step.%s", t)
	case lang.OnFailed: // which may be by a timeout
		tests = []Condition{{state, operators["!="], "success"}}
	}
	for _, unstarted := range []string{"excluded", "upstream_failed", "upstream_canceled", "upstream_evicted", "canceled"} {
		tests = append(tests, Condition{state, operators["!="], unstarted})
	}
	return tests
}

// tests returns those of a condition. Databricks has the values only as they were typed, so few types can be compared.
func (w *workflow) tests(e *expr.Expr, scope *lang.Scope, at hcl.Range) []Condition {
	for e.Written != nil {
		e = e.Written
	}
	if e.Form == expr.And {
		return slices.Concat(w.tests(e.Args[0], scope, at), w.tests(e.Args[1], scope, at))
	}
	if e.Form == expr.Call && operators[e.Function.Name] != "" {
		operator, left, right := e.Function.Name, w.operand(e.Args[0], scope, at), w.operand(e.Args[1], scope, at)
		both := func(is func(schema.Type) bool) bool {
			return left != nil && right != nil && !slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return !is(arg.Type) || arg.Type.Nullable })
		}
		switch isEquality := operator == "==" || operator == "!="; {
		case isEquality && both(func(t schema.Type) bool { return t.Kind == schema.String }), !isEquality && both(schema.Type.IsInteger):
			return []Condition{{*left, operators[operator], *right}}
		case operator == "==" && both(schema.Type.IsInteger):
			return []Condition{{*left, operators[">="], *right}, {*left, operators["<="], *right}}
		}
	}
	w.refuse(at, "this condition").WithFix("Join comparisons with `and`: of strings by == or !=, or of integers by any operator but !=. Each side is a constant, a parameter, or a step's written or rejected.")
	return nil
}

// operand returns nil for what is neither a constant nor a reference.
func (w *workflow) operand(e *expr.Expr, scope *lang.Scope, at hcl.Range) *string {
	switch {
	case e.Fixed():
		return new(w.constant(schema.Format(e.Type, e.Value), at))
	case e.Parameter != "":
		return new(w.reference(scope.Lookup(strings.Split(e.Parameter, "."), at, new(diag.List)), at))
	}
	return nil
}

// stepValue returns the reference for step.NAME.VALUE. The driver gives two.
func (w *workflow) stepValue(name string, at hcl.Range) string {
	parts := strings.SplitN(name, ".", 3)
	for s := range w.tasks {
		if len(parts) == 3 && s.Name == parts[1] && (parts[2] == "written" || parts[2] == "rejected") && followsSuccess(w.current, s) {
			return w.taskValue(s, parts[2])
		}
	}
	w.refuse(at, "the value %s", name).WithFix("A workflow has only written and rejected, of a step whose success this one waits for.")
	return ""
}

func (w *workflow) taskValue(s *sequence.Step, name string) string {
	w.asked[w.tasks[s]] = true
	return "{{tasks." + w.tasks[s] + ".values." + name + "}}"
}

// followsSuccess reports whether a step starts only once another has succeeded, and so has left its values.
func followsSuccess(s, other *sequence.Step) bool {
	seen := map[*sequence.Step]bool{}
	var follows func(*sequence.Step) bool
	follows = func(s *sequence.Step) bool {
		isNew := !seen[s]
		seen[s] = true
		return isNew && slices.ContainsFunc(s.Triggers, func(t sequence.Trigger) bool {
			return t.Step == other && slices.Contains([]string{"", lang.OnOK, lang.OnWarning}, t.Ending) || follows(t.Step)
		})
	}
	return follows(s)
}

// settle has the run fail just where the sequence would. Databricks goes by the tasks that nothing depends on.
func (w *workflow) settle(steps []*sequence.Step) {
	if !slices.ContainsFunc(steps, func(s *sequence.Step) bool { return !w.plain[s] }) {
		return
	}
	needed, allowed := Task{Key: w.newKey("all_succeeded"), Condition: &always}, Task{Key: w.newKey("failures_allowed"), RunIf: "ALL_DONE", Condition: &always}
	for _, s := range steps {
		end := &needed
		if s.Spec.Settings().AllowFailure.Value {
			end = &allowed
		}
		end.DependsOn = append(end.DependsOn, Dependency{Key: w.tasks[s]})
	}
	for _, end := range []Task{needed, allowed} {
		if end.DependsOn != nil {
			w.Tasks = append(w.Tasks, end)
		}
	}
}
