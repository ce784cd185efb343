package duckdb

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// literal is quoted for text that may hold a zero byte.
func literal(text string) string {
	if !strings.Contains(text, "\x00") {
		return quoted(text)
	}
	return "(" + strings.ReplaceAll(quoted(text), "\x00", "' || chr(0) || '") + ")"
}

// matching returns the regular expression of a text.
func matching(text string) (pattern string) {
	for _, r := range text {
		pattern += fmt.Sprintf(`\x{%x}`, r)
	}
	return pattern
}

// Unmarked implements sql.Oracle.
func (Dialect) Unmarked(number string, m schema.Marks, scale int) string {
	number = "trim(" + number + ", " + fileBlanks + ")"
	pattern, plain := `[+-]?\d+`, fmt.Sprintf("%s || 'e-%d'", number, scale)
	if m.Point != schema.NoMark {
		whole := `\d*`
		if plain = number; m.Thousands != "" {
			whole, plain = `(?:\d*|[1-9]\d{0,2}(?:`+matching(m.Thousands)+`\d{3})+)`, "replace("+number+", "+literal(m.Thousands)+", '')"
		}
		pattern, plain = `[+-]?`+whole+`(?:`+matching(m.Point)+`\d*)?(?:[eE][+-]?\d+)?`, "replace("+plain+", "+literal(m.Point)+", '.')"
	}
	return fmt.Sprintf("CASE regexp_full_match(%s, %s) WHEN true THEN %s WHEN false THEN 'no number' END", number, quoted(pattern), plain)
}

// Marked implements sql.Oracle.
func (Dialect) Marked(number string, m schema.Marks) string {
	if m.Point == schema.NoMark {
		return `replace(regexp_replace(` + number + `, '^(-?)0\.', '\1'), '.', '')`
	}
	part := func(n int) string { return fmt.Sprintf(`regexp_extract(%s, '^(-?)(\d*)(.*)', %d)`, number, n) }
	return fmt.Sprintf(`%s || replace(ltrim(reverse(regexp_replace(reverse(%s), '\d{3}', '\0,', 'g')), ','), ',', %s) || replace(%s, '.', %s)`,
		part(1), part(2), literal(m.Thousands), part(3), literal(m.Point))
}

// lacking returns the regular expression of a character that an encoding lacks.
func lacking(e text.Encoding) string {
	const lastInUse = 0x2ffff
	vetter, class, first := (&text.Vetting{Encoding: e}).NewVetter(), `[^\x00-\x7f`, rune(0)
	for r := rune(utf8.RuneSelf); r <= lastInUse && (r <= 0xffff || e.Charmap() == nil); r++ {
		if has := vetter.Survives([]byte(string(r))); has && first == 0 {
			first = r
		} else if !has && first != 0 {
			class, first = class+fmt.Sprintf(`\x{%x}-\x{%x}`, first, r-1), 0
		}
	}
	return class + "]"
}

// Field implements sql.Dialect.
func (Dialect) Field(s *sql.Scope, value string, f schema.Field, layout sql.Written) (o sql.Outcome) {
	if layout.Fixed {
		o = fixedField(s, value, f, layout.Ending)
	} else {
		o = delimitedField(value, f.Spelling, layout)
	}
	if e := layout.Packing.Encoding; f.Type.IsString() && !e.HasEveryCharacter() {
		o.Fault = sql.First(sql.Rejects("regexp_matches("+value+", "+quoted(lacking(e))+")", schema.NotEncodable.Reason), o.Fault)
	}
	return o
}

func delimitedField(value string, spelling schema.Spelling, layout sql.Written) (o sql.Outcome) {
	within, atEnd := layout.Clashes()
	var patterns []string
	for i, mark := range slices.Concat(within, atEnd) {
		if patterns = append(patterns, matching(mark)); i >= len(within) {
			patterns[i] += "$"
		}
	}
	clashes, null := "regexp_matches("+value+", "+quoted(strings.Join(patterns, "|"))+")", literal(spelling.NullMarker())
	escaped := func(escape byte, marks ...string) string {
		return fmt.Sprintf(`regexp_replace(%s, '[%s]', %s, 'g')`, value, matching(strings.Join(marks, "")), quoted(strings.ReplaceAll(string(escape), `\`, `\\`)+`\0`))
	}
	switch quote := layout.QuoteMark(); {
	case quote != 0:
		escape := cmp.Or(layout.Escape, quote)
		o.Value = fmt.Sprintf("CASE WHEN %t OR %s IN ('', %s) OR %s THEN %s || %s || %[5]s ELSE %[2]s END",
			layout.QuoteAll && !spelling.Bare, value, null, clashes, quoted(string(quote)), escaped(escape, string(quote), string(escape)))
	case layout.Escape != 0:
		o.Value = escaped(layout.Escape, layout.Escapable()...)
	default:
		o.Value, o.Fault = value, sql.Rejects(clashes, delimited.AmbiguousText)
	}
	if spelling.NullMarker() != "" {
		o.Fault = sql.First(o.Fault, sql.Rejects(o.Value+" = "+null, delimited.AmbiguousText))
	}
	o.Value = "coalesce(" + o.Value + ", " + null + ")"
	return o
}

func fixedField(s *sql.Scope, value string, f schema.Field, ending string) sql.Outcome {
	c := fixed.CellOf(f)
	pad, edge := "rpad", "ends_with"
	if c.Right {
		pad, edge = "lpad", "starts_with"
	}
	padded := func(text string) string {
		return fmt.Sprintf("%s(%s, %d, %s)", pad, text, c.Width, literal(string(c.Fill)))
	}
	cell, null := padded(value), padded(literal(c.Null))
	if c.ZeroFilled {
		cell = fmt.Sprintf("CASE WHEN starts_with(%s, '-') THEN '-' || lpad(%[1]s[2:], %d - 1, '0') ELSE lpad(%[1]s, %[2]d, '0') END", value, c.Width)
	}
	cell = s.Let(cell)
	ambiguous := []string{"regexp_matches(" + value + ", " + quoted(`\r|\n|`+matching(cmp.Or(ending, "\n"))) + ")"}
	if c.Fill != ' ' {
		ambiguous = append(ambiguous, edge+"("+value+", "+literal(string(c.Fill))+")")
	}
	if c.Null != "" {
		ambiguous = append(ambiguous, cell+" = "+null)
	}
	return sql.Outcome{
		Value: "coalesce(" + cell + ", " + null + ")",
		Fault: sql.Rejects(fmt.Sprintf("length(%s) > %d", value, c.Width), schema.TooLong.Reason, sql.Any(ambiguous...), delimited.AmbiguousText),
	}
}

// Filled implements sql.Oracle.
func (Dialect) Filled(template, rows string) string {
	filled := literal(template)
	for _, match := range regexp.MustCompile(`\{rows:?(\d*)\}`).FindAllStringSubmatch(template, -1) {
		filled = fmt.Sprintf("replace(%s, %s, printf('%%0%sd', %s))", filled, quoted(match[0]), cmp.Or(match[1], "1"), rows)
	}
	return filled
}

// FileText implements sql.Oracle.
func (Dialect) FileText(path string) string {
	return fmt.Sprintf("(SELECT coalesce(try(decode(content)), %s) AS text, 0 AS place FROM read_blob(%s))", mended, quoted(literalPath.Replace(path)))
}

// Pieces implements sql.Oracle.
func (Dialect) Pieces(texts, ending string, width int) string {
	piece := `(?s:.*?` + matching(ending) + `|.+)`
	if ending == "" {
		piece = `(?s:` + anyCharacters(width) + `|.+)`
	}
	return fmt.Sprintf(`SELECT '"' || replace(piece, '"', '""') || '"' FROM (SELECT place, unnest(pieces) AS piece, generate_subscripts(pieces, 1) AS number
FROM (SELECT place, regexp_extract_all(text, %s) AS pieces FROM %s)) ORDER BY place NULLS LAST, number`, quoted(piece), texts)
}

// anyCharacters returns the regular expression of so many. One repetition goes no higher than 1000.
func anyCharacters(n int) string {
	return strings.Repeat(".{1000}", n/1000) + fmt.Sprintf(".{%d}", n%1000)
}
