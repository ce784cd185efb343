package expr

import (
	"errors"
	"fmt"

	"github.com/partita-etl/partita/schema"
)

// unify converts a and b to their common type.
func unify(a, b *Expr) (*Expr, *Expr, schema.Type, error) {
	a, b, err := matchLiterals(a, b)
	if err != nil {
		return nil, nil, schema.Type{}, err
	}
	t, ok := schema.Common(snug(a, b), snug(b, a))
	if !ok {
		return nil, nil, t, fmt.Errorf("%s and %s have no type in common", a.Type, b.Type)
	}
	return widened(a, t), widened(b, t), t, nil
}

// snug returns e's type or, for a whole-number literal, the smallest that suits its partner.
func snug(e, partner *Expr) schema.Type {
	if !e.Fixed() || !e.Type.IsInteger() || !partner.Type.IsExact() || partner.Fixed() && partner.Type.IsInteger() {
		return e.Type
	}
	if partner.Type.IsInteger() && e.Value.Int.Within(partner.Type.Range()) {
		return partner.Type.OrNull(e.Type.Nullable)
	}
	return decimalShape(e)
}

// decimalShape returns the decimal type that holds an exact expression.
func decimalShape(e *Expr) schema.Type {
	digits := e.Type.WholeDigits()
	if e.Fixed() && e.Type.IsInteger() {
		digits = len(e.Value.Int.Abs().Big().String())
	}
	return schema.DecimalOf(digits+e.Type.Scale, e.Type.Scale).OrNull(e.Type.Nullable)
}

// matchLiterals reads a string literal beside a date, a time or a char as one of those.
func matchLiterals(a, b *Expr) (*Expr, *Expr, error) {
	a, errA := literalAs(a, b.Type)
	b, errB := literalAs(b, a.Type)
	return a, b, errors.Join(errA, errB)
}

func literalAs(e *Expr, t schema.Type) (*Expr, error) {
	if !e.Fixed() || e.Type.Kind != schema.String || e.Value.Null || !t.IsTemporal() && t.Kind != schema.Char {
		return e, nil
	}
	value, problem := schema.Parse(t, []byte(e.Value.Text))
	switch {
	case problem == schema.TooLong:
		return e, nil
	case problem != nil:
		return e, fmt.Errorf("%q %s", e.Value.Text, problem.Cause)
	}
	return LiteralOf(t, value), nil
}
