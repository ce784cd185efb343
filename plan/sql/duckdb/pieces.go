package duckdb

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// What the rules for text share: cutting it up, putting it together, and its limits.

// anySpace is a regular expression for a character of Unicode's white space.
const anySpace = `[\t-\r \x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]`

// pastAnyText is more than any string has of characters or fields, and small enough to multiply by a length.
const pastAnyText = 4 * schema.MaxTextBytes

// charactersOf returns a list of code points, not of grapheme clusters.
func charactersOf(text string) string { return fmt.Sprintf("split(%s, '')[:length(%[1]s)]", text) }

// glued joins a list of strings, with a literal between them. No list gives the empty string.
func glued(list, between string) string {
	return fmt.Sprintf("coalesce(list_aggr(%s, 'string_agg', %s), '')", list, between)
}

// gluedEach joins what an expression makes of each item x, at the place i, of a list.
func gluedEach(list, item string) string {
	return glued(fmt.Sprintf("list_transform(%s, lambda x, i: %s)", list, item), "''")
}

// constantOf returns an operand's value, if that is not null and was written as a literal, not worked out by the engine.
func constantOf(o sql.Operand) (schema.Value, bool) {
	if o.Known == nil || o.Known.Null || o.SQL != (Dialect{}).Literal(o.Type, *o.Known) {
		return schema.Value{}, false
	}
	return *o.Known, true
}

// counted returns an integer argument, held between low and pastAnyText, or what stands for it if it is left out.
func counted(c *sql.Call, arg int, low, absent int64) string {
	if arg >= len(c.Args) {
		return strconv.FormatInt(absent, 10)
	}
	if v, known := constantOf(c.Args[arg]); known {
		return strconv.FormatInt(min(max(v.Int.Int64(), low), pastAnyText), 10)
	}
	return fmt.Sprintf("least(greatest(CAST(%s AS BIGINT), %d), %d)", c.Args[arg], low, pastAnyText)
}

// textOr returns a string argument, or what stands for it if it is left out.
func textOr(c *sql.Call, arg int, absent string) sql.Operand {
	if arg >= len(c.Args) {
		return c.Text(absent)
	}
	return c.Args[arg]
}

// mostBytes bounds the size of a value's text, or of a binary.
func mostBytes(o sql.Operand) int64 {
	switch v, known := constantOf(o); {
	case !o.Type.IsString() && o.Type.Kind != schema.Binary:
		return 64
	case known:
		return int64(len(v.Text))
	case o.Type.Kind == schema.Binary:
		return schema.MaxBinaryBytes
	case o.Type.Length > 0:
		return utf8.UTFMax * int64(o.Type.Length)
	}
	return schema.MaxTextBytes
}

// mostCount bounds an integer.
func mostCount(o sql.Operand) int64 {
	if v, known := constantOf(o); known {
		return min(max(v.Int.Int64(), 0), pastAnyText)
	}
	_, high := o.Type.Range()
	return min(high.Int64(), pastAnyText)
}

// oversize returns the fault of a string that has some size, and never more than most.
func oversize(size string, most int64) string {
	if most <= schema.MaxTextBytes {
		return ""
	}
	return sql.Rejects(fmt.Sprintf("%s > %d", size, schema.MaxTextBytes), schema.TooLong.Reason)
}

// measured is the outcome of a string that is safe to build before its size is checked.
func measured(s *sql.Scope, text string, most int64) sql.Outcome {
	if most > schema.MaxTextBytes {
		text = s.Let(text)
	}
	return sql.Outcome{Value: text, Fault: oversize("strlen("+text+")", most)}
}

// concatenated joins strings, of which the null ones are left out.
func concatenated(parts ...string) string { return "concat(" + strings.Join(parts, ", ") + ")" }
