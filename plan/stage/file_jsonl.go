package stage

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/jsonl"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var jsonLinesFormat = &fileFormat{
	name: "jsonl", noun: "JSON Lines", extensions: []string{".jsonl", ".ndjson"}, settings: []string{"compression", "may_be_absent", "file_column", "line_column"}, stream: true,
	reader: readJSONLines, writer: writeJSONLines,
}

func (s *Stage) jsonLayout(fields []tabular.Field, at hcl.Range) *record.JSONRows {
	layout, err := jsonl.LayoutOf(fields)
	if err != nil {
		s.diags().Error(diag.InvalidValue, at, "%s", err).WithFix("Correct the column's header in the schema.")
	}
	return layout
}

// mayBeAbsent checks the columns of a schema whose keys need not be in any row.
func (s *Stage) mayBeAbsent(columns *lang.Names, ref *lang.SchemaRef) (absent []string) {
	if !ref.OK() {
		return nil
	}
	var names []string
	for _, field := range ref.Schema.Fields {
		names = append(names, field.Name)
	}
	for _, column := range columns.Items {
		switch i := slices.Index(names, column.Name); {
		case i < 0:
			s.diags().Error(diag.UnknownColumn, column.At, "the schema has no column %s", column.Name).Suggest(column.Name, names)
		case !ref.Schema.Fields[i].Type.Nullable:
			s.diags().Error(diag.InvalidValue, column.At, "%s is required, so a row that lacks it is rejected", column.Name).WithFix("Make it nullable in the schema.")
		}
		absent = append(absent, column.Name)
	}
	return absent
}

func readJSONLines(f *fileSource) fileReader {
	source := &jsonl.Source{Source: &f.files, Layout: f.stage.jsonLayout(f.files.Fields, f.Schema.At)}
	source.MayBeAbsent = f.stage.mayBeAbsent(&f.MayBeAbsent, &f.Schema)
	return fileReader{operator: source, sql: func(q *sql.Script) (rows, rejected *sql.Rows, fate string) { return q.ReadJSONLines(source) }}
}

func writeJSONLines(f *fileTarget) fileWriter {
	layout, packing := f.stage.jsonLayout(f.fields, f.Schema.At), f.stage.File.Packing
	f.stage.File.Ending = "\n"
	return fileWriter{
		operator: &tabular.Writer{Packing: packing, NewEncoder: func(*flow.Lane) tabular.Encoder { return layout.NewWriter() }},
		sql: func(rows *sql.Rows, fields []schema.Field, values []sql.Operand, ordered bool) {
			rows.WriteJSONLines(f.stage.Address(), fields, values, packing.Compression, ordered)
		},
	}
}
