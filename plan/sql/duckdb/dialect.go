// Package duckdb is DuckDB's dialect of SQL. It writes text, and does not link DuckDB.
//
// DuckDB's own habits are not the specification: each rule spells out ours.
package duckdb

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Dialect implements sql.Oracle.
type Dialect struct{}

var _ sql.Oracle = Dialect{}

// rules is some functions' rules, by name.
type rules map[string]sql.Rule

var functions = sync.OnceValue(func() rules {
	return lo.Assign(
		stringRules, casingRules, searchRules, characterRules, regexRules, rawRules, hashRules,
		sql.Conversions(conversion), operatorRules, comparisonRules, roundingRules, mathRules, calendarRules, formattingRules, bitRules,
	)
})

// Function implements sql.Dialect.
func (Dialect) Function(name string) sql.Rule { return functions()[name] }

// Name implements sql.Dialect.
func (Dialect) Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// A timestamptz is a timestamp in UTC, so that no session's zone can matter.
var typeNames = [...]string{
	schema.Null: "BOOLEAN", schema.Bool: "BOOLEAN",
	schema.Int8: "TINYINT", schema.Int16: "SMALLINT", schema.Int32: "INTEGER", schema.Int64: "BIGINT",
	schema.Uint8: "UTINYINT", schema.Uint16: "USMALLINT", schema.Uint32: "UINTEGER", schema.Uint64: "UBIGINT",
	schema.Float32: "FLOAT", schema.Float64: "DOUBLE",
	schema.String: "VARCHAR", schema.Char: "VARCHAR", schema.Binary: "BLOB",
	schema.Date: "DATE", schema.Time: "TIME", schema.Timestamp: "TIMESTAMP", schema.TimestampTZ: "TIMESTAMP",
}

// Type implements sql.Dialect.
func (Dialect) Type(t schema.Type) string {
	if t.Kind == schema.Decimal {
		return fmt.Sprintf("DECIMAL(%d, %d)", t.Precision, t.Scale)
	}
	return typeNames[t.Kind]
}

// Literal implements sql.Dialect.
func (d Dialect) Literal(t schema.Type, v schema.Value) string {
	var text string
	switch {
	case v.Null:
		return "CAST(NULL AS " + d.Type(t) + ")"
	case t.IsString():
		return quoted(v.Text)
	case t.Kind == schema.Binary:
		return "unhex('" + hex.EncodeToString([]byte(v.Text)) + "')"
	case t.IsFloat():
		text = strconv.FormatFloat(v.Float, 'g', -1, 64)
	default:
		text = strings.TrimSuffix(schema.Format(t, v), "+00")
	}
	return "CAST('" + text + "' AS " + d.Type(t) + ")"
}

// quoted returns a string literal. A NUL would end the statement, so a string with one is written in hexadecimal.
func quoted(text string) string {
	if strings.Contains(text, "\x00") {
		return "decode(unhex('" + hex.EncodeToString([]byte(text)) + "'))"
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// Series implements sql.Dialect.
func (Dialect) Series(n int) string {
	return fmt.Sprintf("(SELECT range AS %s FROM range(1, %d))", sql.Position, n+1)
}
