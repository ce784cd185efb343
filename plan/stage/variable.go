package stage

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

type variableSpec struct {
	lang.Block
	Value   lang.RowText  `hcl:"value,required" doc:"The row expression. Here and above, a variable that carries reads as it was the time before."`
	Type    lang.TypeSpec `hcl:"type" doc:"By default, that of initial or else of the value."`
	Initial lang.RowText  `hcl:"initial" doc:"The first value of a variable that carries. From row to row it is a constant, and needs a defined row order."`
}

func (t *transformer) deriveVariables() {
	carried := make([]*op.Carried, len(t.Variables))
	for i := range t.Variables {
		v := &t.Variables[i]
		if t.checkFresh(v.Label); v.Initial.Set {
			carried[i] = t.carry(v)
		}
	}
	if first := slices.IndexFunc(t.Variables, func(v variableSpec) bool { return v.Initial.Set }); first >= 0 {
		t.input.NeedCarryOrder(t.groups, t.Variables[first].Label)
	}
	for i, c := range carried {
		if c == nil {
			t.deriveVariable(t.Variables[i:], nil)
		} else if step := t.deriveVariable(t.Variables[i:], &vector.Column{ID: c.Previous, Type: c.Type}); step.Expr != nil {
			c.Current, c.BuildsOn = step.Column, t.stage.job.IDs.New()
			t.carried = append(t.carried, *c)
			t.steps = append(t.steps, op.Step{Action: op.Hint, Expr: expr.BuildsOn(step.Expr, c.Previous), Column: c.BuildsOn})
		}
	}
}

func (t *transformer) checkFresh(name lang.Label) {
	if t.input.Columns.Has(name.Name) || t.variables.Has(name.Name) {
		t.stage.diags().Error(diag.DuplicateName, name.At, "there is a column or a variable called %s already", name.Name).WithFix("Choose another name.")
	}
}

// declare makes a variable that carries readable as it was the time before. It returns the first value in that type, or nil.
func (t *transformer) declare(v *variableSpec, initial *expr.Expr) (*expr.Expr, link.Column) {
	s, declared := t.stage, v.Type.Type
	if !v.Type.Set && initial != nil {
		if declared = initial.Type; declared.Kind == schema.Null {
			s.diags().Error(diag.MissingAttribute, v.Head, "%s starts as nil, so it needs a type", v.Name).WithFix("Add one, as in type = nullable(string).")
		}
	}
	previous := s.newColumn(v.Name, declared)
	t.variables = append(t.variables, previous)
	return s.assign(initial, declared, v.Label, false), previous
}

// carry declares a variable that carries from row to row. It returns nil if it reports an error.
func (t *transformer) carry(v *variableSpec) *op.Carried {
	initial, previous := t.declare(v, t.stage.scope(t.stage.notConstant).Compile(&v.Initial))
	if initial == nil {
		return nil
	}
	return &op.Carried{Type: previous.Type, Initial: t.stage.constant(initial, &v.Initial), Previous: previous.ID}
}

// namesAbove is names where some variables are yet to be set.
func (t *transformer) namesAbove(below []variableSpec) func(lang.Label) *expr.Expr {
	inRow := t.names(t.input.Shape)
	return func(name lang.Label) *expr.Expr {
		if slices.ContainsFunc(below, func(v variableSpec) bool { return v.Name == name.Name && !v.Initial.Set }) {
			t.stage.diags().Error(diag.UnknownColumn, name.At, "%s is not set yet", name.Name).
				WithFix("Set it further up, or give it an initial value to read it as it was the time before.")
			return nil
		}
		return inRow(name)
	}
}

// deriveVariable sets the first of some variables. For one that carries, which previous then is, it returns the step.
func (t *transformer) deriveVariable(variables []variableSpec, previous *vector.Column) (step op.Step) {
	s, v := t.stage, &variables[0]
	value := t.scope(t.namesAbove(variables), v.Label).Compile(&v.Value)
	switch {
	case previous != nil:
		value = s.assign(value, previous.Type, v.Label, value != nil && value.Reads(previous.ID))
	case v.Type.Set:
		value = s.assign(value, v.Type.Type, v.Label, false)
	}
	if previous == nil || value == nil {
		t.variables = t.variables.With(t.define("variable", v.Label, value, 0))
		return step
	}
	current := s.newColumn(v.Name, previous.Type)
	s.origins.noteExpr(current.ID, value)
	s.origins.note(previous.ID, current.ID)
	step = op.Step{Expr: value, Column: current.ID, Label: "variable " + v.Name}
	t.steps, t.variables = append(t.steps, step), t.variables.With(current)
	return step
}

// deriveRefusals puts each reject block as early as it can go, so that it guards the variables after it.
func (t *transformer) deriveRefusals() {
	at := 0
	for i := range t.Refusals {
		r := &t.Refusals[i]
		condition := t.scope(t.names(t.input.Shape), r.Label).Condition(&r.When)
		if condition == nil {
			continue
		}
		for i, step := range t.steps {
			if condition.Reads(step.Column) || step.Action == op.While && t.readsTurn(condition) {
				at = max(at, i+1)
			}
		}
		worded := *condition
		worded.Text = cmp.Or(r.Detail.Value, condition.Text)
		t.steps = slices.Insert(t.steps, at, op.Step{Action: op.Refuse, Expr: &worded, Label: r.Name})
		at++
	}
}

func (t *transformer) readsTurn(e *expr.Expr) bool {
	return e.Reads(t.loop.Counter) || slices.ContainsFunc(t.loop.Variables, func(v op.LoopVariable) bool { return e.Reads(v.Previous) })
}

func (s *Stage) notConstant(at lang.Label) *expr.Expr {
	s.diags().Error(diag.InvalidValue, at.At, "this must be known when planning").WithFix("Use constants and parameters only.")
	return nil
}

// constant returns the value of an expression that reads no row.
func (s *Stage) constant(e *expr.Expr, source *lang.RowText) schema.Value {
	s.Constants = append(s.Constants, e)
	folded, failure := expr.Fold(e)
	if failure != "" {
		s.diags().Error(diag.InvalidValue, source.At, "%s", failure).WithFix("Give a value of the type %s.", e.Type)
	} else if folded.ReadsRun() {
		s.notConstant(lang.Label{At: source.At})
	}
	return folded.Value
}
