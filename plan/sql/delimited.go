package sql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// Delimited is some files to read. Their delimiters, and where their headers stand, are as the engine found them:
// if that is wrong, the dialect finds no header there.
type Delimited struct {
	Files   []delimited.Sighting
	Syntax  delimited.Syntax
	Margins tabular.Margins
	Fixed   *fixed.Source // if the fields have widths
	Header  bool
	Width   int // of a record, where there is no header
	Fields  []tabular.Field
}

// Records is a table with a row for each record of some files, titles and headers included. The rest are its columns.
type Records struct {
	Table    string
	Position string
	File     string
	Record   string // without its line end
	Lines    string // that it takes up
	Fate     string // Filtered above the rows, Fatal where the quotes leave the next record's start unknown, or why its shape is wrong
	Blank    string // whether it holds no value

	// These are expressions over the table.
	Texts   []string                 // of each field, without quotes; null for an empty one that has none
	Marked  []bool                   // of each: only a marker is null
	Damaged func(text string) string // whether a text had bytes that are not UTF-8

	// BrokenTrailers returns a query of the files whose trailers are wrong, given how many rows the one called name has.
	BrokenTrailers func(rows string) string
}

func (s *Script) records(source Delimited) (*Rows, Records) {
	var records Records
	if s.platform != nil {
		s.stage.Reads = &Reading{View: s.NewView(s.stage.Address + "_records"), Text: &source, Fields: source.Fields}
		records = s.platform.Records(s, s.stage.Reads)
	} else {
		records = s.oracle.ReadDelimited(s, source)
	}
	r := s.From(records.Table, records.Position)
	r.position = records.Position
	return r, records
}

// parse defines the fields' columns, and returns the fault of the first that has one.
func (r *Rows) parse(records Records, fields []tabular.Field) string {
	var faults []string
	for i, f := range fields {
		text := Operand{SQL: records.Texts[i], Type: schema.Of(schema.String).OrNull(true)}
		switch {
		case !f.Type.IsString() && f.Type.Kind != schema.Binary:
			text.SQL = r.UnlessBlank(text.SQL)
		case !f.Type.Nullable && !records.Marked[i]:
			text = Operand{SQL: "coalesce(" + text.SQL + ", '')", Type: text.Type.Required()}
		}
		if text.SQL = r.Let(text.SQL); f.Type.IsString() {
			faults = append(faults, Rejects(records.Damaged(text.SQL), schema.NotUTF8.Reason))
		}
		if text.Type.Nullable && !f.Type.Nullable {
			faults = append(faults, Rejects(text.SQL+" IS NULL", schema.MissingValue.Reason))
		}
		if f.Spelling.Marks != (schema.Marks{}) {
			text.SQL = r.Let(r.oracle.Unmarked(text.SQL, f.Spelling.Marks, f.Type.Scale))
		}
		value := r.Convert(text, f.Type, f.Format)
		r.Define(f.ID, r.Called(f.Name, value.SQL))
		faults = append(faults, value.Fault)
	}
	return First(faults...)
}

// Read returns the records of a source's files, with their fates. An empty one that is no row of the schema is Filtered.
// rejected is the same rows with the columns that a reject has.
func (s *Script) Read(source *delimited.Source) (rows, rejected *Rows, fate string) {
	layout := Delimited{Syntax: source.Syntax, Margins: source.Margins, Header: source.Header, Width: source.Width}
	var err error
	if s.oracle != nil {
		layout.Files, err = source.Sight(s.run.Dir)
	}
	return s.readText(source.Source, layout, err)
}

// ReadFixed is Read for fixed-width text.
func (s *Script) ReadFixed(source *fixed.Source) (rows, rejected *Rows, fate string) {
	layout := Delimited{Margins: source.Margins, Fixed: source}
	err := source.Sight(s.run.Dir, func(f *tabular.File, ending string) {
		layout.Files = append(layout.Files, delimited.Sighting{Name: f.Name, Path: f.Path(), Packing: source.Packing, Ending: ending})
	})
	return s.readText(source.Source, layout, err)
}

// readText reads files that have been sighted, unless that has failed.
func (s *Script) readText(source *tabular.Source, layout Delimited, err error) (rows, rejected *Rows, fate string) {
	for i := 0; i < len(layout.Files) && err == nil; i++ {
		layout.Files[i].Path, err = s.run.Readable(layout.Files[i])
	}
	if layout.Fields = source.Fields; err != nil {
		s.fail(err)
		layout.Files = nil
	}
	rows, records := s.records(layout)
	fault := rows.Let(First(records.Fate, rows.parse(records, source.Fields)))
	fate = s.Called("fate", rows.Mark(Choose(records.Fate+" = "+Fatal, Fatal, fault+" IS NOT NULL AND "+records.Blank, Filtered, fault)))
	rows.Define(source.File, records.File)
	rows.Define(source.Record, s.Called("bad_record", rows.Let(Where(fate+" IS NOT NULL", records.Record))))
	lines := rows.Mark(records.Lines)
	if rows.Hold(); s.oracle != nil { // a platform's driver has seen to it
		rows.FailIf(fate+" = "+Fatal, "a quote is not closed properly, or a file ends within a record")
	}
	if layout.Margins.Trailer != nil {
		count := fmt.Sprintf("(SELECT count(*) FROM %s WHERE %s = name AND %s %s %s)", rows.from, records.File, fate, Differs, Filtered)
		s.stage.Checks = append(s.stage.Checks, Check{"a trailer is missing, or counts other rows", "(" + records.BrokenTrailers(count) + ")"})
	}
	lineOf := func(r *Rows) string {
		sum := r.Window("sum("+lines+")", r.ByID(source.File), records.Position)
		return s.Cast(fmt.Sprintf("%s - %s + %d", sum, lines, layout.Margins.Above()+1), schema.Of(schema.Int64))
	}
	if rows.Define(source.FileColumn, records.File); source.LineColumn != 0 {
		rows.Define(source.LineColumn, lineOf(rows))
		rows.Hold()
	}
	rejected = rows.Where("")
	if !source.Rejects.Fail {
		rejected.Define(source.Line, lineOf(rejected))
		rejected = rejected.Where(Refused(fate))
	}
	return rows, rejected, fate
}

// Line returns the record that has some texts as its fields, or null if a required one is null.
func (s *Script) Line(texts []string, fields []schema.Field, delimiter byte) string {
	parts := make([]string, len(texts))
	for i, text := range texts {
		f := fields[i]
		if f.Type.IsString() || f.Type.Kind == schema.Binary || f.Format != nil || !strings.ContainsRune(",;|\t", rune(delimiter)) {
			text = s.Quoted(text, delimiter)
		}
		if parts[i] = text; f.Type.Nullable {
			parts[i] = fmt.Sprintf("coalesce(%s, '')", text)
		}
	}
	return cmp.Or(concatenated(parts, s.Text(string(rune(delimiter))).SQL), "''")
}

// concatenated nests by halves, since a parser's depth is limited.
func concatenated(parts []string, separator string) string {
	if len(parts) <= 4 {
		return strings.Join(parts, " || "+separator+" || ")
	}
	return "(" + concatenated(parts[:len(parts)/2], separator) + ") || " + separator + " || (" + concatenated(parts[len(parts)/2:], separator) + ")"
}
