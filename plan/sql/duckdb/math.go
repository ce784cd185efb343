package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema/lazy"
)

// A bound is how far two math libraries may differ, given x, p and the result r.
const (
	fewBits = "1e-14 * abs(r) + 1e-322"
	// Near a zero of the function, the error is a share of the argument and not of the result.
	nearZeros = "1e-14 * abs(r) + 1e-15"
	// A whole power is taken by squaring, so its error grows with the exponent.
	bySquaring = "(1e-13 + 3e-16 * abs(p)) * abs(r) + 1e-322"
)

var mathRules = rules{
	"pi":      sql.Plain("pi()"),
	"sqrt":    mathRule("sqrt(x)", ""),
	"degrees": mathRule("degrees(x)", ""),
	"radians": mathRule("radians(x)", ""),
	"**":      mathRule("pow(x, p)", bySquaring),
	"power":   mathRule("pow(x, p)", bySquaring),
	// In three steps, since a power of two may be out of range where the product is not.
	"ldexp": mathRule("CASE WHEN p <> trunc(p) THEN 'NaN' WHEN x = 0 THEN x ELSE x * pow(2, trunc(p / 3)) * pow(2, trunc(p / 3)) * pow(2, p - 2 * trunc(p / 3)) END", fewBits),
	"cbrt":  mathRule("cbrt(x)", fewBits),
	"exp":   mathRule("exp(x)", fewBits),
	"ln":    mathRule("ln(x)", fewBits),
	"log10": mathRule("log10(x)", fewBits),
	"log2":  mathRule("log2(x)", nearZeros),
	"sin":   mathRule("sin(x)", nearZeros),
	"cos":   mathRule("cos(x)", nearZeros),
	"tan":   mathRule("tan(x)", "1e-15 * r * r + "+nearZeros),
	"asin":  mathRule("asin(x)", fewBits),
	"acos":  mathRule("acos(x)", fewBits),
	"atan":  mathRule("atan(x)", fewBits),
	"atan2": mathRule("atan2(x, p)", fewBits),
	"sinh":  mathRule("sinh(x)", fewBits),
	"cosh":  mathRule("cosh(x)", fewBits),
	"tanh":  mathRule("tanh(x)", fewBits),
}

// mathRule takes a value from DuckDB. Where libraries differ, it takes the last bits from Go's, so long as that is within a bound.
func mathRule(formula, bound string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		x, p := c.Let(asDouble(c, c.Args[0])), c.Let(asDouble(c, c.Args[len(c.Args)-1]))
		names := map[string]string{"x": x, "p": p}
		r := c.Let(withNames(formula, names))
		out := sql.Outcome{Value: r, Fault: sql.Rejects(fmt.Sprintf("isnan(%s) OR isinf(%[1]s) AND %s = 0", r, x), sql.NoResult, "isinf("+r+")", sql.OutOfRange)}
		if names["r"] = r; bound != "" {
			out.Value = within(withNames(bound, names), r, c.Let(fmt.Sprintf("partita_math(%s, %s, %s)", quoted(c.Name), x, p)))
		}
		out.Value += " + 0"
		return out
	}
}

var singleLetter = lazy.Regexp(`\b[xpr]\b`)

func withNames(formula string, names map[string]string) string {
	return singleLetter().ReplaceAllStringFunc(formula, func(letter string) string { return names[letter] })
}

// within returns a helper's value if it is near DuckDB's own, and otherwise DuckDB's, so that the link differs.
func within(bound, own, helped string) string {
	return fmt.Sprintf("CASE WHEN abs(%s - %s) <= %s THEN %[2]s ELSE %[1]s END", own, helped, bound)
}
