package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/plan/sql"
)

// fixedRecords returns a query of a table of fixed-width texts, in the form of sql.Records.
func fixedRecords(texts, ending string, source sql.Delimited, r sql.Records) string {
	width := source.Fixed.Width()
	records := fmt.Sprintf("list_transform(string_split(text, %s)[:CASE WHEN text = '' OR ends_with(text, %[1]s) THEN -2 ELSE -1 END], lambda l: rtrim(l, chr(13)))", literal(ending))
	misfit := sql.Rejects(fmt.Sprintf("length(record) <> %d", width), fixed.WrongLength)
	switch {
	case ending == fixed.NoEnding:
		records = `regexp_extract_all(regexp_replace(text, '\r?\n?\x1a?$', ''), ` + quoted(`(?s:`+anyCharacters(width)+`|.+)`) + ")"
		misfit = sql.Where(fmt.Sprintf("length(record) < %d", width), sql.Fatal)
	case source.Fixed.AllowShort:
		wrong, at := []string{fmt.Sprintf("length(record) > %d", width)}, 0
		for _, c := range source.Fixed.Cells {
			if at += c.Width; c.Right {
				wrong = append(wrong, fmt.Sprintf("length(record) BETWEEN %d AND %d", at-c.Width+1, at-1))
			}
		}
		misfit = sql.Rejects(sql.Any(wrong...), fixed.WrongLength)
	}
	return fmt.Sprintf(`SELECT (file_number::BIGINT << 32) + number AS %s, name AS %s, record AS %s, 1 AS %s, %s AS %s, regexp_full_match(record, '[ \t\r\n\x1a]*') AS %s, damaged, record
FROM (SELECT * EXCLUDE (records), unnest(records) AS record, generate_subscripts(records, 1) AS number FROM (SELECT file_number, name, damaged, %s AS records FROM %s))`,
		r.Position, r.File, r.Record, r.Lines, misfit, r.Fate, r.Blank, records, texts)
}

// fixedText returns the text of the cell at a position, or null.
func fixedText(cells []fixed.Cell, position int) string {
	start, c, trim := 1, cells[position], "rtrim"
	for _, before := range cells[:position] {
		start += before.Width
	}
	if c.Right {
		trim = "ltrim"
	}
	return fmt.Sprintf("nullif(%s(substr(record, %d, %d), %s), %s)", trim, start, c.Width, literal(string(c.Fill)), literal(c.Null))
}

// withoutMargins returns a table of files' texts without their margins. A trailer is a list of lines.
func withoutMargins(texts string, layout delimited.Sighting, source sql.Delimited) string {
	if !source.Margins.Any() {
		return texts
	}
	ending := literal(layout.Ending)
	lines := fmt.Sprintf("(SELECT * EXCLUDE (text), string_split(text, %s)[%d:] AS lines FROM %s)", ending, source.Margins.Above()+1, texts)
	if len(source.Margins.Trailer) == 0 {
		return fmt.Sprintf("(SELECT * EXCLUDE (lines), coalesce(array_to_string(lines, %s), '') AS text FROM %s)", ending, lines)
	}
	const blanks = `' ' || chr(9) || chr(10) || chr(13) || chr(26)`
	return fmt.Sprintf(`(SELECT * EXCLUDE (lines, last), list_transform(list_select(lines, last), lambda l: rtrim(l, %s)) AS trailer,
  coalesce(array_to_string(list_append(lines[:last[1] - 1], ''), %s), '') AS text
FROM (SELECT *, list_filter(list_transform(lines, lambda l, i: CASE WHEN rtrim(l, %[1]s) <> '' THEN i END), lambda i: i IS NOT NULL)[-%[3]d:] AS last FROM %s))`,
		blanks, ending, len(source.Margins.Trailer), lines)
}

// brokenTrailers returns a query of the files whose trailers are wrong, given an expression of how many rows the one called name has.
func brokenTrailers(texts []string, source sql.Delimited, rows string) string {
	var right []string
	for i, line := range source.Margins.Trailer {
		pattern := quoted(line.Pattern.String())
		right = append(right, fmt.Sprintf("regexp_matches(trailer[%d], %s)", i+1, pattern))
		for group := range line.Pattern.NumSubexp() {
			right = append(right, fmt.Sprintf("TRY_CAST(regexp_extract(trailer[%d], %s, %d) AS BIGINT) = %s", i+1, pattern, group+1, rows))
		}
	}
	return "SELECT 1 FROM (SELECT name, trailer FROM " + strings.Join(texts, " UNION ALL SELECT name, trailer FROM ") + ") WHERE (" + sql.All(right...) + ") IS NOT TRUE"
}
