package sql

import (
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/schema"
)

// JSONLines is a table with a row for each line of some files that is not blank. The rest are its columns.
type JSONLines struct {
	Table                        string
	Position, File, Line, Record string
	Damaged                      string // whether it had bytes that are not UTF-8
	IsNull                       string // whether it is the word null
}

// ReadJSONLines is Read for JSON Lines.
func (s *Script) ReadJSONLines(source *jsonl.Source) (rows, rejected *Rows, fate string) {
	files, err := source.Sight(s.run.Dir)
	var readable []delimited.Sighting
	for i := 0; i < len(files) && err == nil; i++ {
		readable = append(readable, delimited.Sighting{Name: files[i].Name, Path: files[i].Path(), Packing: source.Packing})
		readable[i].Path, err = s.run.Readable(readable[i])
	}
	if err != nil {
		s.fail(err)
	}
	lines, layout := s.oracle.SplitJSONLines(s, readable), Layout{Format: JSONRecord}
	rows = s.From(lines.Table, lines.Position, lines.File, lines.Line, lines.Record, lines.Damaged, lines.IsNull)
	rows.position = lines.Position
	for _, f := range source.Fields {
		layout.Fields = append(layout.Fields, f.Field)
	}
	record := Operand{SQL: lines.Record, Type: schema.Of(schema.String)}
	values, fault := rows.Import(record, layout)
	for i, f := range source.Fields {
		rows.Define(f.ID, values[i])
	}
	fate = rows.Mark(First(Rejects(lines.Damaged, schema.NotUTF8.Reason, lines.IsNull, "wrong_shape"), fault))
	rows.Define(source.File, lines.File)
	rows.Define(source.Line, lines.Line)
	rows.Define(source.FileColumn, lines.File)
	rows.Define(source.LineColumn, lines.Line)
	rows.Define(source.Record, lines.Record)
	layout.Fields = slices.DeleteFunc(layout.Fields, func(f schema.Field) bool { return slices.Contains(source.MayBeAbsent, f.Name) })
	if len(layout.Fields) > 0 {
		sound := rows.Where("coalesce(" + fate + ", '') NOT IN ('malformed_json', 'wrong_shape', 'invalid_encoding')")
		text := sound.ByID(source.Record)[0]
		s.stage.Checks = append(s.stage.Checks, Check{"no row has the key of some column", "(" + s.oracle.UnmetKeys(sound.table(), text, layout.Fields) + ")"})
	}
	return rows, rows.Where(""), fate
}

// WriteJSONLines is Write for JSON Lines, which the dialect reads back for the comparison.
func (r *Rows) WriteJSONLines(name string, fields []schema.Field, values []Operand, compression tabular.Compression, ordered bool) {
	line := []schema.Field{{Name: "line", Type: schema.Of(schema.String)}}
	shown := func(rows *Rows, record string) []Operand {
		return []Operand{{SQL: rows.Let(r.oracle.Unescaped(`replace(` + record + `, '\\x', '\x')`)), Type: line[0].Type}}
	}
	r.Write(name, line, shown(r, r.Export(r.Scope, values, Layout{Format: JSONRecord, Fields: fields}).Value), ',', ordered)
	r.stage.Outputs[len(r.stage.Outputs)-1].ReadBack = func(path string) string {
		table, record, position := r.oracle.JSONValues(path, compression)
		back := r.From(table, record, position)
		back.position = position
		return back.lines(back.line(line, shown(back, record), ','), true)
	}
}
