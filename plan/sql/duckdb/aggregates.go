package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var aggregateRules = rules{
	"count": func(c *sql.Call) sql.Outcome {
		if len(c.Args) == 0 {
			return folded("count(*)")(c)
		}
		return folded("count(@1)")(c)
	},
	"count_distinct": folded("count(DISTINCT @1)"),
	"min":            folded("min(@1)"),
	"max":            folded("max(@1)"),
	"first":          func(c *sql.Call) sql.Outcome { return folded("arg_min_null(@1, " + c.Order + ")")(c) },
	"last":           func(c *sql.Call) sql.Outcome { return folded("arg_max_null(@1, " + c.Order + ")")(c) },
	"sum":            totalling(exactTotal, "sum"),
	"avg":            totalling(exactMean, "avg"),
	"variance":       floatFold("var_samp", 2),
	"variance_pop":   floatFold("var_pop", 2),
	"stddev":         floatFold("stddev_samp", 1),
	"stddev_pop":     floatFold("stddev_pop", 1),
}

// Aggregate implements sql.Dialect.
func (Dialect) Aggregate(name string) sql.Rule { return aggregateRules[name] }

func folded(template string) sql.Rule {
	return func(c *sql.Call) sql.Outcome { return sql.Outcome{Value: c.Total(c.Fill(template))} }
}

func totalling(exact func(c *sql.Call, x sql.Operand, total string) string, float string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		x := c.Args[0]
		if x.Type.IsFloat() {
			return floatFold(float, 1)(c)
		}
		total := unitsText(x.SQL)
		if isNarrow(x) {
			total = c.Total(c.Fill("sum(@1)"))
		} else {
			total = c.Total("sum(CAST(" + total + " AS BIGNUM))")
		}
		value := c.Let(exact(c, x, total))
		return sql.Outcome{Value: value, Fault: sql.Rejects(value+" IS NULL AND "+total+" IS NOT NULL", sql.OutOfRange)}
	}
}

// countDigits bounds the rows of a group.
const countDigits = 12

// isNarrow reports whether DuckDB can total an operand itself. Any other is totalled in units, as a BIGNUM.
func isNarrow(x sql.Operand) bool {
	return x.Type.WholeDigits()+x.Type.Scale+countDigits <= schema.MaxPrecision
}

func exactTotal(c *sql.Call, x sql.Operand, total string) string {
	if isNarrow(x) {
		return tryCast(c, total, c.Type)
	}
	return ofUnits(c, asText(total))
}

func exactMean(c *sql.Call, x sql.Operand, total string) string {
	count := c.Let("CAST(nullif(" + c.Total(c.Fill("count(@1)")) + ", 0) AS UHUGEINT)")
	negative, shift := "starts_with("+asText(total)+", '-')", c.Type.Scale-x.Type.Scale
	if isNarrow(x) {
		division := dividedUnits(c, c.Let(magnitude(sql.Operand{SQL: total})), x.Type.WholeDigits()+x.Type.Scale+countDigits, shift, count)
		return ofMagnitude(c, negative, roundedUnits(division, count))
	}
	// The total may pass 128 bits, so its last digits are brought down in a second step.
	const low = 16
	digits := "'" + strings.Repeat("0", low+1) + "' || ltrim(" + asText(total) + ", '-')"
	high := c.Let(fmt.Sprintf("CAST(left(%s, -%d) AS UHUGEINT)", digits, low))
	rest := c.Let(fmt.Sprintf("%s %% %s * %s + CAST(right(%s, %d) AS UHUGEINT)", high, count, tenTo(low), digits, low))
	return ofMagnitude(c, negative, fmt.Sprintf("CAST(%s || '%s' AS BIGNUM) + CAST(%s AS BIGNUM)", asText(high+" // "+count), strings.Repeat("0", low+shift),
		asText(roundedUnits(dividedUnits(c, rest, countDigits+low, shift, count), count))))
}

// floatFold takes a value from one of DuckDB's aggregates, which round at each row, and its last bits from exact arithmetic.
// The error is a share of the values' sizes, or of their squares. Where a square could overflow DuckDB has no value, and the exact one stands.
func floatFold(aggregate string, power int) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		const largest = "1e140"
		x, text := asDouble(c, c.Args[0]), asText(c.Args[0].SQL)
		if c.Args[0].Type.IsFloat() {
			text = doubleText(x)
		}
		own := c.Total(fmt.Sprintf("%s(CASE WHEN abs(%s) < %s THEN %[2]s END)", aggregate, x, largest))
		exact := c.Let(fmt.Sprintf("partita_fold(%s, %s, %t)", quoted(c.Name), c.Total("string_agg("+text+", ' ')"), c.Args[0].Type.IsFloat()))
		size := c.Total("sum(abs(" + x + "))")
		bound := fmt.Sprintf("1e-15 * %s * pow(%s + 1e-140, %d)", c.Total(c.Fill("count(@1)")), size, power)
		return sql.Outcome{
			Value: fmt.Sprintf("CASE WHEN %s >= %s THEN %s ELSE %s END + 0", size, largest, exact, within(bound, own, exact)),
			Fault: sql.Rejects("isinf("+exact+")", sql.OutOfRange),
		}
	}
}
