package spark

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// The driver's view of a source has some columns of its own, and then field_1, field_2 and so on.

// columnsOf names those of the driver's view. It returns the names of its own, and those of the fields.
func columnsOf(s *sql.Script, r *sql.Reading, suffix string, own ...string) (table string, names, fields []string) {
	var selected []sql.Named
	for _, column := range own {
		selected = append(selected, sql.Named{Value: column, Name: s.NewName(column)})
	}
	for i, f := range r.Fields {
		selected = append(selected, sql.Named{Value: fmt.Sprintf("field_%d", i+1), Name: s.NewName(f.Name + suffix)})
	}
	for _, column := range selected {
		names = append(names, column.Name)
	}
	return s.Selected(r.View, selected), names[:len(own)], names[len(own):]
}

// Records implements sql.Platform.
func (Dialect) Records(s *sql.Script, r *sql.Reading) sql.Records {
	table, own, texts := columnsOf(s, r, "_text", "row_position", "source_file", "source_record", "line_count", "shape_fault", "is_blank", "is_damaged")
	records := sql.Records{Table: table, Position: own[0], File: own[1], Record: own[2], Lines: own[3], Fate: own[4], Blank: own[5], Texts: texts}
	records.Damaged = func(value string) string { return own[6] + ` AND contains(` + value + `, '\ufffd')` }
	for _, f := range r.Fields {
		records.Marked = append(records.Marked, f.Spelling.NullMarker() != "")
	}
	return records
}

// ParquetRecords implements sql.Platform. The driver takes a column only where Spark can have it as StoredType with no loss.
func (Dialect) ParquetRecords(s *sql.Script, r *sql.Reading) (sql.ParquetRows, []parquet.Column) {
	table, own, stored := columnsOf(s, r, "_stored", "file_number", "source_file", "row_index")
	var columns []parquet.Column
	for i, f := range r.Fields {
		refuseInParquet(s, f.Field)
		natural := StoredType(f.Type).OrNull(true)
		columns = append(columns, parquet.Column{Place: i, Stored: natural, Natural: natural})
	}
	return sql.ParquetRows{Table: table, File: own[0], Name: own[1], Row: own[2], Columns: stored}, columns
}

// StoredType returns the widest type like a field's. The SQL then rejects the values that the field has no room for.
func StoredType(t schema.Type) schema.Type {
	switch {
	case t.IsString():
		return text
	case t.IsInteger():
		return bigint
	case t.Kind == schema.Decimal:
		return schema.DecimalOf(schema.MaxPrecision, t.Scale)
	}
	return t
}

func refuseInParquet(s *sql.Script, f schema.Field) {
	if f.Type.Kind == schema.Time || isUnsigned(f.Type) {
		s.Refuse(fmt.Sprintf("the %s column %s in Parquet", f.Type.Kind, f.Name), "")
	}
}

// ParquetValue implements sql.Dialect.
func (Dialect) ParquetValue(s *sql.Scope, stored string, column parquet.Column) sql.Stored {
	t, value, fault := column.Natural, stored, ""
	switch {
	case t.IsFloat():
		value, fault = cast(stored+" + 0D", t), sql.Rejects("NOT "+isFinite(stored), sql.Unreadable)
	case t.IsTemporal():
		fault = sql.Rejects("year("+stored+") NOT BETWEEN 1 AND 9999", sql.OutOfRange)
	case t.IsString():
		fault = sql.Rejects("NOT is_valid_utf8("+stored+")", schema.NotUTF8.Reason)
	}
	fault = s.Let(fault)
	return sql.Stored{Result: sql.Result{Operand: sql.Operand{SQL: s.Let(sql.Where(sql.InPlay(fault), value)), Type: t}, Fault: fault}, Unfit: cast(stored, text)}
}

// ParquetColumns implements sql.Platform.
func (Dialect) ParquetColumns(s *sql.Script, fields []schema.Field, values []sql.Operand) (columns []sql.Named) {
	for i, f := range fields {
		value := values[i].SQL
		if refuseInParquet(s, f); f.Type.Kind == schema.TimestampTZ {
			value = "CAST(" + value + " AS TIMESTAMP)"
		}
		columns = append(columns, sql.Named{Value: value, Name: s.Name(f.Heading())})
	}
	return columns
}

// UnlessBlank implements sql.Dialect.
func (Dialect) UnlessBlank(value string) string {
	return sql.Where(fmt.Sprintf("ascii(%s) BETWEEN 33 AND 126 OR NOT rlike(%[1]s, %s)", value, quoted("^"+anySpace+`*+\z`)), value)
}

// Quoted implements sql.Dialect.
func (Dialect) Quoted(value string, delimiter byte) string {
	return quotedField(value, "", delimited.Syntax{Delimiter: string(delimiter), Ending: "\n"})
}

// clashes returns the condition that a text holds one of a layout's marks, or could make one with what follows it.
func clashes(value string, syntax delimited.Syntax) string {
	within, atEnd := syntax.Clashes()
	var tests []string
	for _, mark := range slices.Compact(slices.Sorted(slices.Values(within))) {
		tests = append(tests, "contains("+value+", "+quoted(mark)+")")
	}
	for _, mark := range atEnd {
		tests = append(tests, "endswith("+value+", "+quoted(mark)+")")
	}
	return strings.Join(tests, " OR ")
}

func quotedField(value, nullMarker string, syntax delimited.Syntax) string {
	needed := fmt.Sprintf("%s IN (%s) OR %s", value, quotedList(slices.Compact([]string{"", nullMarker})), clashes(value, syntax))
	return sql.Choose(needed, inQuotes(value, quoted(string(syntax.QuoteMark()))), value)
}

// Field implements sql.Dialect, for delimited text with no escape.
func (Dialect) Field(s *sql.Scope, value string, f schema.Field, layout sql.Written) sql.Outcome {
	null, out := f.Spelling.NullMarker(), sql.Outcome{Value: value}
	isPlain := !f.Type.IsString() && f.Type.Kind != schema.Binary && f.Format == nil && null == "" && strings.Trim(layout.Delimiter+layout.Ending, ",;|\t\r\n") == ""
	switch {
	case layout.QuoteAll && !f.Spelling.Bare:
		out.Value = inQuotes(value, quoted(string(layout.QuoteMark())))
	case isPlain:
	case layout.Unquoted:
		out.Fault = sql.Rejects(clashes(value, layout.Syntax), delimited.AmbiguousText)
	default:
		out.Value = quotedField(value, null, layout.Syntax)
	}
	if null != "" {
		out.Value = s.Let(out.Value)
		out.Fault = sql.First(out.Fault, sql.Rejects(out.Value+" = "+quoted(null), delimited.AmbiguousText))
	}
	if f.Type.Nullable {
		out.Value = "coalesce(" + out.Value + ", " + quoted(null) + ")"
	}
	return out
}

// Export implements sql.Dialect, for all but JSON and XML.
func (Dialect) Export(s *sql.Scope, values []sql.Operand, layout sql.Layout) sql.Outcome {
	var parts []string
	for i, value := range values {
		spelled := s.Spell(value, layout.Fields[i].Format).SQL
		switch layout.Format {
		case sql.DelimitedRecord:
			parts = append(parts, quoted(strings.Repeat(string(layout.Delimiter), min(i, 1))), s.Quoted(spelled, layout.Delimiter))
		case sql.Netstrings:
			parts = append(parts, fmt.Sprintf("coalesce(concat(octet_length(%s), ':', %[1]s), '-')", spelled), "','")
		case sql.DataStageBuffer:
			switch value.Type.Kind {
			case schema.Decimal:
				spelled = asInDataStage(s, value)
			case schema.Bool:
				spelled = cast("int("+value.SQL+")", text)
			}
			parts = append(parts, spelled, "'|'")
		default:
			s.Refuse("a record of "+strings.ToUpper(string(layout.Format)), string(layout.Format))
		}
	}
	return measured(s, "concat_ws('', "+strings.Join(parts, ", ")+")", schema.MaxTextBytes+1)
}
