package stage

import (
	"cmp"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var delimitedFormat = &fileFormat{
	name: "delimited", noun: "delimited text", stream: true,
	settings: []string{"compression", "encoding", "header", "delimiter"},
	reader:   readDelimited, writer: writeDelimited,
}

func readDelimited(f *fileSource) fileReader {
	source := &delimited.Source{Source: &f.files, Delimiter: f.stage.delimiter(&f.Path, &f.Delimiter), Header: f.hasHeader()}
	if f.Schema.OK() {
		source.Width = len(f.Schema.Schema.Fields)
	}
	return fileReader{operator: source, sql: func(q *sql.Script) (rows, rejected *sql.Rows, fate string) { return q.Read(source) }}
}

func writeDelimited(f *fileTarget) fileWriter {
	target := &delimited.Target{Fields: f.fields, Delimiter: cmp.Or(f.stage.delimiter(&f.Path, &f.Delimiter), ','), Packing: f.stage.File.Packing}
	if f.stage.File.Ending = "\n"; f.hasHeader() && len(f.fields) > 0 {
		f.stage.File.Header = target.HeaderLine()
	}
	return fileWriter{operator: target, sql: func(rows *sql.Rows, fields []schema.Field, values []sql.Operand, ordered bool) {
		rows.Write(f.stage.Address(), fields, values, target.Delimiter, ordered)
	}}
}

// delimiter returns a file's delimiter, or 0 if neither its extension nor the stated one says.
func (s *Stage) delimiter(file, stated *lang.Text) byte {
	extension := extensionOf(file.Value)
	switch {
	case stated.OK() && !stated.Unknown:
		if len(stated.Value) == 1 && !strings.ContainsAny(stated.Value, "\"\r\n\x00") {
			return stated.Value[0]
		}
		s.diags().Error(diag.InvalidValue, stated.At, "%q cannot be a delimiter", stated.Value).WithFix(`Use one ASCII character, such as ";" or "\t", that is not a quote or a line end.`)
	case extension == ".tsv" || extension == ".tab":
		return '\t'
	case extension == ".psv":
		return '|'
	}
	return 0
}
