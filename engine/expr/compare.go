package expr

import (
	"bytes"
	"fmt"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// outcomes is a comparison's result when a is less than, equal to and greater than b.
type outcomes [3]int64

func comparisonFunctions() []*Function {
	comparison := func(name, doc, example string, results outcomes) *Function {
		return &Function{
			Name: name, Operator: true, Params: []Param{{Name: "a", Takes: AnyType}, {Name: "b", Takes: AnyType}},
			Doc: doc, Example: example, Gives: "true",
			bind: func(e *Expr) error { return bindComparison(e, results) },
		}
	}
	value := []Param{{Name: "x", Takes: AnyType}}
	return []*Function{
		comparison("==", "Equal. `x == nil` is `is_null(x)`.", "1.50 == 1.5", outcomes{0, 1, 0}),
		comparison("!=", "Not equal. `x != nil` is `not(is_null(x))`.", "'a' != 'A'", outcomes{1, 0, 1}),
		comparison("<", "Less. Strings compare by bytes.", "'Z' < 'a'", outcomes{1, 0, 0}),
		comparison("<=", "Less or equal.", "date('2026-01-31') <= '2026-02-01'", outcomes{1, 1, 0}),
		comparison(">", "Greater.", "2 > 1.99", outcomes{0, 0, 1}),
		comparison(">=", "Greater or equal.", "2 >= 2", outcomes{0, 1, 1}),
		{
			Name: "not", Params: []Param{{Name: "x", Takes: bools}},
			Doc: "The opposite; also written `!x`.", Example: "not(1 > 2)", Gives: "true",
			bind: gives(boolType, mapWords(func(w int64) int64 { return w ^ 1 })),
		},
		{
			Name: "is_null", Params: value, seesNulls: true,
			Doc: "Whether the value is null.", Example: "is_null(nil)", Gives: "true",
			bind: gives(boolType, func(c *call) {
				clear(c.out.Words)
				for i, null := range c.args[0].Nulls {
					c.out.Words[i] = vector.Bit(null)
				}
			}),
		},
		{
			Name: "required", Params: value, seesNulls: true,
			Doc: "The value, as a type that is not nullable. A null rejects the row.", Example: "required(1 > 2 ? nil : 7)", Gives: "7",
			bind: bindRequired,
		},
	}
}

func bindRequired(e *Expr) error {
	if e.Type = e.Args[0].Type; !e.Type.Nullable {
		return nil
	}
	return givesOrFails(e.Type, func(c *call) {
		c.out.Share(c.args[0])
		c.out.Nulls = c.out.Nulls[:0]
		for i, null := range c.args[0].Nulls {
			if null {
				c.fail(i, schema.MissingValue)
			}
		}
	})(e)
}

func bindComparison(e *Expr, results outcomes) error {
	a, b, common, err := unify(e.Args[0], e.Args[1])
	if err != nil {
		return fmt.Errorf("cannot compare: %w", err)
	}
	if common.IsExact() && (a.mayFail && a != e.Args[0] || b.mayFail && b != e.Args[1]) {
		return gives(boolType, compareUnaligned(e.Args[0].Type.Scale, e.Args[1].Type.Scale, results))(e)
	}
	e.Args = []*Expr{a, b}
	return gives(boolType, func(c *call) { compare(c.out.Words, c.args[0], c.args[1], results) })(e)
}

func compare(out []int64, a, b *vector.Vector, results outcomes) {
	switch {
	case a.Class == vector.Text && results[0] == results[2]:
		aData, bData, aSpans, bSpans := vector.BytesOf(a.Data), vector.BytesOf(b.Data), a.Spans(), b.Spans()
		for i := range out {
			x, y := aSpans[i], bSpans[i]
			equal := vector.Bit(aData.Prefix(x)^bData.Prefix(y)|uint64(x.Len()^y.Len()) == 0)
			if x.Len() > 8 && equal == 1 {
				equal = vector.Bit(bytes.Equal(a.Text(i), b.Text(i)))
			}
			out[i] = results[equal]
		}
	case a.Class == vector.Int && !a.IsWide() && !b.IsWide():
		x, y := a.Words[:len(out)], b.Words[:len(out)]
		table := results[0] | results[1]<<1 | results[2]<<2
		for i := range out {
			out[i] = table >> ((vector.Bit(x[i] >= y[i]) + vector.Bit(x[i] > y[i])) & 3) & 1
		}
	default:
		for i := range out {
			out[i] = results[keys.Compare(a, i, b, i)+1]
		}
	}
}

// compareUnaligned serves decimals that no one type holds. A value too large to rescale is beyond the other.
func compareUnaligned(aScale, bScale int, results outcomes) kernel {
	align := func(v schema.Int128, scale int) schema.Int128 {
		if scaled, fits := v.Mul(schema.Pow10(max(aScale, bScale) - scale)); fits {
			return scaled
		}
		return schema.MaxInt128.NegIf(v.Hi < 0)
	}
	return func(c *call) {
		for i := range c.out.Words {
			c.out.Words[i] = results[align(c.args[0].Int128(i), aScale).Cmp(align(c.args[1].Int128(i), bScale))+1]
		}
	}
}
