package spark

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var (
	bigint = schema.Of(schema.Int64)
	double = schema.Of(schema.Float64)
	text   = schema.Of(schema.String)
)

// anySpace matches a character of Unicode's white space.
const anySpace = `[\s\x85\pZ]`

const numberPattern = `[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`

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
		return readExact(c, c.Let(spelling(x)))
	case from.IsExact() && to.IsExact():
		out := fitted(c, x.SQL, from)
		if to.Scale < from.Scale {
			out.Fault = sql.First(sql.Rejects(fmt.Sprintf("sign(%s %% %s) <> 0", x, lastPlace(to.Scale)), sql.DigitsLost), out.Fault)
		}
		return out
	case from.IsExact() && to.Kind == schema.Float32: // through a double it would be rounded twice
		return sql.Outcome{Value: cast(x.SQL, text)}
	case from.Kind == schema.Float64 && to.Kind == schema.Float32:
		return finite(c, cast(x.SQL, to))
	case to.Kind == schema.Time:
		return sql.Outcome{Value: ofMicros("pmod(" + micros(x.SQL) + ", " + dayMicros + ")"), Typed: true}
	}
	return sql.Outcome{Value: x.SQL}
}

func tryCast(value string, t schema.Type) string {
	return "try_cast(" + value + " AS " + typeName(t) + ")"
}

// spelling returns the text that a file shows for a value.
func spelling(x sql.Operand) string {
	switch t := x.Type; {
	case t.IsString():
		return x.SQL
	case t.IsFloat(): // Java writes some with more digits than they need
		return fmt.Sprintf("partita_float_text(%s, %d)", x, t.FloatBits())
	case t.Kind == schema.Binary:
		return "lower(hex(" + x.SQL + "))"
	case t.Kind == schema.Time:
		return fmt.Sprintf("substring(%s, %d)", cast(x.SQL, text), len(firstDay)+2)
	case t.Kind == schema.TimestampTZ:
		return "concat(" + cast(x.SQL, text) + ", '+00')"
	}
	return cast(x.SQL, text)
}

func sizedText(c *sql.Call, x sql.Operand) sql.Outcome {
	out := sql.Outcome{Value: spelling(x)}
	if c.Type.Length > 0 && !c.Type.Holds(x.Type) {
		out.Value = c.Let(out.Value)
		out.Fault = sql.Rejects(fmt.Sprintf("length(%s) > %d", out.Value, c.Type.Length), sql.OverLength)
	}
	if c.Type.Kind == schema.Char {
		out.Value = fmt.Sprintf("rpad(%s, %d, ' ')", out.Value, c.Type.Length)
	}
	return out
}

func readText(c *sql.Call, written string) sql.Outcome {
	switch to := c.Type; {
	case to.IsExact():
		return readExact(c, written)
	case to.IsTemporal():
		return readTemporal(c, written)
	case to.IsFloat():
		value := c.Let(tryCast(captured(written, "("+numberPattern+")"), to))
		out := finite(c, value)
		out.Fault = sql.First(sql.Rejects(value+" IS NULL", sql.Unreadable), out.Fault)
		return out
	case to.Kind == schema.Bool:
		word := c.Let("lower(" + captured(written, `(\w+)`) + ")")
		value := c.Let(sql.Choose(word+" IN ('true', 't', 'yes', 'y', '1')", "TRUE", word+" IN ('false', 'f', 'no', 'n', '0')", "FALSE"))
		return sql.Outcome{Value: value, Fault: sql.Rejects(value+" IS NULL", sql.Unreadable)}
	}
	const digits = `((?:\p{XDigit}{2})*+)`
	return sql.Outcome{Value: "unhex(" + captured(written, digits) + ")", Fault: sql.Rejects("NOT rlike("+written+", "+padded(digits)+")", sql.Unreadable)}
}

// padded returns the literal of a pattern that matches all of a text but its padding. The pattern has first claim on a leading space.
func padded(pattern string) string { return quoted("^" + anySpace + "*?" + pattern + anySpace + `*\z`) }

// captured returns the first group of a padded pattern, which is empty if the text does not match.
func captured(written, pattern string) string {
	return fmt.Sprintf("regexp_extract(%s, %s, 1)", written, padded(pattern))
}

// readExact trusts Spark's cast, which rounds and takes other spellings, only where the value is written back as it came.
func readExact(c *sql.Call, written string) sql.Outcome {
	guard := ""
	if c.Type.Kind == schema.Decimal || c.Type.Kind == schema.Uint64 {
		guard = written + " NOT ILIKE '%e-%'" // rounding away a huge exponent would take hours
	}
	usual := c.Called("usual", c.Let(narrowed(c, sql.Where(guard, written))))
	odd := c.Called("odd", c.Let(sql.Where(cast(usual, text)+" "+sql.Differs+" "+written, captured(written, "("+numberPattern+")"))))
	digits := c.Called("digits", c.Let(fmt.Sprintf(`rtrim('0', regexp_replace(%s, r'[eE].*|\D', ''))`, odd)))
	// How many zeros follow the last other digit, as far as the type's last place.
	zeros := c.Called("zeros", c.Let(fmt.Sprintf(`%[2]d + length(regexp_extract(%[1]s, r'^[+-]?(\d*)')) - length(%[3]s) + double(regexp_replace(%[1]s, '^[^eE]*[eE]?([+-]?)', '$10'))`,
		odd, c.Type.Scale, digits)))
	near := sql.Where(zeros+" BETWEEN 0 AND 38", tryCast(odd, schema.DecimalOf(schema.MaxPrecision, c.Type.Scale)))
	value := c.Let(sql.Choose(odd+" IS NULL", usual, sql.All(digits+" = ''", odd+" <> ''"), cast("0", c.Type), narrowed(c, near)))
	return sql.Outcome{Value: value, Typed: true, Fault: sql.Where(value+" IS NULL", sql.Choose(odd+" = ''", quoted(sql.Unreadable), zeros+" < 0", quoted(sql.DigitsLost), quoted(sql.OutOfRange)))}
}

func isUnsigned(t schema.Type) bool { return t.Kind >= schema.Uint8 && t.Kind <= schema.Uint64 }

// narrowed returns a number, or its text, as the call's exact type, or null where that has no room for it.
func narrowed(c *sql.Call, value string) string {
	value = tryCast(value, c.Type)
	if isUnsigned(c.Type) {
		_, high := c.Type.Range()
		value = c.Let(value)
		return sql.Where(fmt.Sprintf("%s BETWEEN 0 AND %s", value, high.Big()), value)
	}
	return value
}

// unlessNull rejects a value that is null for want of room.
func unlessNull(c *sql.Call, value string) sql.Outcome {
	value = c.Let(value)
	return sql.Outcome{Value: value, Typed: true, Fault: sql.Rejects(value+" IS NULL", sql.OutOfRange)}
}

// fitted gives the call's type to a value of another exact type.
func fitted(c *sql.Call, value string, t schema.Type) sql.Outcome {
	if c.Type.Holds(t) {
		return sql.Outcome{Value: value}
	}
	return unlessNull(c, narrowed(c, value))
}

// finite rejects a float that is infinite, NaN or null. Adding zero turns a negative zero into a plain one.
func finite(c *sql.Call, value string) sql.Outcome {
	value = c.Let(value)
	return sql.Outcome{Value: value + " + 0D", Fault: sql.Rejects("("+isFinite(value)+") IS NOT TRUE", sql.OutOfRange)}
}

func isFinite(value string) string { return "abs(" + value + ") < double('inf')" }
