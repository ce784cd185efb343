package duckdb

import (
	"fmt"

	"github.com/partita-etl/partita/plan/sql"
)

var casingRules = rules{
	"upper": recasing(uppered),
	"lower": recasing(lowered),
	"title_case": recasing(func(text string) string {
		pieces := `regexp_extract_all(` + text + `, '(?s)([\pL\p{Nd}\pM]+)|(.)', ['word', 'other'])`
		return gluedEach(pieces, concatenated(titled("x['word'][1]"), lowered("x['word'][2:]"), "x['other']"))
	}),
}

// recasing allows for a character that takes more bytes in its other case.
func recasing(recase func(text string) string) sql.Rule {
	return func(c *sql.Call) sql.Outcome {
		return measured(c.Scope, recase(c.Args[0].SQL), 2*sql.MostBytes(c.Args[0]))
	}
}

func lowered(text string) string { return "lower(" + text + ")" }

// uppered keeps ß, for which Unicode has no single capital and DuckDB writes ẞ.
func uppered(text string) string {
	return glued("list_transform(split("+text+", 'ß'), lambda x: upper(x))", "'ß'")
}

// titled is a character at the start of a word. A digraph has a form for that, and Georgian has none.
func titled(character string) string {
	return fmt.Sprintf("CASE WHEN %s = 'ß' OR %[1]s BETWEEN 'ა' AND 'ჿ' THEN %[1]s ELSE translate(upper(%[1]s), 'ǄǇǊǱ', 'ǅǈǋǲ') END", character)
}
