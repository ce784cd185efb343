package expr

import (
	"fmt"
	"math"
	"math/big"

	"github.com/partita-etl/partita/schema"
)

// MinQuotientScale is the fewest decimal places that a division gives.
const MinQuotientScale = 10

func arithmeticFunctions() []*Function {
	operands := []Param{{Name: "a", Takes: Numbers}, {Name: "b", Takes: Numbers}}
	number := Param{Name: "x", Takes: Numbers}
	return []*Function{
		{
			Name: "+", Operator: true, Params: []Param{{Name: "a", Takes: AnyType}, {Name: "b", Takes: AnyType}},
			Doc: "The sum of two numbers, at the larger scale, or two strings joined.", Example: "1.5 + 0.25", Gives: "1.75",
			bind: bindPlus,
		},
		{
			Name: "-", Operator: true, Params: operands,
			Doc: "The difference, at the larger scale. `-x` is `0 - x`.", Example: "1.5 - 2", Gives: "-0.5",
			bind: arithmetic(bindSum(true), func(a, b float64) float64 { return a - b }),
		},
		{
			Name: "*", Operator: true, Params: operands,
			Doc: "The product. Its scale is the sum of the scales.", Example: "1.5 * 0.20", Gives: "0.300",
			bind: arithmetic(bindProduct, func(a, b float64) float64 { return a * b }),
		},
		{
			Name: "/", Operator: true, Params: operands,
			Doc: "The quotient: a decimal with the larger scale, and at least 10, rounded half away from zero.", Example: "2 / 3", Gives: "0.6666666667",
			bind: arithmetic(bindQuotient, func(a, b float64) float64 { return a / b }),
		},
		{
			Name: "%", Operator: true, Params: operands,
			Doc: "The remainder, with the sign of `a`.", Example: "-7 % 3", Gives: "-1",
			bind: arithmetic(bindRemainder, math.Mod),
		},
		{
			Name: "abs", Params: []Param{number},
			Doc: "The magnitude.", Example: "abs(-1.50)", Gives: "1.50",
			bind: bindAbs,
		},
	}
}

func bindPlus(e *Expr) error {
	a, b := e.Args[0].Type, e.Args[1].Type
	common, ok := schema.Common(a, b)
	if !ok || !common.IsNumber() && !common.IsString() {
		if a.IsTemporal() || b.IsTemporal() {
			return fmt.Errorf("+ does not apply to %s and %s; use add_days to move a date", a, b)
		}
		return fmt.Errorf("+ takes two numbers or two strings, not %s and %s; convert one, as in string(x)", a, b)
	}
	for i, arg := range e.Args {
		if arg.Type.Kind == schema.Null {
			e.Args[i] = widened(arg, common)
		}
	}
	if common.IsString() {
		return bindConcat(e)
	}
	return arithmetic(bindSum(false), func(a, b float64) float64 { return a + b })(e)
}

// arithmetic binds an operator that is exact unless an operand is a float.
func arithmetic(bindExact func(*Expr) error, float func(a, b float64) float64) func(*Expr) error {
	return func(e *Expr) error {
		if e.Args[0].Type.IsExact() && e.Args[1].Type.IsExact() {
			return bindExact(e)
		}
		e.Args[0], e.Args[1] = widened(e.Args[0], floatType), widened(e.Args[1], floatType)
		return givesOrFails(floatType, func(c *call) {
			a, b := c.args[0].Floats(), c.args[1].Floats()
			for i := range a {
				problem := schema.Overflow
				if b[i] == 0 {
					problem = schema.DivisionByZero
				}
				c.setFloat(i, float(a[i], b[i]), problem)
			}
		})(e)
	}
}

// setFloat stores a result, or fails with the problem if it is not finite.
func (c *call) setFloat(row int, f float64, problem *schema.Problem) {
	if c.out.Words[row] = int64(math.Float64bits(schema.PlainZero(f))); f-f != 0 {
		c.fail(row, problem)
	}
}

// setExactType types a result that can have so many digits: int64 between integers, and otherwise a decimal.
func (e *Expr) setExactType(wholeDigits, scale int) {
	e.Type = schema.DecimalOf(wholeDigits+scale, scale)
	e.mayFail = wholeDigits+scale > schema.MaxPrecision
	if integers.Includes(e.Args[0].Type) && integers.Includes(e.Args[len(e.Args)-1].Type) {
		e.Type, e.mayFail = intType, !intType.Holds(e.Type)
	}
}

func (e *Expr) shapes() (a, b schema.Type) { return decimalShape(e.Args[0]), decimalShape(e.Args[1]) }

// alignScales brings both operands to the larger scale. If one could overflow there, although
// the result might not, it leaves them as they are, and returns wide made to align them row by row.
func (e *Expr) alignScales(wide wideOperation, huge hugeOperation) (_ wideOperation, aligned bool) {
	a, b := e.shapes()
	scale := max(a.Scale, b.Scale)
	if max(a.WholeDigits(), b.WholeDigits())+scale > schema.MaxPrecision {
		return aligning(schema.Pow10(scale-a.Scale), schema.Pow10(scale-b.Scale), wide, huge), false
	}
	for i, arg := range e.Args {
		if arg.Type.Scale != scale {
			e.Args[i] = widened(arg, schema.DecimalOf(decimalShape(arg).WholeDigits()+scale, scale))
		}
	}
	return wide, true
}

func bindSum(subtract bool) func(*Expr) error {
	return func(e *Expr) error {
		a, b := e.shapes()
		e.setExactType(max(a.WholeDigits(), b.WholeDigits())+1, max(a.Scale, b.Scale))
		narrow, op, huge := addWords, schema.Int128.Add, (*big.Int).Add
		if subtract {
			narrow, op, huge = subtractWords, schema.Int128.Sub, (*big.Int).Sub
		}
		wide, aligned := e.alignScales(func(a, b schema.Int128) (schema.Int128, bool) { return op(a, b), true }, huge)
		if !aligned {
			narrow = scalingWords(e.Type.Scale-a.Scale, e.Type.Scale-b.Scale, subtract)
		}
		e.uses(exactKernel(narrow, wide))
		return nil
	}
}

func bindProduct(e *Expr) error {
	a, b := e.shapes()
	if a.Scale+b.Scale > schema.MaxPrecision {
		return fmt.Errorf("the product would have %d decimal places, and %d is the most; round an operand first", a.Scale+b.Scale, schema.MaxPrecision)
	}
	e.setExactType(a.WholeDigits()+b.WholeDigits(), a.Scale+b.Scale)
	e.uses(exactKernel(multiplyWords, schema.Int128.Mul))
	return nil
}

func bindQuotient(e *Expr) error {
	a, b := e.shapes()
	scale := max(a.Scale, b.Scale, MinQuotientScale)
	digits := a.WholeDigits() + b.Scale + scale
	e.Type, e.mayFail = schema.DecimalOf(digits, scale), digits > schema.MaxPrecision || mayBeZero(e.Args[1])
	shift := scale - a.Scale + b.Scale
	e.uses(divisionKernel(dividingWords(shift), func(a, b schema.Int128) (schema.Int128, bool) { return a.ScaledDiv(shift, b) }))
	return nil
}

func bindRemainder(e *Expr) error {
	a, b := e.shapes()
	e.setExactType(min(a.WholeDigits(), b.WholeDigits()), max(a.Scale, b.Scale))
	e.mayFail = mayBeZero(e.Args[1])
	e.usesAlignedDivision(remainderWords, func(a, b schema.Int128) (schema.Int128, bool) {
		_, rem := a.QuoRem(b)
		return rem, true
	}, (*big.Int).Rem)
	return nil
}

func (e *Expr) usesAlignedDivision(narrow narrowOperation, wide wideOperation, huge hugeOperation) {
	wide, aligned := e.alignScales(wide, huge)
	if !aligned {
		narrow = nil
	}
	e.uses(divisionKernel(narrow, wide))
}

func mayBeZero(e *Expr) bool { return e.Form != Literal || e.Value.Int.IsZero() }

func bindAbs(e *Expr) error {
	t := e.Args[0].Type
	if t.IsFloat() {
		return gives(t, floatKernel(math.Abs))(e)
	}
	e.setExactType(t.WholeDigits(), t.Scale)
	e.uses(func(c *call) {
		c.eachExact(func(row int) (schema.Int128, *schema.Problem) { return c.args[0].Int128(row).Abs(), nil })
	})
	return nil
}

func floatKernel(f func(float64) float64) kernel {
	return func(c *call) {
		for i, x := range c.args[0].Floats() {
			c.setFloat(i, f(x), schema.Overflow)
		}
	}
}
