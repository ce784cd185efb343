package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var operatorRules = rules{
	"+": func(c *sql.Call) sql.Outcome {
		if c.Type.IsString() {
			return joinedStrings(c)
		}
		return numeric(exactSum, "%s + %s")(c)
	},
	"-":   numeric(exactSum, "%s - %s"),
	"*":   numeric(exactProduct, "%s * %s"),
	"/":   sql.Dividing(numeric(exactQuotient, "%s / %s")),
	"%":   sql.Dividing(numeric(exactRemainder, "%s %% %s")),
	"div": sql.Dividing(numeric(exactWholeQuotient, "round((%s - %[1]s %% %s) / %[2]s)")),
}

// numeric is the rule of an operator that is exact unless an operand is a float.
func numeric(exact func(c *sql.Call, a, b sql.Operand) sql.Outcome, float string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		if c.Type.IsExact() {
			return exact(c, c.Args[0], c.Args[1])
		}
		return finite(c, fmt.Sprintf(float, asDouble(c, c.Args[0]), asDouble(c, c.Args[1])))
	}
}

func joinedStrings(c *sql.Call) sql.Outcome {
	out := sql.Outcome{Value: c.Fill("@1 || @2")}
	if c.Type.Length == 0 {
		out.Fault = sql.Rejects(fmt.Sprintf("%s > %d", c.Fill("strlen(@1) + strlen(@2)"), schema.MaxTextBytes), sql.OverLength)
	}
	return out
}

// checkedDecimal gives the call's type to DuckDB's own arithmetic, which raises an error past 38 digits.
func checkedDecimal(c *sql.Call, value string, digits, scale int) sql.Outcome {
	if digits > schema.MaxPrecision {
		return unlessNull(c, tryCast(c, "TRY("+value+")", c.Type))
	}
	return fitted(c, value, schema.DecimalOf(digits, scale))
}

func exactSum(c *sql.Call, a, b sql.Operand) sql.Outcome {
	digits, scale := sql.AlignedDigits(a, b)
	if digits <= schema.MaxPrecision {
		t := schema.DecimalOf(digits+1, scale)
		return checkedDecimal(c, c.Cast(a.SQL, t)+" "+c.Name+" "+c.Cast(b.SQL, t), digits+1, scale)
	}
	units := func(x sql.Operand) string {
		return "CAST(" + unitsText(x.SQL) + " || '" + strings.Repeat("0", scale-x.Type.Scale) + "' AS BIGNUM)"
	}
	return unlessNull(c, ofUnits(c, asText(units(a)+" "+c.Name+" "+units(b))))
}

func exactProduct(c *sql.Call, a, b sql.Operand) sql.Outcome {
	scale := a.Type.Scale + b.Type.Scale
	digits := sql.WholeDigits(a) + sql.WholeDigits(b) + scale
	// DuckDB multiplies in the width of the operands, so they get that of the product.
	factor := func(x sql.Operand) string { return c.Cast(x.SQL, schema.DecimalOf(digits, x.Type.Scale)) }
	return checkedDecimal(c, factor(a)+" * "+factor(b), digits, scale)
}

func divisorUnits(c *sql.Call, b sql.Operand) string { return c.Let("nullif(" + magnitude(b) + ", 0)") }

// dividedOperands divides the operands' magnitudes, after giving the first so many more places.
func dividedOperands(c *sql.Call, a, b sql.Operand, shift int) string {
	return dividedUnits(c, c.Let(magnitude(a)), sql.WholeDigits(a)+a.Type.Scale, shift, divisorUnits(c, b))
}

const signsDiffer = "sign(@1) <> sign(@2)"

func exactQuotient(c *sql.Call, a, b sql.Operand) sql.Outcome {
	division := dividedOperands(c, a, b, c.Type.Scale-a.Type.Scale+b.Type.Scale)
	return unlessNull(c, ofMagnitude(c, c.Fill(signsDiffer), roundedUnits(division, divisorUnits(c, b))))
}

// wholeDivision returns the magnitudes of a whole quotient and of what it leaves, in units of the larger scale.
func wholeDivision(c *sql.Call, a, b sql.Operand) (quotient, rest string) {
	shift := b.Type.Scale - a.Type.Scale
	if shift >= 0 {
		division := dividedOperands(c, a, b, shift)
		return division + ".q", division + ".r"
	}
	quotient = fmt.Sprintf("%s // %s // %s", magnitude(a), tenTo(-shift), divisorUnits(c, b))
	return quotient, fmt.Sprintf("%s - %s * %s * %s", magnitude(a), quotient, divisorUnits(c, b), tenTo(-shift))
}

func exactWholeQuotient(c *sql.Call, a, b sql.Operand) sql.Outcome {
	if a.Type.IsInteger() && b.Type.IsInteger() {
		return unlessNull(c, tryCast(c, c.Fill("CAST(@1 AS HUGEINT) // nullif(@2, 0)"), c.Type))
	}
	quotient, _ := wholeDivision(c, a, b)
	return unlessNull(c, ofMagnitude(c, c.Fill(signsDiffer), quotient))
}

func exactRemainder(c *sql.Call, a, b sql.Operand) sql.Outcome {
	if digits, scale := sql.AlignedDigits(a, b); digits <= schema.MaxPrecision {
		t := schema.DecimalOf(digits, scale)
		return sql.Outcome{Value: c.Cast(a.SQL, t) + " % " + c.Cast(b.SQL, t)}
	}
	_, rest := wholeDivision(c, a, b)
	return sql.Outcome{Value: ofMagnitude(c, "sign("+a.SQL+") < 0", rest)}
}
