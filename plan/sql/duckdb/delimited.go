package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/plan/sql"
)

// DuckDB's read_csv has its own rules for quotes and keeps no raw records, so ours are spelled out here, as a grammar.

// MaxFileBytes is the size of the largest file that can be read: DuckDB holds one as a single value.
const MaxFileBytes = 1<<32 - 2

// Undecodable stands for a byte that is not UTF-8. It is no character, so text has no use for it.
const Undecodable = "\U0010FFFF"

// fileBlanks is Unicode's white space.
const fileBlanks = "'\t\n\v\f\r \u0085\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000'"

// grammar is the regular expressions of one layout, as literals.
type grammar struct {
	delimited.Sighting
	record, wellFormed, field, blank string
}

func grammarOf(layout delimited.Sighting) grammar {
	delimiter, newline := fmt.Sprintf(`\x%02x`, layout.Delimiter), fmt.Sprintf(`\x%02x`, layout.Newline)
	const inQuotes = `"(?:[^"]|"")*"`
	bare := func(notFirst string) string {
		return `(?:[^"` + notFirst + delimiter + newline + `][^` + delimiter + newline + `]*)?`
	}
	// fields says what a record is, given what may follow a closing quote.
	fields := func(afterQuotes string) string {
		field := "(?:" + inQuotes + afterQuotes + "|" + bare("") + ")"
		later := field
		if layout.Spaced {
			later = "(?: " + field + "|" + inQuotes + afterQuotes + "|" + bare(" ") + ")"
		}
		return field + "(?:" + delimiter + later + ")*"
	}
	field, filler := "("+inQuotes+"|"+bare("")+")"+delimiter, `[`+delimiter+` \t\r\x1a]`
	if layout.Spaced {
		field = " ?" + field
	}
	return grammar{
		Sighting:   layout,
		record:     fields(bare("")) + newline,
		wellFormed: quoted(fields("")),
		field:      quoted(field),
		blank:      quoted(`(?:` + filler + `|""(?:` + filler + `|$))*`),
	}
}

// fieldsOf returns the list of a well-formed record's fields, still in their quotes.
func (g grammar) fieldsOf(record string) string {
	delimiter := quoted(string(rune(g.Delimiter)))
	if g.Spaced {
		return fmt.Sprintf("regexp_extract_all(' ' || %s || %s, %s, 1)", record, delimiter, g.field)
	}
	return fmt.Sprintf(`CASE WHEN contains(%s, '"') THEN regexp_extract_all(%[1]s || %s, %s, 1) ELSE string_split(%[1]s, %[2]s) END`, record, delimiter, g.field)
}

func unquoted(field string) string {
	return fmt.Sprintf(`CASE WHEN starts_with(%s, '"') THEN replace(substr(%[1]s, 2, length(%[1]s) - 2), '""', '"') WHEN %[1]s <> '' THEN %[1]s END`, field)
}

// ReadDelimited implements sql.Dialect.
func (Dialect) ReadDelimited(s *sql.Script, source sql.Delimited) sql.Records {
	r := sql.Records{
		Position: s.NewName("position"), File: s.NewName("file"), Record: s.NewName("record"),
		Lines: s.NewName("lines"), Fate: s.NewName("fate"), Blank: s.NewName("blank"),
	}
	r.Damaged = func(text string) string { return "damaged AND contains(" + text + ", '" + Undecodable + "')" }
	var parts []string
	for first := 0; first < len(source.Files) || len(parts) == 0; {
		layout, end := delimited.Sighting{Delimiter: ',', Newline: '\n'}, first
		for ; end < len(source.Files) && (end == first || layoutOf(source.Files[end]) == layout); end++ {
			layout = layoutOf(source.Files[end])
		}
		g := grammarOf(layout)
		parts, first = append(parts, g.split(s.Store(g.records(source, first, end)), r)), end
	}
	r.Table = "(" + strings.Join(parts, "\nUNION ALL\n") + ")"
	for i := range source.Fields {
		r.Texts = append(r.Texts, fmt.Sprintf("texts[%d]", i+1))
	}
	return r
}

func layoutOf(file delimited.Sighting) delimited.Sighting {
	file.Name, file.Path, file.UTF16 = "", "", false
	return file
}

// literalPath keeps a path from being taken for a pattern.
var literalPath = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// mended is a blob, content, as text with Undecodable for each bad byte. It works on the blob's own text, where all
// but plain ASCII is written as \xNN. One more bad byte is put at the end, so that every run of good ones has one after it.
var mended = strings.ReplaceAll(`decode(regexp_replace(content::VARCHAR || '\xFF', `+
	`'((?:[^\\]|\\x(?:[0-7].|(?:C[^01]|D.)~|(?:E0\\x[AB].|ED\\x[89].|E[^0D]~)~|(?:F0\\x[9AB].|F4\\x8.|F[1-3]~)~~))*)\\x..', `+
	`'\1\\xF4\\x8F\\xBF\\xBF', 'g')::BLOB)[:-2]`, "~", `\\x[89AB].`)

// records returns a query of the raw records of the files from first up to end, each with where its file has the fields.
func (g grammar) records(source sql.Delimited, first, end int) string {
	var paths, names []string
	for _, f := range source.Files[first:end] {
		paths, names = append(paths, quoted(literalPath.Replace(f.Path))), append(names, quoted(f.Name))
	}
	files := fmt.Sprintf("(SELECT %d + file_index AS file_number, [%s][file_index::BIGINT + 1] AS name, content, try(decode(content)) AS text FROM read_blob([%s]))",
		first, strings.Join(names, ", "), strings.Join(paths, ", "))
	if first == end {
		files = "(SELECT 0 AS file_number, '' AS name, ''::BLOB AS content, '' AS text)"
	}
	newline := quoted(string(rune(g.Newline)))
	// The text is left behind before unnest, which copies its input's columns for each batch that it gives.
	return fmt.Sprintf(`SELECT * EXCLUDE (records), unnest(records) AS raw, generate_subscripts(records, 1) AS number
FROM (SELECT file_number, name, damaged, records, %s
FROM (SELECT *, %s FROM (SELECT *, regexp_extract_all(CASE WHEN text = '' OR ends_with(text, %s) THEN text ELSE text || %[3]s END, %s) AS records
FROM (SELECT file_number, name, text IS NULL AS damaged, regexp_replace(coalesce(text, %s), '^\x{FEFF}', '') AS text FROM %s))))`,
		g.places(source), g.headings(source), newline, quoted(g.record+"|(?s:.+)"), mended, files)
}

func (g grammar) headings(source sql.Delimited) string {
	if !source.Header {
		return "NULL AS headings"
	}
	header := fmt.Sprintf("rtrim(records[%d], '\r\n')", g.Titles+1)
	return fmt.Sprintf("list_transform(%s, lambda h: coalesce(%s, '')) AS headings", g.fieldsOf(header), unquoted("trim(h, "+fileBlanks+")"))
}

// places returns the columns that say how many records stand above the rows, how wide a row is, and where each field is.
func (g grammar) places(source sql.Delimited) string {
	var places []string
	for _, f := range source.Fields {
		if source.Header {
			places = append(places, quoted(f.Heading()))
		} else {
			places = append(places, fmt.Sprint(f.Position+1))
		}
	}
	list := "[" + strings.Join(places, ", ") + "]"
	if !source.Header {
		return fmt.Sprintf("0 AS above, %d AS width, %s AS places", source.Width, list)
	}
	folded := func(name string) string { return "lower(translate(" + name + ", " + fileBlanks + " || '_-', ''))" }
	return fmt.Sprintf("%d AS above, len(headings) AS width, list_transform(%s, lambda w: coalesce(list_position(headings, w), "+
		"list_position(list_transform(headings, lambda h: CASE WHEN NOT list_contains(%[2]s, h) THEN %s END), %s))) AS places", g.Titles+1, list, folded("h"), folded("w"))
}

// split returns a query of a table of raw records, in the form of sql.Records.
func (g grammar) split(table string, r sql.Records) string {
	newline := quoted(string(rune(g.Newline)))
	malformed := `contains(record, '"') AND NOT regexp_full_match(record, ` + g.wellFormed + ")"
	fate := sql.Choose(
		"number <= above", sql.Filtered,
		malformed, sql.Choose("lines > 1 OR NOT regexp_full_match(raw, "+quoted(g.record)+")", sql.Fatal, quoted(delimited.MalformedQuotes)),
		"len(fields) <> width", quoted(delimited.WrongFieldCount))
	return fmt.Sprintf(`SELECT (file_number::BIGINT << 32) + number AS %s, name AS %s, record AS %s, lines AS %s, %s AS %s, regexp_full_match(record, %s) AS %s, damaged,
  list_transform(list_select(fields, places), lambda f: %s) AS texts
FROM (SELECT *, %s AS fields FROM (SELECT *, rtrim(raw[:-2], chr(13)) AS record, strlen(raw) - strlen(replace(raw, %s, '')) AS lines FROM %s))`,
		r.Position, r.File, r.Record, r.Lines, fate, r.Fate, g.blank, r.Blank, unquoted("f"), g.fieldsOf("record"), newline, table)
}

// UnlessBlank implements sql.Dialect.
func (Dialect) UnlessBlank(text string) string {
	return fmt.Sprintf("CASE WHEN ltrim(%s, %s) <> '' THEN %[1]s END", text, fileBlanks)
}

// Quoted implements sql.Dialect.
func (Dialect) Quoted(text string, delimiter byte) string {
	return fmt.Sprintf(`CASE WHEN regexp_matches(%s, '^$|["\r\n\x%02x]') THEN '"' || replace(%[1]s, '"', '""') || '"' ELSE %[1]s END`, text, delimiter)
}
