package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var roundingRules = rules{
	"round": rounding("round_inf"), "trunc": rounding("trunc_zero"), "floor": rounding("floor"), "ceil": rounding("ceil"),
	"sign": sql.Plain("sign(@1)"),
	"abs": func(c *sql.Call) sql.Outcome {
		if x := c.Args[0]; x.Type.IsInteger() {
			return fitted(c, c.Fill("abs(CAST(@1 AS HUGEINT))"), schema.DecimalOf(x.Type.WholeDigits(), 0))
		}
		return sql.Outcome{Value: c.Fill("abs(@1)")}
	},
	"fraction": func(c *sql.Call) sql.Outcome {
		return sql.Outcome{Value: c.Fill("@1 - trunc(@1)")}
	},
}

// cutOff is what rounding takes from a magnitude.
type cutOff struct {
	rest, half string // what is cut off, and half of the last place that is kept
	odd        string // whether that place is odd
	x          string // the value, for its sign
}

// grows tests whether a mode puts one more in the last place.
func (k cutOff) grows(mode string) string {
	switch mode {
	case "round_inf":
		return k.rest + " >= " + k.half
	case "half_even":
		return fmt.Sprintf("(%s > %s OR %[1]s = %[2]s AND %s)", k.rest, k.half, k.odd)
	case "floor":
		return fmt.Sprintf("sign(%s) * sign(%s) < 0", k.rest, k.x)
	case "ceil":
		return fmt.Sprintf("sign(%s) * sign(%s) > 0", k.rest, k.x)
	}
	return "FALSE"
}

func rounding(usual string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		x, places, mode := c.Args[0], sql.KnownInt(c, 1), strings.ToLower(sql.KnownText(c, 2, usual))
		switch {
		case x.Type.IsFloat():
			return sql.Outcome{Value: fmt.Sprintf("CAST(%s || 'e-%d' AS DOUBLE) * sign(%s) + 0", floatUnits(c, x, places, mode), places, x)}
		case places >= x.Type.Scale:
			return fitted(c, x.SQL, x.Type)
		}
		kept := c.Let(fmt.Sprintf("trunc(%s, %d)", x, places))
		grows := cutOff{
			rest: fmt.Sprintf("abs(%s - %s)", x, kept), half: c.Literal(schema.DecimalOf(places+1, places+1), schema.IntValue(5)),
			odd: "contains('13579', right(" + asText(kept) + ", 1))", x: x.SQL,
		}.grows(mode)
		step := func(units int64) string { return c.Literal(c.Type, schema.IntValue(units)) }
		return sql.Outcome{Value: fmt.Sprintf("%s + CASE WHEN NOT (%s) THEN %s WHEN sign(%s) < 0 THEN %s ELSE %s END", c.Cast(kept, c.Type), grows, step(0), x, step(-1), step(1))}
	}
}

// floatUnits rounds the digits that a float64 is written with. It returns the text of their units at so many places, with no sign.
func floatUnits(c *sql.Call, operand sql.Operand, places int, mode string) string {
	x := c.Let(asDouble(c, operand))
	text := c.Let("string_split(" + doubleText("abs("+x+")") + ", 'e')")
	surplus := c.Let(fmt.Sprintf("strlen(split_part(%s[1], '.', 2)) - coalesce(CAST(%[1]s[2] AS INTEGER), 0) - %d", text, places))
	digits := fmt.Sprintf("CAST(replace(%s[1], '.', '') AS BIGINT)", text)
	unit := fmt.Sprintf("CAST('1' || repeat('0', least(%s, 18)) AS BIGINT)", surplus) // no float has 18 digits
	grows := cutOff{rest: digits + " % " + unit, half: unit + " // 2", odd: digits + " // " + unit + " % 2 = 1", x: x}.grows(mode)
	return fmt.Sprintf("CASE WHEN %s <= 0 THEN %s || repeat('0', -%[1]s) ELSE CAST(%[2]s // %s + CAST(%s AS BIGINT) AS VARCHAR) END", surplus, digits, unit, grows)
}
