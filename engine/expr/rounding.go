package expr

import (
	"math"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// roundingMode says where a value between two steps goes.
type roundingMode int

const (
	halfAway roundingMode = iota
	halfEven
	towardZero
	down
	up
)

var roundingModes = []string{halfAway: "round_inf", halfEven: "half_even", towardZero: "trunc_zero", down: "floor", up: "ceil"}

func roundingFunctions() []*Function {
	params := []Param{param("x", Numbers), param("places", integers).optional().constant(), param("mode", texts).optional().constant()}
	return []*Function{
		{
			Name: "round", Params: params,
			Doc: "Rounds half away from zero, to 0 places unless told. A decimal gets that scale. " +
				"The modes are `round_inf` (this one), `half_even`, `trunc_zero`, `floor` and `ceil`.",
			Example: "round(-2.345, 2)", Gives: "-2.35", bind: bindRounding(halfAway),
		},
		{Name: "trunc", Params: params[:2], Doc: "As `round`, toward zero.", Example: "trunc(-2.349, 2)", Gives: "-2.34", bind: bindRounding(towardZero)},
		{Name: "floor", Params: params[:2], Doc: "As `round`, downward.", Example: "floor(-2.1)", Gives: "-3", bind: bindRounding(down)},
		{Name: "ceil", Params: params[:2], Doc: "As `round`, upward.", Example: "ceil(2.5345, 2)", Gives: "2.54", bind: bindRounding(up)},
	}
}

func bindRounding(usual roundingMode) func(*Expr) error {
	return func(e *Expr) (err error) {
		places, mode := 0, int(usual)
		if len(e.Args) > 1 {
			places, err = e.constantArg(1, 0, schema.MaxPrecision)
		}
		if len(e.Args) > 2 && err == nil {
			mode, err = e.choiceArg(2, roundingModes...)
		}
		if err != nil {
			return err
		}
		e.Args = e.Args[:1]
		switch t, mode := e.Args[0].Type, roundingMode(mode); {
		case t.IsFloat():
			return gives(floatType, floatKernel(func(x float64) float64 { return mode.roundFloat(x, places) }))(e)
		case t.IsInteger() && places == 0:
			e.Type = t
		case places >= t.Scale:
			e.Type = schema.DecimalOf(t.WholeDigits()+places, places)
			e.Args[0] = widened(e.Args[0], e.Type)
		default:
			e.Type = schema.DecimalOf(t.WholeDigits()+1+places, places)
			e.uses(roundKernel(schema.Pow10(t.Scale-places), mode))
		}
		return nil
	}
}

// bias returns what to add to a magnitude so that dividing by unit rounds it. For halfEven, an odd quotient adds one more.
func (m roundingMode) bias(unit schema.Int128, negative bool) schema.Int128 {
	half, _ := unit.QuoRem(schema.Int128From(2))
	switch one := schema.Int128From(1); {
	case m == halfAway:
		return half
	case m == halfEven:
		return half.Sub(one)
	case m == down && negative || m == up && !negative:
		return unit.Sub(one)
	}
	return schema.Int128{}
}

func roundKernel(unit schema.Int128, mode roundingMode) kernel {
	biases := [2]schema.Int128{mode.bias(unit, false), mode.bias(unit, true)}
	odd := uint64(vector.Bit(mode == halfEven))
	return func(c *call) {
		x := c.args[0]
		if x.IsWide() || !unit.IsInt64() || mode == halfEven {
			c.eachExact(func(row int) (schema.Int128, *schema.Problem) {
				v := x.Int128(row)
				quo, rem := v.Abs().QuoRem(unit)
				if rem.Add(schema.Int128{Lo: quo.Lo & odd}).Cmp(unit.Sub(biases[v.Hi>>63&1])) >= 0 {
					quo = quo.Add(schema.Int128From(1))
				}
				return quo.NegIf(v.Hi < 0), nil
			})
			return
		}
		out := c.out.Words[:len(x.Words)]
		for i, w := range x.Words {
			sign := w >> 63
			out[i] = int64((uint64(w^sign-sign)+biases[sign&1].Lo)/unit.Lo) ^ sign - sign
		}
	}
}

func (m roundingMode) roundFloat(x float64, places int) float64 {
	unit := math.Pow10(places)
	if math.Abs(x*unit) >= 1<<53 { // it has no digits left to lose
		return x
	}
	// Stepping from the nearest keeps 0.29 at two places, although 0.29 * 100 falls short of 29.
	nearest := math.Round(x * unit)
	switch {
	case m == halfEven:
		nearest = math.RoundToEven(x * unit)
	case nearest/unit > x && (m == down || m == towardZero && x > 0):
		nearest--
	case nearest/unit < x && (m == up || m == towardZero && x < 0):
		nearest++
	}
	return nearest / unit
}
