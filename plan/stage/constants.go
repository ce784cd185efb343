package stage

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// value reads a written value as a type.
func (s *Stage) value(written lang.Label, t schema.Type) (schema.Value, bool) {
	if t.Kind == schema.Null {
		return schema.Value{}, false
	}
	v, problem := schema.Parse(t, []byte(written.Name))
	if problem != nil {
		s.diags().Error(diag.InvalidValue, written.At, "%q%s", written.Name, text.AppendCause(nil, problem, t)).WithFix("Write a value of the type %s.", t.Required())
	}
	return v, problem == nil
}

// valueOf is value for an attribute. It reports false too if that is absent, or waits for a parameter.
func (s *Stage) valueOf(written *lang.Text, t schema.Type) (schema.Value, bool) {
	if !written.OK() || written.Unknown {
		return schema.Value{}, false
	}
	return s.value(lang.Label{Name: written.Value, At: written.At}, t)
}

// whole reads a whole number within some bounds, or gives a fallback.
func (s *Stage) whole(written *lang.Number, fallback, low, high int) int {
	v, known := s.valueOf(&written.Text, schema.Of(schema.Int64))
	if !known {
		return fallback
	}
	n := int(v.Int.Int64())
	if n < low || n > high {
		s.diags().Error(diag.InvalidValue, written.At, "%d is out of range here", n).WithFix("Write a number from %d to %d.", low, high)
		return fallback
	}
	return n
}

// percentType counts in the units of op.WholeShare.
var percentType = schema.DecimalOf(9, 6)

// share reads a percentage as so many of op.WholeShare.
func (s *Stage) share(written *lang.Number) int64 {
	v, _ := s.valueOf(&written.Text, percentType)
	if v.Int.Int64() < 0 || v.Int.Int64() > op.WholeShare {
		s.diags().Error(diag.InvalidValue, written.At, "%s is not a percentage", written.Value).WithFix("Write a number from 0 to 100.")
		return 0
	}
	return v.Int.Int64()
}

// valueSet is values of one type, none of which may be listed twice.
type valueSet map[schema.Value]bool

func (seen valueSet) add(s *Stage, list *lang.Values, t schema.Type) (added []schema.Value) {
	for _, item := range list.Items {
		switch v, ok := s.value(item, t); {
		case !ok:
		case seen[v]:
			s.diags().Error(diag.DuplicateName, item.At, "the value %q is listed twice", item.Name).WithFix("Remove one.")
		default:
			seen[v], added = true, append(added, v)
		}
	}
	return added
}

// among returns the condition that x is one of some values. Null is none of them.
func among(x *expr.Expr, values []schema.Value) *expr.Expr {
	var tests []*expr.Expr
	for _, v := range values {
		tests = append(tests, sureCall("==", x, expr.LiteralOf(x.Type, v)))
	}
	return isTrue(anyOf(tests))
}

// anyOf joins conditions in a tree that stays shallow.
func anyOf(conditions []*expr.Expr) *expr.Expr {
	switch n := len(conditions); n {
	case 0:
		return expr.BoolOf(false)
	case 1:
		return conditions[0]
	default:
		return sure(expr.EitherOf(anyOf(conditions[:n/2]), anyOf(conditions[n/2:])))
	}
}

func wholeLiteral(n int) *expr.Expr {
	return expr.LiteralOf(schema.Of(schema.Int64), schema.IntValue(int64(n)))
}
