// Package spark is Apache Spark 4's dialect of SQL. It writes text, for the driver in plan/export to run.
//
// Each rule spells out Partita's meaning, given the driver's Settings. Where Spark cannot, the rule refuses.
package spark

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Dialect implements sql.Platform.
type Dialect struct{}

var _ sql.Platform = Dialect{}

// rules is some functions' rules, by name.
type rules map[string]sql.Rule

var functions = sync.OnceValue(func() rules {
	return lo.Assign(
		sql.Conversions(conversion), operatorRules(), roundingRules(), stringRules(), searchRules(), regexRules(), calendarRules(), formattingRules(), rawRules(),
	)
})

// Function implements sql.Dialect.
func (Dialect) Function(name string) sql.Rule {
	rule := functions()[name]
	if rule == nil {
		return nil
	}
	return func(c *sql.Call) sql.Outcome {
		out := rule(c)
		out.Typed = out.Typed || c.Type.IsString() || c.Type.Kind == schema.Bool
		return out
	}
}

// refused is the outcome of a use of a function that has no rule.
func refused(c *sql.Call, use string) sql.Outcome {
	c.Refuse("the function "+c.Name+" "+use, c.Name)
	return sql.Outcome{Value: "NULL"}
}

// A name of one word may be a keyword, and so may a few of two.
var bareName = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9]*_\w*$`)

// Name implements sql.Dialect.
func (Dialect) Name(name string) string {
	first, _, _ := strings.Cut(strings.ToLower(name), "_")
	if bareName().MatchString(name) && first != "current" && first != "session" && first != "grouping" {
		return name
	}
	return "`" + strings.NewReplacer("`", "``", "\n", `\n`).Replace(name) + "`"
}

// An unsigned type is the next signed one. A time is a timestamp on the first day of 1970, and a timestamptz one in UTC.
var typeNames = [...]string{
	schema.Null: "BOOLEAN", schema.Bool: "BOOLEAN",
	schema.Int8: "TINYINT", schema.Int16: "SMALLINT", schema.Int32: "INT", schema.Int64: "BIGINT",
	schema.Uint8: "SMALLINT", schema.Uint16: "INT", schema.Uint32: "BIGINT", schema.Uint64: "DECIMAL(20, 0)",
	schema.Float32: "FLOAT", schema.Float64: "DOUBLE",
	schema.String: "STRING", schema.Char: "STRING", schema.Binary: "BINARY",
	schema.Date: "DATE", schema.Time: "TIMESTAMP_NTZ", schema.Timestamp: "TIMESTAMP_NTZ", schema.TimestampTZ: "TIMESTAMP_NTZ",
}

// Type implements sql.Dialect.
func (Dialect) Type(t schema.Type) string { return typeName(t) }

func typeName(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	}
	return typeNames[t.Kind]
}

func cast(value string, t schema.Type) string { return "CAST(" + value + " AS " + typeName(t) + ")" }

// Literal implements sql.Dialect.
func (d Dialect) Literal(t schema.Type, v schema.Value) string {
	switch {
	case v.Null:
		return cast("NULL", t)
	case t.IsString():
		return quoted(v.Text)
	case t.Kind == schema.Binary:
		return "X'" + hex.EncodeToString([]byte(v.Text)) + "'"
	case t.Kind == schema.Bool:
		return strings.ToUpper(schema.Format(t, v))
	case t.IsFloat():
		return cast(quoted(strconv.FormatFloat(v.Float, 'g', -1, 64)), t)
	case t.Kind == schema.Int64 && !strings.HasPrefix(schema.Format(t, v), "-"):
		return schema.Format(t, v) + "L"
	case t.IsExact():
		return cast(schema.Format(t, v), t)
	case t.Kind == schema.Time:
		return "TIMESTAMP_NTZ '" + firstDay + " " + schema.Format(t, v) + "'"
	}
	return typeName(t) + " '" + strings.TrimSuffix(schema.Format(t, v), "+00") + "'"
}

const firstDay = "1970-01-01"

// FromText implements sql.Platform.
func (Dialect) FromText(text string, t schema.Type) string {
	switch t.Kind {
	case schema.Binary:
		return "unhex(" + cast(text, schema.Of(schema.String)) + ")"
	case schema.Time:
		text = "'" + firstDay + " ' || " + text
	}
	return cast(text, t)
}

// quoted returns a string literal. It is on one line, and has no ${, which Spark may take for a variable.
func quoted(text string) string {
	isOdd := func(r rune) bool { return r == '\'' || !unicode.IsPrint(r) }
	if strings.Contains(text, `\`) && !strings.ContainsFunc(text, isOdd) && !strings.Contains(text, "${") {
		return "r'" + text + "'"
	}
	var literal strings.Builder
	for i, r := range text {
		switch {
		case r == '\\' || r == '\'':
			literal.WriteString(`\` + string(r))
		case r > 0xffff && isOdd(r):
			fmt.Fprintf(&literal, `\U%08x`, r)
		case isOdd(r) || strings.HasPrefix(text[i:], "${"):
			fmt.Fprintf(&literal, `\u%04x`, r)
		default:
			literal.WriteRune(r)
		}
	}
	return "'" + literal.String() + "'"
}

func quotedList(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = quoted(text)
	}
	return strings.Join(literals, ", ")
}
