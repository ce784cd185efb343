package sql

import (
	"fmt"
	"slices"
	"strings"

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
	files, err := source.Sight(s.run.Dir)
	if err != nil {
		s.fail(err)
	}
	position, fate, file, line, record := s.NewName("position"), s.NewName("fate"), s.NewName("file"), s.NewName("line"), s.NewName("record")
	names := []string{position, fate, file, line, record}
	for _, f := range source.Fields {
		names = append(names, s.NewName(f.Name))
	}
	var parts []string
	for first, end := 0, 0; first < len(files); first = end {
		for end < len(files) && slices.Equal(files[end].Names, files[first].Names) && slices.Equal(files[end].Columns, files[first].Columns) {
			end++
		}
		parts = append(parts, s.parquetPart(source, files[first:end], first))
	}
	rows = s.From(s.Store(fmt.Sprintf("SELECT * FROM (%s) AS files(%s)", strings.Join(parts, "\nUNION ALL\n"), strings.Join(names, ", "))), names...)
	rows.position = position
	rows.Define(source.File, file)
	rows.Define(source.Line, line)
	rows.Define(source.Record, record)
	for i, name := range names[len(names)-len(source.Fields):] {
		rows.Define(source.Fields[i].ID, name)
	}
	return rows, fate
}

// parquetPart returns a query of each row's position, fate, file, line, record and fields. So many files come before these.
func (s *Script) parquetPart(source parquet.Source, files []parquet.Sighting, before int) string {
	table, scope := s.ParquetTable(files), s.NewScope()
	var faults, values, texts []string
	var shown []schema.Field
	for i, f := range source.Fields {
		column := files[0].Columns[i]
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
	return fmt.Sprintf("SELECT %s, %s, %s, %s + 1, %s, %s\nFROM %s",
		position, fate, table.Name, table.Row, Where(fate+" IS NOT NULL", s.Line(texts, shown, ',')), strings.Join(values, ", "), scope.Over(table.Table))
}

// WriteParquet is Write for a Parquet file, which the dialect reads back for the comparison.
func (r *Rows) WriteParquet(name string, fields []schema.Field, values []Operand, ordered bool) {
	r.Write(name, fields, r.readable(values), ',', ordered)
	r.stage.Outputs[len(r.stage.Outputs)-1].ReadBack = func(path string) string {
		file := parquet.Sighting{Path: path}
		for _, f := range fields {
			file.Names = append(file.Names, f.Heading())
		}
		table := r.ParquetTable([]parquet.Sighting{file})
		back, read := r.From(table.Table), make([]Operand, len(fields))
		back.position = table.Row
		for i, f := range fields {
			read[i] = r.ParquetValue(back.Scope, table.Columns[i], parquet.Column{Stored: f.Type, Natural: f.Type}).Operand
		}
		line := back.line(fields, back.readable(read), ',')
		return back.lines(Choose(r.HasColumns(path, table, fields), line, "'<the file has other names or types>'"), true)
	}
}

// readable gives strings one spelling for bytes that were not UTF-8, which a Parquet file has escaped.
func (r *Rows) readable(values []Operand) []Operand {
	values = slices.Clone(values)
	for i, value := range values {
		if value.Type.Kind == schema.String {
			values[i] = Operand{SQL: r.Let(r.Unescaped(value.SQL)), Type: value.Type}
		}
	}
	return values
}
