package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

type variableSpec struct {
	lang.Block
	Value   lang.RowText  `hcl:"value,required" doc:"The row expression. Here and above, a carried variable reads as it was after the row before."`
	Type    lang.TypeSpec `hcl:"type" doc:"By default, that of initial or else of the value."`
	Initial lang.RowText  `hcl:"initial" doc:"A constant. It makes the variable carry from row to row, which needs a defined row order."`
}

// deriveVariables adds the steps of a transformer's variables and reject blocks.
func (t *transformer) deriveVariables() {
	s := t.stage
	carried := make([]*op.Carried, len(t.Variables))
	for i := range t.Variables {
		v := &t.Variables[i]
		if _, taken := t.input.Columns.Find(v.Name); taken {
			s.diags().Error(diag.DuplicateName, v.At, "the input has a column called %s too", v.Name).WithFix("Rename the variable.")
		}
		if v.Initial.Set {
			carried[i] = t.carry(v)
		}
	}
	if first := slices.IndexFunc(t.Variables, func(v variableSpec) bool { return v.Initial.Set }); first >= 0 {
		t.input.NeedCarryOrder(t.groups, t.Variables[first].Label)
	}
	for i := range t.Variables {
		t.deriveVariable(i, carried[i])
	}
	t.deriveRefusals()
}

// carry makes a variable readable as it was after the row before. It returns nil if it reports an error.
func (t *transformer) carry(v *variableSpec) *op.Carried {
	s := t.stage
	notConstant := func(at lang.Label) *expr.Expr {
		s.diags().Error(diag.InvalidValue, at.At, "initial must be known when planning").WithFix("Use constants and parameters only.")
		return nil
	}
	initial := s.scope(notConstant).Compile(&v.Initial)
	declared := v.Type.Type
	if !v.Type.Set && initial != nil {
		if declared = initial.Type; declared.Kind == schema.Null {
			s.diags().Error(diag.MissingAttribute, v.Head, "%s starts as nil, so it needs a type", v.Name).WithFix("Add one, as in type = nullable(string).")
		}
	}
	if initial = s.assign(initial, declared, v.Label, false); initial != nil {
		var failure string
		if initial, failure = expr.Fold(initial); failure != "" {
			s.diags().Error(diag.InvalidValue, v.Initial.At, "%s", failure).WithFix("Give %s a first value of the type %s.", v.Name, declared)
		} else if initial.ReadsRun() {
			notConstant(lang.Label{At: v.Initial.At})
		}
	}
	previous := s.newColumn(v.Name, declared)
	if t.variables = append(t.variables, previous); initial == nil {
		return nil
	}
	return &op.Carried{Type: declared, Initial: initial.Value, Previous: previous.ID}
}

func (t *transformer) deriveVariable(index int, carried *op.Carried) {
	s, v := t.stage, &t.Variables[index]
	inRow := t.names(t.input.Shape)
	value := s.scope(func(name lang.Label) *expr.Expr {
		if slices.ContainsFunc(t.Variables[index:], func(below variableSpec) bool { return below.Name == name.Name && !below.Initial.Set }) {
			s.diags().Error(diag.UnknownColumn, name.At, "%s is not set yet", name.Name).
				WithFix("Move it above this variable, or give it an initial value to read it from the row before.")
			return nil
		}
		return inRow(name)
	}).Compile(&v.Value)
	switch {
	case carried != nil:
		value = s.assign(value, carried.Type, v.Label, value != nil && value.Reads(carried.Previous))
	case v.Type.Set:
		value = s.assign(value, v.Type.Type, v.Label, false)
	}
	var current link.Column
	if carried == nil || value == nil {
		current = t.define("variable", v.Label, value, 0)
	} else {
		current = s.newColumn(v.Name, carried.Type)
		carried.Current, carried.BuildsOn = current.ID, s.job.IDs.New()
		t.carried, t.steps = append(t.carried, *carried), append(t.steps,
			op.Step{Expr: value, Column: current.ID, Label: "variable " + v.Name},
			op.Step{Action: op.Hint, Expr: expr.BuildsOn(value, carried.Previous), Column: carried.BuildsOn})
	}
	t.variables = t.variables.With(current)
}

// deriveRefusals puts each reject block as early as it can go, so that it guards the variables after it.
func (t *transformer) deriveRefusals() {
	at := 0
	for i := range t.Refusals {
		r := &t.Refusals[i]
		condition := t.stage.scope(t.names(t.input.Shape)).Condition(&r.When)
		if condition == nil {
			continue
		}
		for i, step := range t.steps {
			if condition.Reads(step.Column) {
				at = max(at, i+1)
			}
		}
		t.steps = slices.Insert(t.steps, at, op.Step{Action: op.Refuse, Expr: condition, Label: r.Name})
		at++
	}
}
