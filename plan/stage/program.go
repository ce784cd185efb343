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
	"github.com/partita-etl/partita/plan/rowexpr"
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
	p.stage.origins.noteExpr(c.ID, value)
	p.steps = append(p.steps, op.Step{Expr: value, Column: c.ID, Scope: scope, Label: noun + " " + name.Name})
	return c
}

// defineField is define for a value that will be written as a field. It refuses one that would read back as another.
func (p *program) defineField(field schema.Field, name lang.Label, value *expr.Expr) vector.ID {
	c := p.define("column", name, value, 0)
	if c.Sound() && field.Format != nil && field.Format.MayLose() {
		format := expr.LiteralOf(schema.Of(schema.String), schema.Value{Text: field.Format.String()})
		readBack := sureCall("try", sureCall(field.Type.Kind.String(), sureCall("format", c.Expr(), format), format))
		lost := sure(expr.OrElse(sureCall("!=", readBack, c.Expr()), sureCall("is_not_null", c.Expr())))
		lost.Text = fmt.Sprintf("column %s: the format %s cannot hold the value", field.Name, field.Format)
		p.steps = append(p.steps, op.Step{Action: op.Refuse, Expr: lost, Label: schema.LostDigits.Reason})
	}
	return c.ID
}

func (p *program) mayReject() bool { return slices.ContainsFunc(p.steps, op.Step.MayReject) }

func (p *program) readsPartition() bool {
	return slices.ContainsFunc(p.steps, func(step op.Step) bool { return step.Expr.ReadsPartition() })
}

func (s *Stage) assign(value *expr.Expr, to schema.Type, name lang.Label, total bool) *expr.Expr {
	return rowexpr.Assign(value, to, name, total, s.diags())
}
