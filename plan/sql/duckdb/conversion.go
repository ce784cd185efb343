package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// ignoredSpace matches the white space that is ignored around anything but a string.
const ignoredSpace = `[\t-\r\x85\pZ]*`

func conversion(c *sql.Call) sql.Outcome {
	x, to := c.Args[0], c.Type
	switch from := x.Type; {
	case to.IsString():
		return sizedText(c, x)
	case from.IsString() && to.IsTemporal() && len(c.Args) > 1:
		return readFormatted(c, x.SQL, c.Args[1].Known.Text)
	case from.IsString():
		return readText(c, x.SQL)
	case from.IsFloat() && to.IsExact():
		return readExact(c, c.Let(spelling(c, x)))
	case from.IsExact() && to.IsExact():
		return exactAs(c, x)
	case from.IsExact():
		return sql.Outcome{Value: nearestFloat(c, x, to)}
	case from.Kind == schema.Float64 && to.Kind == schema.Float32:
		return finite(c, tryCast(c, x.SQL, to))
	}
	return sql.Outcome{Value: x.SQL}
}

func asText(value string) string { return "CAST(" + value + " AS VARCHAR)" }

func tryCast(c *sql.Call, value string, t schema.Type) string {
	return "TRY_CAST(" + value + " AS " + c.Dialect.Type(t) + ")"
}

// spelling returns the text that a file shows for a value.
func spelling(c *sql.Call, x sql.Operand) string {
	switch t := x.Type; {
	case t.IsString():
		return x.SQL
	case t.Kind == schema.Float32: // DuckDB writes some with more digits than they need
		text := c.Let(asText("CAST(partita_shortest(" + x.SQL + ", 32) AS DOUBLE)"))
		return fmt.Sprintf("if(CAST(%s AS FLOAT) = %s, %[1]s, %[3]s)", text, x, asText(x.SQL))
	case t.Kind == schema.Float64:
		return doubleText(x.SQL)
	case t.Kind == schema.Binary:
		return "lower(hex(" + x.SQL + "))"
	case t.Kind == schema.TimestampTZ:
		return "(" + asText(x.SQL) + " || '+00')"
	case t.Kind == schema.Decimal && t.WholeDigits() == 0:
		return "replace(" + asText(x.SQL) + ", '.', '0.')"
	}
	return asText(x.SQL)
}

// doubleText works round DuckDB's wrong digits for some powers of two, such as 2^81.
func doubleText(x string) string {
	return fmt.Sprintf("if(TRY_CAST(%s AS DOUBLE) = %s, %[1]s, partita_shortest(%[2]s, 64))", asText(x), x)
}

func sizedText(c *sql.Call, x sql.Operand) sql.Outcome {
	out := sql.Outcome{Value: spelling(c, x)}
	if c.Type.Length > 0 && !c.Type.Holds(x.Type) {
		out.Fault = sql.Rejects(fmt.Sprintf("length(%s) > %d", out.Value, c.Type.Length), sql.OverLength)
	}
	if c.Type.Kind == schema.Char {
		out.Value = fmt.Sprintf("rpad(%s, %d, ' ')", out.Value, c.Type.Length)
	}
	return out
}

func readText(c *sql.Call, text string) sql.Outcome {
	switch to := c.Type; {
	case to.IsExact():
		return readExact(c, text)
	case to.IsTemporal():
		return readTemporal(c, text)
	case to.IsFloat():
		value := c.Let(tryCast(c, unpadded(text, `[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`), to))
		return sql.Outcome{Value: value + " + 0", Fault: sql.Rejects(value+" IS NULL", sql.Unreadable, "isinf("+value+")", sql.OutOfRange)}
	case to.Kind == schema.Bool:
		word := c.Let("lower(" + unpadded(text, `\w+`) + ")")
		const yes, no = "'true', 't', 'yes', 'y', '1'", "'false', 'f', 'no', 'n', '0'"
		return sql.Outcome{Value: word + " IN (" + yes + ")", Fault: sql.Rejects(word+" NOT IN ("+yes+", "+no+")", sql.Unreadable)}
	}
	return sql.Outcome{
		Value: "unhex(" + unpadded(text, `\w*`) + ")",
		Fault: sql.Rejects("NOT regexp_matches("+text+", "+padded(`(?:[[:xdigit:]]{2})*`)+")", sql.Unreadable),
	}
}

// padded returns the literal of a pattern that matches all of a text but its padding. The pattern has first claim on a leading space.
func padded(pattern string) string {
	return quoted("^" + ignoredSpace + "?" + pattern + ignoredSpace + "$")
}

// unpadded returns a text without its padding if the rest matches a pattern, and otherwise an empty one.
func unpadded(text, pattern string) string {
	return "regexp_extract(" + text + ", " + padded("("+pattern+")") + ", 1)"
}

// captured returns a struct of the pattern's groups. All are empty if the text does not match.
func captured(text, pattern string, groups ...string) string {
	return "regexp_extract(" + text + ", " + padded(pattern) + ", ['" + strings.Join(groups, "', '") + "'])"
}

// readExact trusts DuckDB's cast, which rounds and takes other spellings, only where the value is written back as it came.
func readExact(c *sql.Call, text string) sql.Outcome {
	usual := c.Let(tryCast(c, text, c.Type))
	parts := c.Let(sql.Where(asText(usual)+" IS DISTINCT FROM "+text,
		captured(text, `([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?`, "sign", "whole", "part", "power")))
	digits := fmt.Sprintf("%s.whole || %[1]s.part", parts)
	// How many zeros follow the last other digit, as far as the type's last place.
	zeros := c.Let(fmt.Sprintf("coalesce(TRY_CAST(%s.power AS DOUBLE), 0) + (%d + strlen(%[1]s.whole) - strlen(rtrim(%[3]s, '0')))", parts, c.Type.Scale, digits))
	units := fmt.Sprintf("%s.sign || trim(%s, '0') || repeat('0', CAST(%s AS INTEGER))", parts, digits, zeros)
	value := c.Let(fmt.Sprintf("CASE WHEN %s IS NULL THEN %s WHEN trim(%s, '0') = '' THEN %s WHEN %s BETWEEN 0 AND 38 THEN %s END",
		parts, usual, digits, c.Cast("0", c.Type), zeros, ofUnits(c, units)))
	return sql.Outcome{Value: value, Fault: sql.Rejects(digits+" = ''", sql.Unreadable, value+" IS NULL AND "+zeros+" < 0", sql.DigitsLost, value+" IS NULL", sql.OutOfRange)}
}

func exactAs(c *sql.Call, x sql.Operand) sql.Outcome {
	out := fitted(c, x.SQL, x.Type)
	if c.Type.Scale < x.Type.Scale {
		out.Fault = sql.First(sql.Rejects(fmt.Sprintf("%s <> trunc(%[1]s, %d)", x, c.Type.Scale), sql.DigitsLost), out.Fault)
	}
	return out
}

// nearestFloat goes through text, since DuckDB's cast of a decimal rounds more than once.
func nearestFloat(c *sql.Call, x sql.Operand, to schema.Type) string {
	if x.Type.IsFloat() || x.Type.IsInteger() && to.Kind == schema.Float64 {
		return c.Cast(x.SQL, to)
	}
	return c.Cast(asText(x.SQL), to)
}

// asDouble returns a number as the operand of float arithmetic.
func asDouble(c *sql.Call, x sql.Operand) string {
	if x.Type.Kind == schema.Float64 {
		return x.SQL
	}
	return nearestFloat(c, x, schema.Of(schema.Float64))
}

// finite rejects a float that is infinite or null. Adding zero turns a negative zero into a plain one.
func finite(c *sql.Call, value string) sql.Outcome {
	value = c.Let(value)
	return sql.Outcome{Value: value + " + 0", Fault: sql.Rejects("isfinite("+value+") IS NOT TRUE", sql.OutOfRange)}
}
