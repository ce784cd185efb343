package spark

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// With allowPrecisionLoss off, Spark's sums and products of decimals keep their scale, and the try_ forms give null past 38 digits.

func operatorRules() rules {
	add := numeric(exactly("try_add"), "@1 + @2")
	return rules{
		"+": func(c *sql.Call) sql.Outcome {
			if c.Type.IsString() {
				return measured(c.Scope, c.Fill("concat(@1, @2)"), sql.MostBytes(c.Args[0])+sql.MostBytes(c.Args[1]))
			}
			return add(c)
		},
		"-":   numeric(exactly("try_subtract"), "@1 - @2"),
		"*":   numeric(exactly("try_multiply"), "@1 * @2"),
		"/":   sql.Dividing(numeric(func(c *sql.Call) sql.Outcome { return unlessNull(c, quotient(c, c.Args[0], c.Args[1])) }, "try_divide(@1, @2)")),
		"%":   sql.Dividing(numeric(exactRemainder, "try_mod(@1, @2)")),
		"div": sql.Dividing(numeric(exactWholeQuotient, "round(try_divide(@1 - try_mod(@1, @2), @2))")),

		"==": comparison("="), "!=": comparison("<>"),
		"<": comparison("<"), "<=": comparison("<="), ">": comparison(">"), ">=": comparison(">="),
		"not":   sql.Plain("NOT @1"),
		"least": sql.Extreme, "greatest": sql.Extreme,

		// No two libraries agree on the last bits of the other math functions.
		"pi": sql.Plain("pi()"),
		"sqrt": func(c *sql.Call) sql.Outcome {
			return sql.Outcome{Value: c.Fill("sqrt(@1)"), Fault: sql.Rejects(c.Fill("sign(@1) < 0"), sql.NoResult)}
		},
	}
}

// numeric is the rule of an operator that is exact unless an operand is a float.
func numeric(exact sql.Rule, float string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		if c.Type.IsExact() {
			return exact(c)
		}
		return finite(c, strings.NewReplacer("@1", as(c.Args[0], double), "@2", as(c.Args[1], double)).Replace(float))
	}
}

// as casts an operand to a type that holds it, unless Spark has it so already.
func as(x sql.Operand, t schema.Type) string {
	if typeName(x.Type) == typeName(t) {
		return x.SQL
	}
	return cast(x.SQL, t)
}

// shape returns the smallest decimal type that holds an exact operand.
func shape(x sql.Operand) schema.Type {
	return schema.DecimalOf(sql.WholeDigits(x)+x.Type.Scale, x.Type.Scale)
}

func isLong(x sql.Operand) bool { return x.Type.IsInteger() && x.Type.Kind != schema.Uint64 }

// lastPlace returns one in the last of so many places.
func lastPlace(scale int) string { return fmt.Sprintf("1e-%dBD", scale) }

// exactly is the rule of a sum, a difference or a product, given Spark's form of it that raises no error.
func exactly(trying string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		a, b := c.Args[0], c.Args[1]
		if c.Type.Kind == schema.Int64 && isLong(a) && isLong(b) {
			return unlessNull(c, fmt.Sprintf("%s(%s, %s)", trying, as(a, bigint), as(b, bigint)))
		}
		digits, scale := sql.AlignedDigits(a, b)
		if digits++; c.Name == "*" {
			digits, scale = shape(a).Precision+shape(b).Precision, a.Type.Scale+b.Type.Scale
		}
		if digits > schema.MaxPrecision {
			return unlessNull(c, narrowed(c, fmt.Sprintf("%s(%s, %s)", trying, as(a, shape(a)), as(b, shape(b)))))
		}
		return fitted(c, as(a, shape(a))+" "+c.Name+" "+as(b, shape(b)), schema.DecimalOf(digits, scale))
	}
}

// inPython has the driver divide, where Spark's 38 digits are too few. part is rounded, whole or rest.
func inPython(c *sql.Call, a, b sql.Operand, part string) string {
	return narrowed(c, fmt.Sprintf("partita_divide(%s, %s, %d, '%s')", cast(a.SQL, text), cast(b.SQL, text), c.Type.Scale, part))
}

// quotient divides at the call's scale. It gives null for a zero divisor, or where the type has no room.
func quotient(c *sql.Call, a, b sql.Operand) string {
	scale, dividend, divisor := c.Type.Scale, shape(a), shape(b)
	divisor.Precision = max(divisor.Precision, scale+1-dividend.Scale)
	// The digits of Spark's quotient. Up to two over 38 come off its places, and any more off both ends.
	whole, places := dividend.WholeDigits()+divisor.Scale, dividend.Scale+divisor.Precision+1
	over := whole + places - schema.MaxPrecision
	if over > 2 || places-over < scale+2 || divisor.Precision+scale+2 > schema.MaxPrecision {
		return inPython(c, a, b, "rounded")
	}
	// Spark has rounded once, so the remainder says which way to round again.
	x, y := c.Let("abs("+as(a, dividend)+")"), c.Let("abs("+as(b, divisor)+")")
	unit := c.Let(y + " * " + lastPlace(scale))
	nudge := sql.Choose(fmt.Sprintf("try_mod(%s, %s) >= %[2]s - try_mod(%[1]s, %[2]s)", x, unit), fmt.Sprintf("25e-%dBD", scale+2), fmt.Sprintf("-25e-%dBD", scale+2))
	size := c.Let(fmt.Sprintf("round(try_divide(%s, %s) + %s, %d)", x, y, nudge, scale))
	return narrowed(c, sql.Choose(fmt.Sprintf("sign(%s) = sign(%s)", a, b), size, "-"+size))
}

func exactWholeQuotient(c *sql.Call) sql.Outcome {
	a, b := c.Args[0], c.Args[1]
	if !isLong(a) || !isLong(b) {
		return unlessNull(c, inPython(c, a, b, "whole"))
	}
	x := as(a, bigint)
	return unlessNull(c, narrowed(c, sql.Choose(b.SQL+" = -1", "try_subtract(0L, "+x+")", b.SQL+" <> 0", x+" div "+b.SQL)))
}

func exactRemainder(c *sql.Call) sql.Outcome {
	a, b := c.Args[0], c.Args[1]
	switch digits, _ := sql.AlignedDigits(a, b); {
	case isLong(a) && isLong(b):
		return sql.Outcome{Value: c.Fill("try_mod(@1, @2)")}
	case digits <= schema.MaxPrecision:
		return sql.Outcome{Value: fmt.Sprintf("try_mod(%s, %s)", as(a, shape(a)), as(b, shape(b)))}
	}
	return sql.Outcome{Value: inPython(c, a, b, "rest"), Typed: true}
}

func comparison(operator string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		a, b := c.SideBySide(c.Args[0], c.Args[1])
		left, right := a.SQL, b.SQL
		switch {
		case a.Type.IsFloat() || b.Type.IsFloat():
			left, right = as(a, double), as(b, double)
		case a.Type.IsExact() && (!isLong(a) || !isLong(b)):
			digits, scale := sql.AlignedDigits(a, b)
			left, right = as(a, schema.DecimalOf(digits, scale)), as(b, schema.DecimalOf(digits, scale))
			if digits > schema.MaxPrecision { // Spark would round one. Values whose difference overflows are far enough apart for doubles.
				left, right = fmt.Sprintf("sign(coalesce(double(try_subtract(%s, %s)), double(%[1]s) - double(%[2]s)))", as(a, shape(a)), as(b, shape(b))), "0"
			}
		}
		return sql.Outcome{Value: left + " " + operator + " " + right}
	}
}
