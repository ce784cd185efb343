package sql

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/schema"
)

// ParquetRows is a table with a row for each row of some files that have the same columns. The rest are expressions over it.
type ParquetRows struct {
	Table   string
	File    string   // its place among the files, from 0
	Name    string   // of the file
	Row     string   // its place in the file, from 0
	Columns []string // each of the files' own, as the dialect reads it
}

// Stored is a value of a Parquet file, as its column's natural type.
type Stored struct {
	Result        // null where there is a fault
	Unfit  string // the value as text, where there is one
}

// ReadParquet is Read for Parquet files. Which column is a field's is as the engine found it; the values are the dialect's own.
func (s *Script) ReadParquet(source parquet.Source) (rows *Rows, fate string) {
	position, fate, file, line, record := s.NewName("position"), s.NewName("fate"), s.NewName("file"), s.NewName("line"), s.NewName("record")
	names := []string{position, fate, file, line, record}
	for _, f := range source.Fields {
		names = append(names, s.NewName(f.Name))
	}
	rows = s.From(s.Store(s.Stacked(s.parquetParts(source, names))), names...)
	rows.position = position
	rows.Define(source.File, file)
	rows.Define(source.Line, line)
	rows.Define(source.Record, record)
	for i, name := range names[len(names)-len(source.Fields):] {
		rows.Define(source.Fields[i].ID, name)
	}
	return rows, fate
}

// parquetParts returns a parquetPart for each run of files that have the same columns.
func (s *Script) parquetParts(source parquet.Source, names []string) (parts []string) {
	if s.platform != nil {
		s.stage.Reads = &Reading{View: s.NewView(s.stage.Address + "_records"), Fields: source.Fields}
		table, columns := s.platform.ParquetRecords(s, s.stage.Reads)
		return []string{s.parquetPart(source, names, table, columns, 0)}
	}
	files, err := source.Sight(s.run.Dir)
	if err != nil {
		s.fail(err)
	}
	for first, end := 0, 0; first < len(files); first = end {
		for end < len(files) && slices.Equal(files[end].Names, files[first].Names) && slices.Equal(files[end].Columns, files[first].Columns) {
			end++
		}
		parts = append(parts, s.parquetPart(source, names, s.oracle.ParquetTable(files[first:end]), files[first].Columns, first))
	}
	return parts
}

// parquetPart returns a table of each row's position, fate, file, line, record and fields, by some names. So many files come before these.
func (s *Script) parquetPart(source parquet.Source, names []string, table ParquetRows, columns []parquet.Column, before int) string {
	scope := s.NewScope()
	var faults, values, texts []string
	var shown []schema.Field
	for i, f := range source.Fields {
		column := columns[i]
		stored := s.ParquetValue(scope, table.Columns[column.Place], column)
		value := scope.Convert(stored.Operand, f.Type, nil)
		if faults = append(faults, stored.Fault, value.Fault); !f.Type.Nullable {
			faults = append(faults, Rejects(stored.SQL+" IS NULL", schema.MissingValue.Reason))
		}
		text := scope.Let(First(scope.Spell(stored.Operand, nil).SQL, Where(Refused(stored.Fault), stored.Unfit)))
		values, texts, shown = append(values, s.Cast(value.SQL, f.Type)), append(texts, text), append(shown, schema.Field{Type: stored.Type})
	}
	text, integer := schema.Of(schema.String), schema.Of(schema.Int64)
	fate := scope.Let(s.Cast(First(append(faults, "NULL")...), text))
	position := fmt.Sprintf("(%d + %s) * %d + %s", before, s.Cast(table.File, integer), int64(1)<<40, table.Row)
	values = append([]string{position, fate, table.Name, table.Row + " + 1", Where(fate+" IS NOT NULL", s.Line(texts, shown, ','))}, values...)
	return s.Selected(scope.Over(table.Table), allNamed(values, names))
}

// WriteParquet is Write for a Parquet file, which the dialect reads back for the comparison.
func (r *Rows) WriteParquet(name string, fields []schema.Field, values []Operand, ordered bool) {
	if r.platform != nil {
		r.deliver(Writing{Fields: fields}, r.platform.ParquetColumns(r.Script, fields, values))
		return
	}
	r.Write(name, fields, r.readable(values), ',', ordered)
	r.stage.Outputs[len(r.stage.Outputs)-1].ReadBack = func(path string) string {
		file := parquet.Sighting{Path: path}
		for _, f := range fields {
			file.Names = append(file.Names, f.Heading())
		}
		table := r.oracle.ParquetTable([]parquet.Sighting{file})
		back, read := r.From(table.Table), make([]Operand, len(fields))
		back.position = table.Row
		for i, f := range fields {
			read[i] = r.ParquetValue(back.Scope, table.Columns[i], parquet.Column{Stored: f.Type, Natural: f.Type}).Operand
		}
		line := back.line(fields, back.readable(read), ',')
		return back.lines(Choose(r.oracle.HasColumns(path, table, fields), line, "'<the file has other names or types>'"), true)
	}
}

// readable gives strings one spelling for bytes that were not UTF-8, which a Parquet file has escaped.
func (r *Rows) readable(values []Operand) []Operand {
	values = slices.Clone(values)
	for i, value := range values {
		if value.Type.Kind == schema.String {
			values[i] = Operand{SQL: r.Let(r.oracle.Unescaped(value.SQL)), Type: value.Type}
		}
	}
	return values
}
