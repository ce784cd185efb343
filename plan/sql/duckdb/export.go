package duckdb

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Export implements sql.Dialect.
func (Dialect) Export(s *sql.Scope, values []sql.Operand, layout sql.Layout) sql.Outcome {
	w := &recordWriter{Scope: s, fields: layout.Fields}
	for i, value := range values {
		w.texts = append(w.texts, s.Spell(value, layout.Fields[i].Format).SQL)
		// No escape is more than six times what it stands for, and a heading is written at most twice.
		w.most += 6*sql.MostBytes(value) + 12*int64(len(layout.Fields[i].Heading())+len(layout.Root)+1)
		if format := layout.Fields[i].Format; format != nil {
			w.most += schema.MaxTextBytes
		}
	}
	switch layout.Format {
	case sql.DelimitedRecord:
		w.delimited(string(layout.Delimiter))
	case sql.JSONRecord:
		w.json(stepsOf(layout.Fields, jsonSteps))
	case sql.XMLRecord:
		root := stepsOf(layout.Fields, xmlSteps)
		root.name = cmp.Or(layout.Root, "row")
		w.xml(root)
	case sql.Netstrings:
		for _, text := range w.texts {
			w.add(fmt.Sprintf("coalesce(strlen(%s) || ':' || %[1]s, '-')", text), "','")
		}
	case sql.DataStageBuffer:
		for i, text := range w.texts {
			w.add(asInDataStage(text, w.fields[i].Type), "'|'")
		}
	}
	record := measured(s, concatenated(append(w.parts, "''")...), w.most)
	if len(w.inXML) > 0 {
		const barred = `'[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}` + Undecodable + "]'"
		record.Fault = sql.First(sql.Rejects("regexp_matches("+concatenated(w.inXML...)+", "+barred+")", "invalid_character"), record.Fault)
	}
	if len(w.inJSON) > 0 {
		record.Fault = sql.First(sql.Rejects("contains("+concatenated(w.inJSON...)+", '"+Undecodable+"')", schema.NotUTF8.Reason), record.Fault)
	}
	return record
}

// recordWriter gathers a record's parts. One that is null is left out.
type recordWriter struct {
	*sql.Scope
	fields []schema.Field
	texts  []string // of the fields
	parts  []string
	most   int64    // bytes
	inXML  []string // texts that may have a character that XML cannot hold
	inJSON []string // texts that may not be UTF-8
}

func (w *recordWriter) add(parts ...string) { w.parts = append(w.parts, parts...) }

// isFreeText reports whether a field's text can hold any character.
func isFreeText(f schema.Field) bool { return f.Type.IsString() || f.Format != nil }

func (w *recordWriter) delimited(delimiter string) {
	special := quoted(fmt.Sprintf(`^$|["\r\n\x%02x]`, delimiter))
	for i, text := range w.texts {
		if i > 0 {
			w.add(quoted(delimiter))
		}
		if f := w.fields[i]; isFreeText(f) || f.Type.Kind == schema.Binary || !strings.ContainsAny(delimiter, ",;|\t") {
			text = fmt.Sprintf(`CASE WHEN regexp_matches(%s, %s) THEN '"' || replace(%[1]s, '"', '""') || '"' ELSE %[1]s END`, text, special)
		}
		w.add(text)
	}
}

func (w *recordWriter) json(at *pathStep) {
	if at.field >= 0 {
		text, f := w.texts[at.field], w.fields[at.field]
		if isFreeText(f) {
			w.inJSON, text = append(w.inJSON, text), jsonString(text)
		} else if !f.Type.IsNumber() && f.Type.Kind != schema.Bool {
			text = `'"' || ` + text + ` || '"'`
		}
		w.add("coalesce(" + text + ", 'null')")
		return
	}
	brackets := "[]"
	for i, next := range at.next {
		if next.name != strconv.Itoa(i) {
			brackets = "{}"
		}
	}
	before := brackets[:1]
	for _, next := range at.next {
		switch {
		case brackets == "[]":
			w.add(quoted(before))
		case strings.ContainsFunc(next.name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }):
			w.add(quoted(before), jsonString(quoted(next.name)), "':'")
		default:
			w.add(quoted(before + `"` + next.name + `":`))
		}
		w.json(next)
		before = ","
	}
	w.add(quoted(brackets[1:]))
}

// jsonString quotes as RFC 8785 does. DuckDB differs only in the case of hexadecimal digits.
func jsonString(text string) string {
	pieces := fmt.Sprintf(`regexp_extract_all(CAST(to_json(%s) AS VARCHAR), '\\u....|\\.|[^\\]+')`, text)
	return fmt.Sprintf(`list_aggr(list_transform(%s, lambda x: CASE WHEN x[1] = '\' THEN lower(x) ELSE x END), 'string_agg', '')`, pieces)
}

func (w *recordWriter) xml(at *pathStep) {
	closing := quoted("</" + at.name + ">")
	if len(at.next) == 0 {
		w.add(quoted("<"+at.name+">") + " || " + w.xmlText(at.field) + " || " + closing)
		return
	}
	w.add(quoted("<" + at.name))
	var elements []*pathStep
	for _, next := range at.next {
		if name, isAttribute := strings.CutPrefix(next.name, "@"); isAttribute {
			w.add(quoted(" "+name+`="`) + " || " + w.xmlText(next.field) + ` || '"'`)
		} else {
			elements = append(elements, next)
		}
	}
	if w.add("'>'"); at.field >= 0 {
		w.add(w.xmlText(at.field))
	}
	for _, element := range elements {
		w.xml(element)
	}
	w.add(closing)
}

func (w *recordWriter) xmlText(field int) string {
	text := w.texts[field]
	if !isFreeText(w.fields[field]) {
		return text
	}
	w.inXML = append(w.inXML, text)
	for pair := range slices.Chunk([]string{"'&'", "amp", "'<'", "lt", "'>'", "gt", `'"'`, "quot", "chr(9)", "#9", "chr(10)", "#10", "chr(13)", "#13"}, 2) {
		text = fmt.Sprintf("replace(%s, %s, '&%s;')", text, pair[0], pair[1])
	}
	return text
}

// asInDataStage gives a decimal a place for its sign, all its digits and a point, and makes a bool a digit.
func asInDataStage(text string, t schema.Type) string {
	switch t.Kind {
	case schema.Bool:
		return "CAST(CAST(" + text + " AS BOOLEAN) AS INTEGER)"
	case schema.Decimal:
		digits := "ltrim(" + text + ", '-0')"
		if t.Scale == 0 {
			digits += " || '.'"
		}
		return fmt.Sprintf("CASE WHEN starts_with(%s, '-') THEN '-' ELSE ' ' END || lpad(%s, %d, '0')", text, digits, t.Precision+1)
	}
	return text
}
