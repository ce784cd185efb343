// Package aggregate holds the functions that fold a group's rows into one value.
// None depends on how workers share the rows.
package aggregate

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Function is one entry of the catalogue.
type Function struct {
	Name, Signature, Doc string
	Example, Gives       string // a call on the reference's sample values, and the text of its value
	Takes                expr.TypeClass
	Optional             bool      // it can be called with no argument
	NeverNull            bool      // even for a group with no values
	MayBeNull            bool      // even for a group with values
	Ordered              bool      // its accumulator is Positional
	Difference           [2]string // if set, it has no accumulator, and is one of these functions less the other
	Result               func(arg schema.Type) schema.Type
	New                  func(arg, result schema.Type) Accumulator
}

// Accumulator holds one function's state for each group.
type Accumulator interface {
	// Resize sets the number of groups; new ones are empty.
	Resize(groups int)
	// Add folds row i of values into group groups[i]. values is nil for a call with no argument.
	Add(groups []int32, values *vector.Vector)
	// Merge folds group from[i] of another accumulator of the same function into group into[i].
	Merge(into []int32, other Accumulator, from []int32)
	// Result makes dst the values of some groups, and reports whether all fit their type.
	Result(dst *vector.Vector, low, high int) bool
	// Size returns the bytes held.
	Size() int
}

// Functions is the catalogue.
var Functions = []*Function{
	{
		Name: "count", Signature: "count([x: any])", Takes: expr.AnyType, Optional: true, NeverNull: true,
		Doc:     "The number of rows or, with an argument, of values that are not null.",
		Example: "count(x)", Gives: "3",
		Result: func(schema.Type) schema.Type { return schema.Of(schema.Int64) },
		New:    func(_, _ schema.Type) Accumulator { return &Counter{} },
	},
	{
		Name: "sum", Signature: "sum(x: number)", Takes: expr.Numbers,
		Doc:     "The total: an int64 for integers, a decimal of 38 digits for decimals, a float64 for floats.",
		Example: "sum(x)", Gives: "7.00",
		Result: sumType,
		New:    func(arg, result schema.Type) Accumulator { return newSum(arg, result, false) },
	},
	{
		Name: "avg", Signature: "avg(x: number)", Takes: expr.Numbers,
		Doc:     "The mean: a decimal with a scale of at least 10, rounded half away from zero, or a float64 for floats.",
		Example: "avg(x)", Gives: "2.3333333333",
		Result: meanType,
		New:    func(arg, result schema.Type) Accumulator { return newSum(arg, result, true) },
	},
	{
		Name: "min", Signature: "min(x: any)", Takes: expr.AnyType, Doc: "The least value.",
		Example: "min(x)", Gives: "1.50",
		Result: schema.Type.Required,
		New:    func(arg, _ schema.Type) Accumulator { return newExtreme(arg, -1) },
	},
	{
		Name: "max", Signature: "max(x: any)", Takes: expr.AnyType, Doc: "The greatest value.",
		Example: "max(x)", Gives: "4.00",
		Result: schema.Type.Required,
		New:    func(arg, _ schema.Type) Accumulator { return newExtreme(arg, 1) },
	},
	{
		Name: "range", Signature: "range(x: number)", Takes: expr.Numbers, Doc: "The greatest value less the least.",
		Example: "range(x)", Gives: "2.50", Difference: [2]string{"max", "min"},
	},
	{
		Name: "count_distinct", Signature: "count_distinct(x: any)", Takes: expr.AnyType, NeverNull: true, Doc: "The number of different values.",
		Example: "count_distinct(x)", Gives: "2",
		Result: func(schema.Type) schema.Type { return schema.Of(schema.Int64) },
		New:    func(arg, _ schema.Type) Accumulator { return newDistinctCounter(arg) },
	},
	pickFunction("first", -1),
	pickFunction("last", 1),
	spreadFunction("variance", "The sample variance, which divides by n - 1; null for one value.", "2.0833333333333335", spread{}),
	spreadFunction("stddev", "The square root of `variance`.", "1.4433756729740643", spread{root: true}),
	spreadFunction("variance_pop", "The population variance, which divides by n.", "1.3888888888888888", spread{population: true}),
	spreadFunction("stddev_pop", "The square root of `variance_pop`.", "1.1785113019775793", spread{root: true, population: true}),
}

func pickFunction(name string, sign int64) *Function {
	return &Function{
		Name: name, Signature: name + "(x: any)", Takes: expr.AnyType, Ordered: true,
		Doc: "The value in the group's " + name + " row, even if that is null.", Example: name + "(x)", Gives: "1.50",
		Result: schema.Type.Required,
		New:    func(_, _ schema.Type) Accumulator { return &picker{sign: sign} },
	}
}

func spreadFunction(name, doc, gives string, kind spread) *Function {
	return &Function{
		Name: name, Signature: name + "(x: number)", Takes: expr.Numbers, MayBeNull: !kind.population,
		Doc: doc + " It is a float64, rounded once.", Example: name + "(x)", Gives: gives,
		Result: func(schema.Type) schema.Type { return schema.Of(schema.Float64) },
		New: func(arg, _ schema.Type) Accumulator {
			return &spread{arg: arg, root: kind.root, population: kind.population}
		},
	}
}

// Lookup returns the function of a name, or nil.
func Lookup(name string) *Function {
	for _, f := range Functions {
		if f.Name == name {
			return f
		}
	}
	return nil
}

func sumType(arg schema.Type) schema.Type {
	switch {
	case arg.IsFloat():
		return schema.Of(schema.Float64)
	case arg.IsInteger() && arg.Kind != schema.Uint64:
		return schema.Of(schema.Int64)
	}
	return schema.DecimalOf(schema.MaxPrecision, arg.Scale)
}

func meanType(arg schema.Type) schema.Type {
	if arg.IsFloat() {
		return schema.Of(schema.Float64)
	}
	scale := max(arg.Scale, expr.MinQuotientScale)
	return schema.DecimalOf(arg.WholeDigits()+scale, scale)
}

// resized returns states with n elements, any new ones zero.
func resized[T any](states []T, n int) []T {
	had := min(len(states), n)
	states = vector.Extend(states[:had], n-had)
	clear(states[had:])
	return states
}
