package duckdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

// Import implements sql.Oracle.
func (Dialect) Import(s *sql.Scope, record sql.Operand, layout sql.Layout) (values []string, fault string) {
	read := delimitedTexts
	switch layout.Format {
	case sql.JSONRecord:
		read = jsonTexts
	case sql.XMLRecord:
		read = xmlTexts
	}
	texts, fault := read(s, record.SQL, layout)
	faults := []string{fault}
	for i, f := range layout.Fields {
		text := s.Let(texts[i])
		if !f.Type.IsString() && f.Type.Kind != schema.Binary {
			text = s.Let(sql.Where("NOT regexp_full_match("+text+", '"+anySpace+"*')", text))
		}
		value := s.Convert(sql.Operand{SQL: text, Type: schema.Of(schema.String).OrNull(true)}, f.Type, f.Format)
		if values, faults = append(values, value.SQL), append(faults, value.Fault); !f.Type.Nullable {
			faults = append(faults, sql.Rejects(text+" IS NULL", schema.MissingValue.Reason))
		}
	}
	return values, s.Let(sql.First(faults...))
}

// delimitedTexts reads a record by its grammar: fields, quoted or not, each of which ends at a delimiter.
func delimitedTexts(s *sql.Scope, record string, layout sql.Layout) (texts []string, fault string) {
	field := fmt.Sprintf(`("(?:[^"]|"")*"|[^"\x%02x][^\x%02[1]x]*|)\x%02[1]x`, layout.Delimiter)
	ended := record + " || " + quoted(string(layout.Delimiter))
	fields := s.Let(fmt.Sprintf("regexp_extract_all(%s, '%s', 1)", ended, field))
	for i, f := range layout.Fields {
		raw := fmt.Sprintf("%s[%d]", fields, i+1)
		bare := raw
		if f.Type.Nullable {
			bare = "nullif(" + raw + ", '')"
		}
		texts = append(texts, fmt.Sprintf(`CASE WHEN starts_with(%s, '"') THEN replace(%[1]s[2:-2], '""', '"') ELSE %s END`, raw, bare))
	}
	return texts, sql.Rejects(
		fmt.Sprintf("NOT regexp_full_match(%s, '(?:%s)*')", ended, field), "malformed_quotes",
		fmt.Sprintf("len(%s) <> %d", fields, len(layout.Fields)), "wrong_field_count")
}

const (
	jsonSpace  = `[ \t\r\n]`
	jsonQuoted = `"(?:[^"\\\x00-\x1f]|\\.)*"`
	// strictJSON bars what DuckDB would let by: NaN, infinities and a comma with nothing after it.
	strictJSON = `(?:[\]}:]|` + jsonSpace + `|(?:,` + jsonSpace + `*)?(?:` + jsonQuoted + `|[-+.0-9eE]|true|false|null|[\[{]))*`
	// jsonToken is a key with its colon, another string, a number or a word, or else one character.
	jsonToken = jsonQuoted + `(?:` + jsonSpace + `*:)?|[-+.\w]+|(?s:.)`
)

var arrayIndex = lazy.Regexp(`^(0|[1-9][0-9]*)$`)

// jsonTexts lets DuckDB find its way in an outline of the record, since it would read a number as a float and respell an object.
// There each value is [first, inside, last]: the places of its first and last tokens, around an object, an array or a zero.
func jsonTexts(s *sql.Scope, record string, layout sql.Layout) (texts []string, fault string) {
	tokens := s.Let(sql.Where(fmt.Sprintf("json_valid(%s) AND regexp_full_match(%[1]s, '%s')", record, strictJSON),
		fmt.Sprintf("regexp_extract_all(%s, '%s')", record, jsonToken)))
	outline := s.Let("list_aggr(list_transform(" + tokens + ", lambda x, i: CASE WHEN x IN ('{', '[') THEN concat('[', i, ',', x) WHEN x IN ('}', ']') THEN concat(x, ',', i, ']') " +
		"WHEN x = ',' OR x <= ' ' OR ends_with(x, ':') THEN x ELSE concat('[', i, ',0,', i, ']') END), 'string_agg', '')")

	var steps []*pathStep
	var pointers []string
	var add func(at *pathStep, pointer string)
	add = func(at *pathStep, pointer string) {
		steps, pointers = append(steps, at), append(pointers, quoted(pointer+"/0"), quoted(pointer+"/2"))
		for _, next := range at.next {
			add(next, pointer+"/1/"+toPointer.Replace(next.name))
		}
	}
	add(stepsOf(layout.Fields, jsonSteps), "")
	places := s.Let(fmt.Sprintf("CAST(json_extract_string(%s, [%s]) AS INTEGER[])", outline, strings.Join(pointers, ", ")))

	texts = make([]string, len(layout.Fields))
	var misshapen []string
	for i, at := range steps {
		from, to := fmt.Sprintf("%s[%d]", places, 2*i+1), fmt.Sprintf("%s[%d]", places, 2*i+2)
		first := tokens + "[" + from + "]"
		switch {
		case at.field >= 0:
			texts[at.field] = fmt.Sprintf(`CASE WHEN starts_with(%s, '"') THEN json_extract_string(%[1]s, '$') WHEN %[1]s <> 'null' THEN %s END`,
				first, glued(tokens+"["+from+":"+to+"]", "''"))
		case slices.ContainsFunc(at.next, func(next *pathStep) bool { return arrayIndex().MatchString(next.name) }):
			misshapen = append(misshapen, first+" NOT IN ('null', '{', '[')")
		default:
			misshapen = append(misshapen, first+" NOT IN ('null', '{')")
		}
	}
	repeats := "len(list_filter(json_keys(" + outline + ", '$..*'), lambda x: list_unique(x) < len(x))) > 0"
	return texts, sql.Rejects(record+" IS NOT NULL AND "+tokens+" IS NULL OR "+repeats, "malformed_json", strings.Join(misshapen, " OR "), "wrong_shape")
}

// xmlTexts calls a helper, which returns a JSON array of the fault and then each field's text.
func xmlTexts(s *sql.Scope, record string, layout sql.Layout) (texts []string, fault string) {
	s.Unverified("finding the fields of XML, since DuckDB has no parser for it: Go's encoding/xml does that on both sides")
	var paths []string
	for _, f := range layout.Fields {
		paths = append(paths, f.Heading())
	}
	found := s.Let(fmt.Sprintf("json_extract_string(partita_xml_fields(%s, %s, %s), '$[*]')", record, quoted(layout.Root), quoted(strings.Join(paths, " "))))
	for i := range layout.Fields {
		texts = append(texts, fmt.Sprintf("%s[%d]", found, i+2))
	}
	return texts, found + "[1]"
}
