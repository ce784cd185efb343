package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// What the rules for text share: cutting it up, putting it together, and its limits.

// anySpace is a regular expression for a character of Unicode's white space.
const anySpace = `[\t-\r \x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]`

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

// measured is the outcome of a string that is safe to build before its size is checked.
func measured(s *sql.Scope, text string, most int64) sql.Outcome {
	if most > schema.MaxTextBytes {
		text = s.Let(text)
	}
	return sql.Outcome{Value: text, Fault: sql.Oversize("strlen("+text+")", most)}
}

// concatenated joins strings, of which the null ones are left out.
func concatenated(parts ...string) string { return "concat(" + strings.Join(parts, ", ") + ")" }
