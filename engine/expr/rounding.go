package expr

import (
	"bytes"
	"math"
	"slices"
	"strconv"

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
			Doc: "Rounds half away from zero, to 0 places unless told. A decimal gets that scale, and a float counts as its shortest digits. " +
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

// roundFloat rounds the digits that x is written with, so that 1.005 is a half although its bits fall short of one.
func (m roundingMode) roundFloat(x float64, places int) float64 {
	size, unit := math.Abs(x), math.Pow10(places)
	if size == math.Trunc(size) {
		return x
	}
	if places > 22 || !(size*unit < 1e14) {
		var buffer [64]byte
		rounded, _ := strconv.ParseFloat(borrowed(m.appendRounded(buffer[:0], x, places)), 64)
		return rounded
	}
	// The steps and their halves have 15 digits at most, so x compares with their floats as its digits do with theirs.
	steps := math.Round(size * unit)
	switch nearest := steps / unit; {
	case nearest == size:
		return x
	case nearest > size:
		steps--
	}
	half := (steps + 0.5) / unit
	if m == down && x < 0 || m == up && x > 0 || m == halfAway && size >= half || m == halfEven && (size > half || size == half && int64(steps)&1 == 1) {
		steps++
	}
	return math.Copysign(steps/unit, x)
}

// appendRounded writes a float's shortest digits, rounded or padded to so many places.
func (m roundingMode) appendRounded(dst []byte, x float64, places int) []byte {
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(x), 'e', -1, 64), []byte("e"))
	mantissa = slices.DeleteFunc(mantissa, func(c byte) bool { return c == '.' })
	units, _ := strconv.ParseUint(borrowed(mantissa), 10, 64)
	power, _ := strconv.Atoi(borrowed(exponent))
	zeros := power + 1 - len(mantissa) + places
	if zeros < 0 {
		unit := schema.Pow10(min(-zeros, 18)) // no float has 18 digits
		units, zeros = (units+m.bias(unit, x < 0).Lo+units/unit.Lo&uint64(vector.Bit(m == halfEven)))/unit.Lo, 0
	}
	if x < 0 && units > 0 {
		dst = append(dst, '-')
	}
	digits := strconv.AppendUint(buffer[:0], units, 10)
	for range places + 1 - len(digits) - zeros {
		dst = append(dst, '0')
	}
	dst = append(dst, digits...)
	for range zeros {
		dst = append(dst, '0')
	}
	if places == 0 {
		return dst
	}
	return slices.Insert(dst, len(dst)-places, '.')
}
