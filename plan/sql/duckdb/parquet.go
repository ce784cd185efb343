package duckdb

import (
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// ParquetTable implements sql.Oracle. Columns go by their place, since DuckDB renames those that differ only in case.
func (Dialect) ParquetTable(files []parquet.Sighting) sql.ParquetRows {
	var paths, names []string
	for _, f := range files {
		paths, names = append(paths, quoted(literalPath.Replace(f.Path))), append(names, quoted(f.Name))
	}
	rows := sql.ParquetRows{File: "file_number", Name: "[" + strings.Join(names, ", ") + "][file_number::BIGINT + 1]", Row: "row_in_file"}
	for i := range files[0].Names {
		rows.Columns = append(rows.Columns, fmt.Sprint("stored_", i+1))
	}
	rows.Table = fmt.Sprintf("(SELECT *, file_index AS file_number, file_row_number AS row_in_file FROM read_parquet([%s], hive_partitioning = false) AS file(%s))",
		strings.Join(paths, ", "), strings.Join(rows.Columns, ", "))
	return rows
}

// ParquetValue implements sql.Dialect.
func (d Dialect) ParquetValue(s *sql.Scope, stored string, column parquet.Column) sql.Stored {
	natural, value, fault, unfit := column.Natural.OrNull(true), stored, "", ""
	switch fromText := column.Stored.IsString(); {
	case column.Stored.Kind == schema.Null:
		value = "NULL"
	case column.IsUUID && natural.Kind == schema.Binary:
		value = "unhex(replace(" + stored + "::VARCHAR, '-', ''))"
	case natural.Kind == schema.Binary:
		if fromText {
			value = "encode(" + stored + "::VARCHAR)"
		}
		fault = sql.Rejects(fmt.Sprintf("octet_length(%s) > %d", value, schema.MaxBinaryBytes), schema.TooLong.Reason)
	case natural.IsString() && !fromText && !column.IsUUID:
		value = s.Let("try(decode(" + stored + "))")
		fault, unfit = sql.Rejects(stored+" IS NOT NULL AND "+value+" IS NULL", schema.NotUTF8.Reason), escaped(stored)
	case natural.IsFloat():
		value, fault = sql.Choose(stored+" = 0", "0", stored), sql.Rejects("NOT isfinite("+stored+")", schema.NotNumber.Reason)
		unfit = sql.Choose("isnan("+stored+")", "'NaN'", stored+" > 0", "'+Inf'", "'-Inf'")
	case natural.IsTemporal():
		value, fault, unfit = d.parquetMoment(s, stored, column)
	}
	fault = s.Let(fault)
	return sql.Stored{Result: sql.Result{Operand: sql.Operand{SQL: s.Let(sql.Where(sql.InPlay(fault), s.Cast(value, natural))), Type: natural}, Fault: fault}, Unfit: unfit}
}

// escaped returns some bytes as text, with \xNN for each that is no part of a character.
func escaped(bytes string) string {
	const character = "'[cd].[89ab].|e.(?:[89ab].){2}|f.(?:[89ab].){3}|..'"
	return fmt.Sprintf(`array_to_string(list_transform(regexp_extract_all(lower(hex(%s)), %s), lambda c: coalesce(try(decode(unhex(c))), regexp_replace(c, '(..)', '\\x\1', 'g'))), '')`,
		bytes, character)
}

func (d Dialect) parquetMoment(s *sql.Scope, stored string, column parquet.Column) (value, fault, unfit string) {
	kind := column.Natural.Kind
	if value = s.Cast(stored, column.Natural); kind == schema.Timestamp || kind == schema.TimestampTZ { // by no session's zone
		value = sql.Choose("isfinite("+stored+")", "make_timestamp(epoch_us("+stored+"))", stored+"::VARCHAR::TIMESTAMP")
	}
	value = s.Let(value)
	first, last := column.Natural.Span()
	inRange := fmt.Sprintf("%s BETWEEN %s AND %s", value, d.Literal(column.Natural, schema.IntValue(first)), d.Literal(column.Natural, schema.IntValue(last)))
	fault, unfit = sql.Rejects("NOT "+inRange, schema.Overflow.Reason), value+"::VARCHAR"
	if kind != schema.Time { // the year before 1 is 0
		unfit = sql.Choose("isfinite("+value+")",
			fmt.Sprintf(`if(year(%s) < 0, '-', '') || printf('%%04d', abs(year(%[1]s))) || regexp_replace(replace(%s, ' (BC)', ''), '^\d+', '')`, value, unfit), unfit)
	}
	if !column.InNanos {
		return value, fault, unfit
	}
	nanos := s.Let("try(epoch_ns(" + stored + "))")
	spelled := "make_timestamp_ns(" + nanos + ")::VARCHAR"
	if kind == schema.Time {
		spelled = stored + "::VARCHAR"
	}
	lost := nanos + " % 1000 <> 0"
	return value, sql.First(fault, sql.Rejects(lost, schema.LostDigits.Reason)), sql.Choose(lost, spelled, unfit)
}

// HasColumns implements sql.Oracle.
func (d Dialect) HasColumns(path string, rows sql.ParquetRows, fields []schema.Field) string {
	var names, got, want []string
	for i, f := range fields {
		if names = append(names, quoted(f.Heading())); f.Type.Kind == schema.Null {
			continue
		}
		name := strings.ReplaceAll(d.Type(f.Type), " ", "")
		if f.Type.Kind == schema.TimestampTZ {
			name += " WITH TIME ZONE"
		}
		got, want = append(got, "typeof("+rows.Columns[i]+")"), append(want, quoted(name))
	}
	return fmt.Sprintf("(SELECT list(name ORDER BY column_id)[2:] FROM parquet_schema(%s)) = [%s] AND [%s] = [%s]",
		quoted(literalPath.Replace(path)), strings.Join(names, ", "), strings.Join(got, ", "), strings.Join(want, ", "))
}

// Unescaped implements sql.Oracle.
func (Dialect) Unescaped(text string) string {
	return fmt.Sprintf(`regexp_replace(%s, '(?:\\x[89a-f][0-9a-f]|%s)+', '%[2]s', 'g')`, text, Undecodable)
}
