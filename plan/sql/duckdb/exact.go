package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// DuckDB divides decimals as doubles, and has none past 38 digits. So where it cannot do a sum
// itself, the rules work on units: a value's digits as a whole number, in a type that has room to spare.

// tenTo returns a power of ten, up to the 38th.
func tenTo(power int) string { return "CAST('1" + strings.Repeat("0", power) + "' AS UHUGEINT)" }

// unitsText returns the text of a value's units, with its sign.
func unitsText(x string) string { return "replace(" + asText(x) + ", '.', '')" }

// magnitude returns a value's units without their sign.
func magnitude(x sql.Operand) string {
	return "CAST(ltrim(" + unitsText(x.SQL) + ", '-') AS UHUGEINT)"
}

// ofUnits returns a value of the call's type, or null if it has none with so many units.
func ofUnits(c *sql.Call, units string) string {
	if c.Type.Scale == 0 {
		return tryCast(c, units, c.Type)
	}
	unit := c.Literal(schema.DecimalOf(c.Type.Scale, c.Type.Scale), schema.IntValue(1))
	return tryCast(c, units, schema.DecimalOf(c.Type.Precision, 0)) + " * " + unit
}

// ofMagnitude is ofUnits for units that have lost their sign.
func ofMagnitude(c *sql.Call, negative, units string) string {
	return ofUnits(c, fmt.Sprintf("if(%s, '-', '') || %s", negative, asText(units)))
}

// unlessNull rejects a value that is null for want of room.
func unlessNull(c *sql.Call, value string) sql.Outcome {
	value = c.Let(value)
	return sql.Outcome{Value: value, Fault: sql.Rejects(value+" IS NULL", sql.OutOfRange)}
}

// fitted gives the call's type to a value of another exact type.
func fitted(c *sql.Call, value string, t schema.Type) sql.Outcome {
	if c.Type.Holds(t) {
		return sql.Outcome{Value: value}
	}
	return unlessNull(c, tryCast(c, value, c.Type))
}

// dividedUnits returns a struct of q and r: the quotient and remainder of a * 10^shift by b.
// The dividend has at most so many digits. A quotient past 38 digits is only known to be that.
func dividedUnits(c *sql.Call, a string, digits, shift int, b string) string {
	short := fmt.Sprintf("{q: %s * %s // %s, r: %[1]s * %[2]s %% %[3]s}", a, tenTo(min(shift, schema.MaxPrecision)), b)
	if digits+shift <= schema.MaxPrecision {
		return c.Let(short)
	}
	// Long division. Ten times a remainder might not fit, so it is taken as three times three, and one more.
	thrice := fmt.Sprintf("(s.r * 3 %% %s * 3)", b)
	tenfold := fmt.Sprintf("(%s %% %s + s.r)", thrice, b)
	long := fmt.Sprintf("list_reduce(range(%d), lambda s, i: {q: least(s.q, 2 * %s) * 10 + s.r * 3 // %s * 3 + %s // %[3]s + %[5]s // %[3]s, r: %[5]s %% %[3]s}, {q: %[6]s // %[3]s, r: %[6]s %% %[3]s})",
		shift, tenTo(schema.MaxPrecision-1), b, thrice, tenfold, a)
	if shift >= schema.MaxPrecision {
		return c.Let(long)
	}
	return c.Let(fmt.Sprintf("CASE WHEN %s < %s THEN %s ELSE %s END", a, tenTo(schema.MaxPrecision-shift), short, long))
}

// roundedUnits returns the quotient of dividedUnits, with a half rounded up.
func roundedUnits(division, divisor string) string {
	return fmt.Sprintf("%s.q + CAST(%[1]s.r * 2 >= %s AS UHUGEINT)", division, divisor)
}
