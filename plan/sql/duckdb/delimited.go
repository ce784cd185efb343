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

// Marks of several characters, and escaped ones, are swapped for one of these each while a text is taken apart.
const (
	firstEscaped                       = '\U0010FFE0'
	wideEnding, wideDelimiter, noQuote = "\U0010FFF0", "\U0010FFF1", "\U0010FFF2"
)

// grammar is the regular expressions of one layout, as literals.
type grammar struct {
	delimited.Sighting
	delimiter, newline, quote        string // one character each
	swaps                            []swap
	record, wellFormed, field, blank string
}

// swap is a text of the file, what stands in for it, and what it means within a value.
type swap struct{ raw, standIn, plain string }

func grammarOf(layout delimited.Sighting, syntax delimited.Syntax) grammar {
	g := grammar{Sighting: layout, quote: noQuote}
	if syntax.Delimiter, syntax.Ending = layout.Delimiter, layout.Ending; !syntax.Unquoted {
		g.quote = string(syntax.QuoteMark())
	}
	for i, plain := range syntax.Escapable() {
		g.swaps = append(g.swaps, swap{string(syntax.Escape) + plain, string(firstEscaped + rune(i)), plain})
	}
	single := func(mark, standIn string) string {
		if len(mark) == 1 && mark != "\x00" {
			return mark
		}
		g.swaps = append(g.swaps, swap{mark, standIn, mark})
		return standIn
	}
	g.newline, g.delimiter = single(layout.Ending, wideEnding), single(layout.Delimiter, wideDelimiter)
	delimiter, newline, quote := matching(g.delimiter), matching(g.newline), matching(g.quote)
	inQuotes := quote + `(?:[^` + quote + `]|` + quote + quote + `)*` + quote
	bare := func(notFirst string) string {
		return `(?:[^` + quote + notFirst + delimiter + newline + `][^` + delimiter + newline + `]*)?`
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
	field, filler := "("+inQuotes+"|"+bare("")+")"+delimiter, `[`+delimiter+` \t\r\n\x1a]`
	if layout.Spaced {
		field = " ?" + field
	}
	g.record, g.wellFormed, g.field = fields(bare(""))+newline, quoted(fields("")), quoted(field)
	g.blank = quoted(`(?:` + filler + `|` + quote + quote + `(?:` + filler + `|$))*`)
	return g
}

// swapped replaces some of the three forms of each swap with another.
func (g grammar) swapped(text string, forms func(swap) (from, to string)) string {
	for _, s := range g.swaps {
		from, to := forms(s)
		text = "replace(" + text + ", " + literal(from) + ", " + literal(to) + ")"
	}
	return text
}

func (g grammar) restored(text string) string {
	return g.swapped(text, func(s swap) (from, to string) { return s.standIn, s.raw })
}

// fieldsOf returns the list of a well-formed record's fields, still in their quotes.
func (g grammar) fieldsOf(record string) string {
	delimiter := quoted(g.delimiter)
	if g.Spaced {
		return fmt.Sprintf("regexp_extract_all(' ' || %s || %s, %s, 1)", record, delimiter, g.field)
	}
	return fmt.Sprintf(`CASE WHEN contains(%s, %[4]s) THEN regexp_extract_all(%[1]s || %s, %s, 1) ELSE string_split(%[1]s, %[2]s) END`, record, delimiter, g.field, quoted(g.quote))
}

// withoutEnding returns a raw record without its ending.
func (g grammar) withoutEnding(raw string) string {
	if delimited.EndsLines(g.Ending) {
		return "rtrim(" + raw + "[:-2], chr(13))"
	}
	return raw + "[:-2]"
}

func (g grammar) unquoted(field string) string {
	text := fmt.Sprintf(`CASE WHEN starts_with(%s, %s) THEN replace(substr(%[1]s, 2, length(%[1]s) - 2), %[3]s, %[2]s) WHEN %[1]s <> '' THEN %[1]s END`,
		field, quoted(g.quote), quoted(g.quote+g.quote))
	return g.swapped(text, func(s swap) (from, to string) { return s.standIn, s.plain })
}

// ReadDelimited implements sql.Oracle.
func (Dialect) ReadDelimited(s *sql.Script, source sql.Delimited) sql.Records {
	r := sql.Records{
		Position: s.NewName("position"), File: s.NewName("file"), Record: s.NewName("record"),
		Lines: s.NewName("lines"), Fate: s.NewName("fate"), Blank: s.NewName("blank"),
	}
	r.Damaged = func(text string) string { return "damaged AND contains(" + text + ", '" + Undecodable + "')" }
	var parts, texts []string
	for first := 0; first < len(source.Files) || len(parts) == 0; {
		layout, end := delimited.Sighting{Delimiter: ",", Ending: "\n"}, first
		for ; end < len(source.Files) && (end == first || layoutOf(source.Files[end]) == layout); end++ {
			layout = layoutOf(source.Files[end])
		}
		text := withoutMargins(textsOf(source.Files[first:end], first), layout, source)
		if texts, first = append(texts, text), end; source.Fixed != nil {
			parts = append(parts, fixedRecords(text, layout.Ending, source, r))
		} else {
			g := grammarOf(layout, source.Syntax)
			parts = append(parts, g.split(s.Store(g.records(source, text)), source, r))
		}
	}
	r.Table = "(" + strings.Join(parts, "\nUNION ALL\n") + ")"
	r.BrokenTrailers = func(rows string) string { return brokenTrailers(texts, source, rows) }
	for i, f := range source.Fields {
		text, marker := fmt.Sprintf("texts[%d]", i+1), f.Spelling.NullMarker()
		switch {
		case source.Fixed != nil:
			text, marker = fixedText(source.Fixed.Cells, f.Position), source.Fixed.Cells[f.Position].Null
		case source.Syntax.QuotedNull:
			text = fmt.Sprintf("nullif(coalesce(%s, ''), %s)", text, literal(marker))
		case marker != "":
			text = fmt.Sprintf("CASE WHEN raws[%d] <> %s THEN coalesce(%s, '') END", i+1, literal(marker), text)
		}
		r.Texts, r.Marked = append(r.Texts, text), append(r.Marked, marker != "")
	}
	return r
}

func layoutOf(file delimited.Sighting) delimited.Sighting {
	file.Name, file.Path = "", ""
	return file
}

// literalPath keeps a path from being taken for a pattern.
var literalPath = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// mended is a blob, content, as text with Undecodable for each bad byte. It works on the blob's own text, where all
// but plain ASCII is written as \xNN. One more bad byte is put at the end, so that every run of good ones has one after it.
var mended = strings.ReplaceAll(`decode(regexp_replace(content::VARCHAR || '\xFF', `+
	`'((?:[^\\]|\\x(?:[0-7].|(?:C[^01]|D.)~|(?:E0\\x[AB].|ED\\x[89].|E[^0D]~)~|(?:F0\\x[9AB].|F4\\x8.|F[1-3]~)~~))*)\\x..', `+
	`'\1\\xF4\\x8F\\xBF\\xBF', 'g')::BLOB)[:-2]`, "~", `\\x[89AB].`)

// textsOf returns a table of some files' texts. So many files come before these.
func textsOf(listed []delimited.Sighting, before int) string {
	var paths, names []string
	for _, f := range listed {
		paths, names = append(paths, quoted(literalPath.Replace(f.Path))), append(names, quoted(f.Name))
	}
	files := fmt.Sprintf("(SELECT %d + file_index AS file_number, [%s][file_index::BIGINT + 1] AS name, content, try(decode(content)) AS text FROM read_blob([%s]))",
		before, strings.Join(names, ", "), strings.Join(paths, ", "))
	if len(listed) == 0 {
		files = "(SELECT 0 AS file_number, '' AS name, ''::BLOB AS content, '' AS text)"
	}
	return fmt.Sprintf(`(SELECT file_number, name, text IS NULL AS damaged, regexp_replace(coalesce(text, %s), '^\x{FEFF}', '') AS text FROM %s)`, mended, files)
}

// records returns a query of the raw records of a table of texts, each with where its file has the fields.
func (g grammar) records(source sql.Delimited, texts string) string {
	text, ending := "text", literal(g.Ending)
	if !strings.ContainsAny(g.Ending, "\r\n") {
		text = `regexp_replace(text, ` + quoted(`(^|`+matching(g.Ending)+`)[\r\n]+$`) + `, '\1')`
	}
	text = g.swapped(fmt.Sprintf("CASE WHEN %s = '' OR ends_with(%[1]s, %s) THEN %[1]s ELSE %[1]s || %[2]s END", text, ending), func(s swap) (from, to string) { return s.raw, s.standIn })
	// The text is left behind before unnest, which copies its input's columns for each batch that it gives.
	return fmt.Sprintf(`SELECT * EXCLUDE (records), unnest(records) AS raw, generate_subscripts(records, 1) AS number
FROM (SELECT file_number, name, damaged, records, %s
FROM (SELECT *, %s FROM (SELECT *, regexp_extract_all(%s, %s) AS records FROM %s)))`,
		g.places(source), g.headings(source), text, quoted(g.record+"|(?s:.+)"), texts)
}

func (g grammar) headings(source sql.Delimited) string {
	if !source.Header {
		return "NULL AS headings"
	}
	header := g.withoutEnding(fmt.Sprintf("records[%d]", g.Titles+1))
	return fmt.Sprintf("list_transform(%s, lambda h: coalesce(%s, '')) AS headings", g.fieldsOf(header), g.unquoted("trim(h, "+fileBlanks+")"))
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
		return fmt.Sprintf("0 AS above, %d + %t::INT AS width, %s AS places", source.Width, source.Syntax.Final, list)
	}
	folded := func(name string) string { return "lower(translate(" + name + ", " + fileBlanks + " || '_-', ''))" }
	return fmt.Sprintf("%d AS above, len(headings) + (%[5]t AND headings[-1] <> '')::INT AS width, list_transform(%[2]s, lambda w: coalesce(list_position(headings, w), "+
		"list_position(list_transform(headings, lambda h: CASE WHEN NOT list_contains(%[2]s, h) THEN %s END), %s))) AS places", g.Titles+1, list, folded("h"), folded("w"), source.Syntax.Final)
}

// split returns a query of a table of raw records, in the form of sql.Records.
func (g grammar) split(table string, source sql.Delimited, r sql.Records) string {
	malformed := "contains(record, " + quoted(g.quote) + ") AND NOT regexp_full_match(record, " + g.wellFormed + ")"
	fate := sql.Choose(
		"number <= above", sql.Filtered,
		"NOT ends_with(raw, "+quoted(g.newline)+")", sql.Fatal,
		malformed, sql.Choose("contains("+g.restored("record")+", "+literal(g.Ending)+") OR NOT regexp_full_match(raw, "+quoted(g.record)+")", sql.Fatal, quoted(delimited.MalformedQuotes)),
		fmt.Sprintf("len(fields) <> width OR %t AND fields[-1] <> ''", source.Syntax.Final), quoted(delimited.WrongFieldCount))
	lines := "1"
	if last := g.Ending[len(g.Ending)-1:]; last == "\n" || g.Ending == "\r" {
		lines = fmt.Sprintf("strlen(%s) - strlen(replace(%[1]s, %s, ''))", g.restored("raw"), quoted(last))
	}
	return fmt.Sprintf(`SELECT (file_number::BIGINT << 32) + number AS %s, name AS %s, %s AS %s, %s AS %s, %s AS %s, regexp_full_match(record, %s) AS %s, damaged,
  list_transform(list_select(fields, places), lambda f: %s) AS texts, list_transform(list_select(fields, places), lambda f: %s) AS raws
FROM (SELECT *, %s AS fields FROM (SELECT *, %s AS record FROM %s))`,
		r.Position, r.File, g.restored("record"), r.Record, lines, r.Lines, fate, r.Fate, g.blank, r.Blank,
		g.unquoted("f"), g.restored("f"), g.fieldsOf("record"), g.withoutEnding("raw"), table)
}

// UnlessBlank implements sql.Dialect.
func (Dialect) UnlessBlank(text string) string {
	return fmt.Sprintf("CASE WHEN ltrim(%s, %s) <> '' THEN %[1]s END", text, fileBlanks)
}

// Quoted implements sql.Dialect.
func (Dialect) Quoted(text string, delimiter byte) string {
	return fmt.Sprintf(`CASE WHEN regexp_matches(%s, '^$|["\r\n\x%02x]') THEN '"' || replace(%[1]s, '"', '""') || '"' ELSE %[1]s END`, text, delimiter)
}
