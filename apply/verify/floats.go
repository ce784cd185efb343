package verify

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// floatHelpers give the last bits of a float. The SQL takes them only where DuckDB's own value is near.
var floatHelpers = []helper{
	// It takes a function's name and two arguments, of which most use the first alone.
	{"partita_math", []duckdb.Type{duckdb.TYPE_VARCHAR, duckdb.TYPE_DOUBLE, duckdb.TYPE_DOUBLE}, duckdb.TYPE_DOUBLE, func(args []driver.Value) (any, error) {
		return libraryValue(args[0].(string), args[1].(float64), args[2].(float64)), nil
	}},
	// It gives the fewest digits of a float of so many bits, with an exponent.
	{"partita_shortest", []duckdb.Type{duckdb.TYPE_DOUBLE, duckdb.TYPE_INTEGER}, duckdb.TYPE_VARCHAR, func(args []driver.Value) (any, error) {
		return strconv.FormatFloat(args[0].(float64), 'e', -1, int(args[1].(int32))), nil
	}},
	// It takes an aggregate's name, the values with spaces between, and whether they are floats.
	{"partita_fold", []duckdb.Type{duckdb.TYPE_VARCHAR, duckdb.TYPE_VARCHAR, duckdb.TYPE_BOOLEAN}, duckdb.TYPE_DOUBLE, func(args []driver.Value) (any, error) {
		return exactFold(args[0].(string), args[1].(string), args[2].(bool))
	}},
}

var libraryFunctions = map[string]func(float64) float64{
	"cbrt": math.Cbrt, "exp": math.Exp, "ln": math.Log, "log2": math.Log2,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
}

// libraryValue takes the steps that the engine does where package math alone is not accurate enough.
func libraryValue(name string, x, p float64) float64 {
	switch name {
	case "**", "power":
		if x != 0 && math.Abs(x) < 0x1p-1022 {
			return math.Pow(x*0x1p54, p) * math.Pow(0x1p-54, p)
		}
		return math.Pow(x, p)
	case "ln":
		if x < 0x1p-1022 {
			return math.Log(x*0x1p54) - 54*math.Ln2
		}
	case "atan2":
		return math.Copysign(math.Atan2(x, p), x)
	case "ldexp":
		return math.Ldexp(x, int(max(min(p, math.MaxInt16), math.MinInt16)))
	case "asin":
		return math.Atan2(x, math.Sqrt((1-x)*(1+x)))
	case "acos":
		return math.Atan2(math.Sqrt((1-x)*(1+x)), x)
	case "exp":
		if x > 709 {
			return math.Exp(x-1) * math.E
		}
	case "sinh", "cosh":
		if math.Abs(x) > 709 {
			return libraryFunctions[name](x-math.Copysign(2, x)) * (math.E * math.E)
		}
	case "log10":
		log := libraryValue("ln", x, p) * (1 / math.Ln10)
		if whole := math.Round(log); math.Abs(whole-log) < 1e-9 && math.Pow10(int(whole)) == x {
			return whole
		}
		return log
	}
	return libraryFunctions[name](x)
}

// exactFold works in fractions, and rounds once.
func exactFold(name, values string, areFloats bool) (driver.Value, error) {
	var count int64
	var x, sum, squares big.Rat
	for text := range strings.FieldsSeq(values) {
		if areFloats {
			f, err := strconv.ParseFloat(text, 64)
			if err != nil {
				return nil, err
			}
			x.SetFloat64(f)
		} else if err := x.UnmarshalText([]byte(text)); err != nil {
			return nil, err
		}
		count++
		if sum.Add(&sum, &x); name != "sum" && name != "avg" {
			squares.Add(&squares, x.Mul(&x, &x))
		}
	}
	result := new(big.Rat).Quo(&sum, big.NewRat(count, 1))
	switch name {
	case "sum":
		result = &sum
	case "variance", "stddev":
		count--
		fallthrough
	case "variance_pop", "stddev_pop":
		if count == 0 {
			return sql.NullFloat64{}.Value()
		}
		result.Quo(result.Sub(&squares, result.Mul(result, &sum)), big.NewRat(count, 1))
	}
	if strings.HasPrefix(name, "stddev") {
		square := new(big.Float).SetPrec(uint(result.Num().BitLen() + result.Denom().BitLen() + 256)).SetRat(result)
		result, _ = square.Sqrt(square).Rat(nil)
	}
	f, _ := result.Float64()
	return f, nil
}
