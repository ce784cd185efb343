package expressions

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/tests/harness"
)

var exactTypes = []schema.Type{
	schema.Of(schema.Int8), schema.Of(schema.Int16), schema.Of(schema.Int32), schema.Of(schema.Int64),
	schema.Of(schema.Uint8), schema.Of(schema.Uint16), schema.Of(schema.Uint32), schema.Of(schema.Uint64),
	schema.DecimalOf(3, 3), schema.DecimalOf(12, 2), schema.DecimalOf(18, 0), schema.DecimalOf(19, 4),
	schema.DecimalOf(38, 0), schema.DecimalOf(38, 1), schema.DecimalOf(38, 19), schema.DecimalOf(38, 38),
}

var operandTypes = []schema.Type{
	schema.Of(schema.Int8), schema.Of(schema.Int64), schema.Of(schema.Uint64), schema.DecimalOf(12, 2), schema.DecimalOf(19, 4),
	schema.DecimalOf(38, 0), schema.DecimalOf(38, 1), schema.DecimalOf(38, 19), schema.DecimalOf(38, 38),
}

func power(base int64, exponent int) *big.Int {
	return new(big.Int).Exp(big.NewInt(base), big.NewInt(int64(exponent)), nil)
}

// limits returns the least and greatest unscaled value, worked out apart from package schema.
func limits(t schema.Type) (low, high *big.Int) {
	one := big.NewInt(1)
	switch {
	case t.Kind == schema.Decimal:
		high = new(big.Int).Sub(power(10, t.Precision), one)
		return new(big.Int).Neg(high), high
	case t.Kind >= schema.Uint8:
		return new(big.Int), new(big.Int).Sub(power(2, 8<<(t.Kind-schema.Uint8)), one)
	}
	half := power(2, 8<<(t.Kind-schema.Int8)-1)
	return new(big.Int).Neg(half), new(big.Int).Sub(half, one)
}

func fits(t schema.Type, unscaled *big.Int) bool {
	low, high := limits(t)
	return unscaled.Cmp(low) >= 0 && unscaled.Cmp(high) <= 0
}

// exactValues returns values of t below 2 to the power bits: those around every limit, halves, and random ones.
func exactValues(t schema.Type, bits int) (values []*big.Rat) {
	low, high := limits(t)
	unit := power(10, t.Scale)
	centres := []*big.Int{new(big.Int), low, high, unit, power(2, 31), power(2, 63), power(2, 64), power(10, 37), new(big.Int).Rsh(unit, 1)}
	var candidates []*big.Int
	for _, centre := range centres {
		for _, step := range []int64{-1, 0, 1} {
			near := new(big.Int).Add(centre, big.NewInt(step))
			candidates = append(candidates, near, new(big.Int).Neg(near))
		}
	}
	r := rand.New(rand.NewPCG(uint64(t.Kind), uint64(t.Scale)))
	for range 12 {
		n := schema.Int128{Hi: int64(r.Uint64()), Lo: r.Uint64()}.Big()
		n.Rsh(n, uint(127-r.IntN(min(bits, high.BitLen()))))
		candidates = append(candidates, n, new(big.Int).Mul(big.NewInt(5*r.Int64N(20)-50), power(10, r.IntN(t.Scale+1))))
	}
	seen := map[string]bool{}
	for _, n := range candidates {
		if fits(t, n) && n.BitLen() <= bits && !seen[n.String()] {
			seen[n.String()], values = true, append(values, new(big.Rat).SetFrac(n, unit))
		}
	}
	return values
}

// inType returns what an exact result must look like as t.
func inType(v *big.Rat, t schema.Type) string {
	unscaled := new(big.Rat).Mul(v, new(big.Rat).SetInt(power(10, t.Scale)))
	switch {
	case !unscaled.IsInt():
		return "rejected: precision_loss"
	case !fits(t, unscaled.Num()):
		return "rejected: overflow"
	}
	return v.FloatString(t.Scale)
}

func truncated(v *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(v.Num(), v.Denom())) }

func halfAway(v *big.Rat, scale int) *big.Rat {
	rounded, _ := new(big.Rat).SetString(v.FloatString(scale))
	return rounded
}

func expect(t *testing.T, expression, types string, rows, want []string) {
	t.Helper()
	got := harness.Evaluate(t, "transformer", expression, types, rows...)
	if len(got) != len(want) {
		t.Fatalf("%s on %s: got %d rows, want %d", expression, types, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("%s on %s with %.200s: got %.200s, want %s", expression, types, rows[i], got[i], want[i])
			return
		}
	}
}

// resultType is as wide as a result may be: int64 between integers, and otherwise 38 digits.
func resultType(a, b schema.Type, scale int) schema.Type {
	if a.IsInteger() && b.IsInteger() && a.Kind != schema.Uint64 && b.Kind != schema.Uint64 {
		return schema.Of(schema.Int64)
	}
	return schema.DecimalOf(38, scale)
}

func operations(a, b schema.Type) map[string]func(x, y *big.Rat) string {
	larger := max(a.Scale, b.Scale)
	dividing := func(result func(x, y, quotient *big.Rat) string) func(x, y *big.Rat) string {
		return func(x, y *big.Rat) string {
			if y.Sign() == 0 {
				return "rejected: division_by_zero"
			}
			return result(x, y, new(big.Rat).Quo(x, y))
		}
	}
	all := map[string]func(x, y *big.Rat) string{
		"x + y": func(x, y *big.Rat) string { return inType(new(big.Rat).Add(x, y), resultType(a, b, larger)) },
		"x - y": func(x, y *big.Rat) string { return inType(new(big.Rat).Sub(x, y), resultType(a, b, larger)) },
		"x / y": dividing(func(_, _, q *big.Rat) string {
			return inType(halfAway(q, max(larger, 10)), schema.DecimalOf(38, max(larger, 10)))
		}),
		"x % y": dividing(func(x, y, q *big.Rat) string {
			return inType(q.Sub(x, q.Mul(truncated(q), y)), resultType(a, b, larger))
		}),
		"div(x, y)": dividing(func(_, _, q *big.Rat) string { return inType(truncated(q), resultType(a, b, 0)) }),
		"concat_ws(' ', string(x < y), string(x <= y), string(x == y), string(x != y), string(x >= y), string(x > y))": func(x, y *big.Rat) string {
			order := x.Cmp(y)
			return fmt.Sprint(order < 0, order <= 0, order == 0, order != 0, order >= 0, order > 0)
		},
	}
	if a.Scale+b.Scale <= 38 {
		all["x * y"] = func(x, y *big.Rat) string { return inType(new(big.Rat).Mul(x, y), resultType(a, b, a.Scale+b.Scale)) }
	}
	return all
}

// widths are the sizes in bits that keep a whole batch on the 64-bit loops, put it at their edge, and take it past them.
var widths = []int{30, 63, 127}

func TestOperatorsAgainstBig(t *testing.T) {
	for _, a := range operandTypes {
		t.Run(a.String(), func(t *testing.T) {
			t.Parallel()
			for _, b := range operandTypes {
				for _, bits := range widths {
					checkOperators(t, a, b, bits)
				}
			}
		})
	}
}

func checkOperators(t *testing.T, a, b schema.Type, bits int) {
	xs, ys := exactValues(a, bits), exactValues(b, bits)
	for expression, result := range operations(a, b) {
		var rows, want []string
		for _, x := range xs {
			for _, y := range ys {
				rows, want = append(rows, x.FloatString(a.Scale)+","+y.FloatString(b.Scale)), append(want, result(x, y))
			}
		}
		expect(t, expression, a.String()+";"+b.String(), rows, want)
	}
}

func checkUnary(t *testing.T, expression string, from schema.Type, result func(x *big.Rat) string) {
	t.Helper()
	for _, bits := range widths {
		var rows, want []string
		for _, x := range exactValues(from, bits) {
			rows, want = append(rows, x.FloatString(from.Scale)), append(want, result(x))
		}
		expect(t, expression, from.String(), rows, want)
	}
}

func TestConversionsAgainstBig(t *testing.T) {
	for _, from := range exactTypes {
		for _, to := range exactTypes {
			name, sizes, sized := strings.Cut(to.String(), "(")
			call := name + "(x)"
			if sized {
				call = name + "(x, " + sizes
			}
			checkUnary(t, call, from, func(x *big.Rat) string { return inType(x, to) })
		}
		checkUnary(t, "abs(x)", from, func(x *big.Rat) string { return inType(new(big.Rat).Abs(x), resultType(from, from, from.Scale)) })
		checkUnary(t, "-x", from, func(x *big.Rat) string { return inType(new(big.Rat).Neg(x), resultType(from, from, from.Scale)) })
		checkUnary(t, "float64(x)", from, func(x *big.Rat) string {
			nearest, _ := x.Float64()
			return schema.Format(schema.Of(schema.Float64), schema.Value{Float: nearest})
		})
	}
}

func TestRoundingAgainstBig(t *testing.T) {
	floor := func(v *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(v.Num(), v.Denom())) }
	modes := map[string]func(v *big.Rat) *big.Rat{
		"round(x, %d)": func(v *big.Rat) *big.Rat { return halfAway(v, 0) },
		"trunc(x, %d)": truncated,
		"floor(x, %d)": floor,
		"ceil(x, %d)":  func(v *big.Rat) *big.Rat { return v.Neg(floor(v.Neg(v))) },
		"round(x, %d, 'half_even')": func(v *big.Rat) *big.Rat {
			away := halfAway(v, 0)
			if v.Denom().Cmp(big.NewInt(2)) == 0 && away.Num().Bit(0) == 1 {
				return truncated(v)
			}
			return away
		},
	}
	for _, from := range operandTypes {
		for _, places := range []int{0, 1, 18, 37} {
			unit := new(big.Rat).SetInt(power(10, places))
			for call, round := range modes {
				checkUnary(t, fmt.Sprintf(call, places), from, func(x *big.Rat) string {
					return inType(new(big.Rat).Quo(round(new(big.Rat).Mul(x, unit)), unit), schema.DecimalOf(38, places))
				})
			}
		}
	}
}
