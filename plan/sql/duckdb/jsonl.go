package duckdb

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// SplitJSONLines implements sql.Oracle. DuckDB's read_json keeps no line numbers, and no text of a bad line.
func (Dialect) SplitJSONLines(s *sql.Script, files []delimited.Sighting) sql.JSONLines {
	l := sql.JSONLines{
		Position: s.NewName("position"), File: s.NewName("file"), Line: s.NewName("line"), Record: s.NewName("record"),
		Damaged: s.NewName("damaged"), IsNull: s.NewName("is_null"),
	}
	var paths, names []string
	for _, f := range files {
		paths, names = append(paths, quoted(literalPath.Replace(f.Path))), append(names, quoted(f.Name))
	}
	l.Table = s.Store(fmt.Sprintf(`SELECT (file_number << 32) + number AS %s, [%s][file_number + 1] AS %s, number AS %s, rtrim(raw, chr(13)) AS %s,
  damaged AND contains(raw, '%s') AS %s, regexp_full_match(raw, '%s*null%[8]s*') AS %s
FROM (SELECT file_number, damaged, unnest(records) AS raw, generate_subscripts(records, 1) AS number
FROM (SELECT file_number, text IS NULL AS damaged, string_split(regexp_replace(coalesce(text, %s), '^\x{FEFF}', ''), chr(10)) AS records
FROM (SELECT file_index::BIGINT AS file_number, content, try(decode(content)) AS text FROM read_blob([%s]))))
WHERE NOT regexp_full_match(raw, '%[8]s*')`,
		l.Position, strings.Join(names, ", "), l.File, l.Line, l.Record, Undecodable, l.Damaged, jsonSpace, l.IsNull, mended, strings.Join(paths, ", ")))
	return l
}

// UnmetKeys implements sql.Oracle.
func (Dialect) UnmetKeys(table, record string, fields []schema.Field) string {
	var unmet []string
	var add func(at *pathStep, pointer string)
	add = func(at *pathStep, pointer string) {
		for _, next := range at.next {
			below := pointer + "/" + toPointer.Replace(next.name)
			unmet = append(unmet, fmt.Sprintf("bool_or(json_type(value, %s) = 'OBJECT') AND NOT bool_or(json_exists(value, %s))", quoted(cmp.Or(pointer, "$")), quoted(below)))
			add(next, below)
		}
	}
	add(stepsOf(fields, jsonSteps), "")
	return fmt.Sprintf("SELECT 1 FROM (SELECT CASE WHEN json_valid(%s) THEN %[1]s END AS value FROM %s) HAVING list_bool_or([%s])", record, table, strings.Join(unmet, ", "))
}

// JSONValues implements sql.Oracle.
func (Dialect) JSONValues(path string, compression tabular.Compression) (table, text, position string) {
	return fmt.Sprintf("(SELECT json::VARCHAR AS value, row_number() OVER () AS number FROM read_json_objects(%s, format = 'newline_delimited', compression = %s, hive_partitioning = false))",
		quoted(literalPath.Replace(path)), quoted(strings.Replace(string(compression), "none", "uncompressed", 1))), "value", "number"
}
