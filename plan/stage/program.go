package stage

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// program is the steps of a Transform, as they are put together.
type program struct {
	stage *Stage
	steps []op.Step
}

// define gives an expression's value a column. A plain copy needs no step, and keeps its ID.
func (p *program) define(noun string, name lang.Label, value *expr.Expr, scope vector.ID) link.Column {
	switch {
	case value == nil:
		return link.Column{Name: name.Name}
	case value.Type.Kind == schema.Null:
		p.stage.diags().Error(diag.TypeMismatch, name.At, "%s is always nil, so it has no type", name.Name).WithFix("Give it one, as in string(nil).")
		return link.Column{Name: name.Name}
	case value.Form == expr.Column:
		return link.Column{Name: name.Name, ID: value.Column, Type: value.Type}
	}
	c := p.stage.newColumn(name.Name, value.Type)
	p.steps = append(p.steps, op.Step{Expr: value, Column: c.ID, Scope: scope, Label: noun + " " + name.Name})
	return c
}

func (p *program) mayReject() bool {
	return slices.ContainsFunc(p.steps, func(step op.Step) bool {
		return step.Action == op.Refuse || step.Action != op.Hint && step.Expr.MayFail()
	})
}

func (p *program) readsPartition() bool {
	return slices.ContainsFunc(p.steps, func(step op.Step) bool { return step.Expr.ReadsPartition() })
}

// assign converts a value to a declared type, and warns if that can reject rows.
// Any running total can outgrow its type, so for one that alone is not warned of.
func (s *Stage) assign(value *expr.Expr, to schema.Type, name lang.Label, total bool) *expr.Expr {
	if value == nil || to.Kind == schema.Null {
		return nil
	}
	a, err := expr.Assign(value, to)
	if err != nil {
		s.diags().Error(diag.TypeMismatch, name.At, "%s: %s", name.Name, err).WithFix("Convert it with %s, or declare another type.", conversionTo(to))
		return nil
	}
	if onlyGrows := total && value.Type.IsExact() && value.Type.Scale <= to.Scale; a.Lossy && !onlyGrows {
		s.diags().Warn(diag.LossyConversion, name.At, "%s is %s, and a value that does not fit %s will be rejected", name.Name, value.Type.Required(), to.Required()).
			WithFix("Declare a wider type, or accept such rejects by writing %s.", conversionTo(to))
	}
	if a.Null {
		s.diags().Warn(diag.NullToRequired, name.At, "%s can be null, and such a row will be rejected", name.Name).
			WithFix("Replace the null with x ?? VALUE, declare %s, or accept such rejects by writing required(x).", to.OrNull(true))
	}
	return a.Expr
}

func conversionTo(t schema.Type) string {
	switch {
	case t.Kind == schema.Decimal:
		return fmt.Sprintf("decimal(x, %d, %d)", t.Precision, t.Scale)
	case t.Length > 0:
		return fmt.Sprintf("%s(x, %d)", t.Kind, t.Length)
	}
	return t.Kind.String() + "(x)"
}
