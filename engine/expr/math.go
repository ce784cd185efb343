package expr

import (
	"math"

	"github.com/partita-etl/partita/schema"
)

func mathFunctions() []*Function {
	// A total function has a finite value everywhere.
	const total, partial = true, false
	unary := func(name, doc, argument, result string, isTotal bool, f func(float64) float64) *Function {
		return &Function{
			Name: name, Params: []Param{param("x", Numbers)}, Doc: doc, Example: name + "(" + argument + ")", Gives: result,
			bind: bindMath(isTotal, func(x, _ float64) float64 { return f(x) }),
		}
	}
	binary := func(name, a, b, doc, example, result string, isTotal bool, f func(a, b float64) float64) *Function {
		return &Function{
			Name: name, Operator: name == "**", Params: []Param{param(a, Numbers), param(b, Numbers)}, Doc: doc, Example: example, Gives: result,
			bind: bindMath(isTotal, f),
		}
	}
	return []*Function{
		binary("**", "x", "p", "`x` to the power `p`. Like all of this family, it takes any number and gives a float64, and rejects the row if that is not finite.",
			"2 ** 10", "1024.0", partial, pow),
		binary("power", "x", "p", "The same as `x ** p`.", "power(4, 0.5)", "2.0", partial, pow),
		binary("ldexp", "x", "p", "`x` times 2 to the whole power `p`.", "ldexp(3, 4)", "48.0", partial, ldexp),
		unary("sqrt", "The square root.", "2.25", "1.5", partial, math.Sqrt),
		unary("cbrt", "The cube root.", "-27", "-3.0", total, math.Cbrt),
		unary("exp", "e to the power `x`.", "0", "1.0", partial, exp),
		unary("ln", "The natural logarithm.", "1", "0.0", partial, ln),
		unary("log10", "The logarithm to base 10.", "1000", "3.0", partial, log10),
		unary("log2", "The logarithm to base 2.", "1024", "10.0", partial, math.Log2),
		unary("sin", "The sine of an angle in radians.", "0", "0.0", total, math.Sin),
		unary("cos", "The cosine.", "0", "1.0", total, math.Cos),
		unary("tan", "The tangent.", "0", "0.0", total, math.Tan),
		unary("asin", "The arc sine.", "1", "1.5707963267948966", partial, asin),
		unary("acos", "The arc cosine.", "1", "0.0", partial, acos),
		unary("atan", "The arc tangent.", "1", "0.7853981633974483", total, math.Atan),
		binary("atan2", "y", "x", "The angle of the point (x, y).", "atan2(0, -1)", "3.141592653589793", total, atan2),
		unary("sinh", "The hyperbolic sine.", "0", "0.0", partial, hyperbolic(math.Sinh)),
		unary("cosh", "The hyperbolic cosine.", "0", "1.0", partial, hyperbolic(math.Cosh)),
		unary("tanh", "The hyperbolic tangent.", "0", "0.0", total, math.Tanh),
		unary("degrees", "An angle in radians, in degrees.", "pi()", "180.0", partial, func(x float64) float64 { return x * (180 / math.Pi) }),
		unary("radians", "An angle in degrees, in radians.", "180", "3.141592653589793", total, func(x float64) float64 { return x * (math.Pi / 180) }),
		{
			Name: "pi", Doc: "The number π.", Example: "pi()", Gives: "3.141592653589793",
			expand: func([]*Expr) (*Expr, error) { return LiteralOf(floatType, schema.Value{Float: math.Pi}), nil },
		},
	}
}

func bindMath(total bool, f func(a, b float64) float64) func(*Expr) error {
	return func(e *Expr) error {
		for i, arg := range e.Args {
			e.Args[i] = widened(arg, floatType)
		}
		e.mayFail = !total
		return gives(floatType, func(c *call) {
			a, b := c.args[0].Floats(), c.args[len(c.args)-1].Floats()
			for i := range a {
				result, problem := f(a[i], b[i]), schema.Overflow
				if math.IsNaN(result) || a[i] == 0 {
					problem = schema.Undefined
				}
				c.setFloat(i, result, problem)
			}
		})(e)
	}
}

// Package math gives up on e to a power past this, a little before a float64 does.
const largestExponent = 709

func exp(x float64) float64 {
	if x > largestExponent {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func hyperbolic(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 {
		if math.Abs(x) > largestExponent {
			return f(x-math.Copysign(2, x)) * (math.E * math.E)
		}
		return f(x)
	}
}

// On amd64, math.Log and so math.Pow are wrong below this.
const smallestNormal = 0x1p-1022

func ln(x float64) float64 {
	if x < smallestNormal {
		return math.Log(x*0x1p54) - 54*math.Ln2
	}
	return math.Log(x)
}

func pow(x, p float64) float64 {
	if x != 0 && math.Abs(x) < smallestNormal {
		return math.Pow(x*0x1p54, p) * math.Pow(0x1p-54, p)
	}
	return math.Pow(x, p)
}

// Near 1, math.Asin and math.Acos lose half of their digits.
func asin(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }

func acos(x float64) float64 { return math.Atan2(math.Sqrt((1-x)*(1+x)), x) }

// Where y / x underflows, math.Atan2 loses the sign of y.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }

// log10 is exact at the powers of ten, where math.Log10 can fall short, so that floor(log10(x)) counts digits.
func log10(x float64) float64 {
	log := ln(x) * (1 / math.Ln10)
	if whole := math.Round(log); math.Abs(whole-log) < 1e-9 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func ldexp(x, p float64) float64 {
	const beyondAnyFloat = 1 << 12
	if p != math.Trunc(p) {
		return math.NaN()
	}
	return math.Ldexp(x, int(max(min(p, beyondAnyFloat), -beyondAnyFloat)))
}
