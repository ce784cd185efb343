package expr

import (
	"cmp"
	"math"
	"math/big"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func numberFunctions() []*Function {
	x := []Param{param("x", Numbers)}
	return []*Function{
		{
			Name: "div", Params: []Param{param("a", Numbers), param("b", Numbers)},
			Doc: "The whole part of the quotient; `a % b` is what it leaves.", Example: "div(-7, 2)", Gives: "-3",
			bind: arithmetic(bindWholeQuotient, func(a, b float64) float64 { return math.Round((a - math.Mod(a, b)) / b) }),
		},
		{
			Name: "fraction", Params: x,
			Doc: "The part after the point, with the sign of `x`.", Example: "fraction(-243.7675)", Gives: "-0.7675",
			expand: func(args []*Expr) (*Expr, error) {
				return Lookup("%").Call("", args[0], LiteralOf(intType, schema.IntValue(1)))
			},
		},
		{
			Name: "sign", Params: x,
			Doc: "-1, 0 or 1.", Example: "sign(-0.01)", Gives: "-1",
			bind: func(e *Expr) error {
				if e.Args[0].Type.IsFloat() {
					return gives(int32Type, mapWords(func(w int64) int64 { return int64(cmp.Compare(w, 0)) }))(e) // no float is -0
				}
				return gives(int32Type, eachWord(func(r row) int64 { return int64(r.args[0].Int128(r.index).Cmp(schema.Int128{})) }))(e)
			},
		},
		extreme("least", "The smallest of numbers, strings, dates or times.", "least(3, 1.5, 2)", "1.5", outcomes{1, 0, 0}),
		extreme("greatest", "The largest of numbers, strings, dates or times.", "greatest('a', 'c', 'b')", "c", outcomes{0, 0, 1}),
	}
}

func bindWholeQuotient(e *Expr) error {
	a, b := e.shapes()
	e.setExactType(a.WholeDigits()+b.Scale, 0)
	divisor := e.Args[1]
	e.mayFail = mayBeZero(divisor) || e.mayFail && (divisor.Type.Scale > 0 || divisor.Value.Int == schema.Int128From(-1))
	e.usesAlignedDivision(quotientWords, func(a, b schema.Int128) (schema.Int128, bool) {
		quo, _ := a.QuoRem(b)
		return quo, true
	}, (*big.Int).Quo)
	return nil
}

// extreme is a function that keeps, of its arguments in turn, each that beats the best so far.
func extreme(name, doc, example, result string, beats outcomes) *Function {
	pick := func(c *call) {
		c.choice = vector.Resize(c.choice, c.out.Len())
		compare(c.choice, c.args[1], c.args[0], beats)
		c.out.Blend(c.choice, c.args[1], c.args[0])
		c.out.AddNulls(c.args[0])
		c.out.AddNulls(c.args[1])
	}
	return &Function{
		Name: name, Params: []Param{param("a", AnyType), param("b", AnyType).repeated()}, Doc: doc, Example: example, Gives: result,
		bind: func(e *Expr) (err error) {
			last := len(e.Args) - 1
			best := e.Args[0]
			if last > 1 {
				if best, err = e.Function.Call(e.Text, e.Args[:last]...); err != nil {
					return err
				}
				best.implied = true
				best, _ = Fold(best)
			}
			a, b, t, err := unify(best, e.Args[last])
			if err != nil {
				return &ArgumentError{last, err.Error()}
			}
			e.Args = []*Expr{a, b}
			return gives(t, pick)(e)
		},
	}
}
