package stage

import (
	"cmp"
	"strings"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/fixed"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
)

var fixedFormat = &fileFormat{
	name: "fixed", noun: "fixed-width text", extensions: []string{".fwf"}, settings: textSettings("allow_short"), stream: true,
	reader: readFixed, writer: writeFixed,
}

// maxRecordWidth keeps a record within the limit, whatever its characters.
const maxRecordWidth = tabular.MaxRecordBytes / 4

// measure spells a record's fields, and gives each its width.
func (f *Formatted) measure(s *Stage, fields []tabular.Field) {
	f.spell(s, fields)
	total := 0
	for i := range fields {
		field := &fields[i]
		field.Spelling.Width = cmp.Or(field.Spelling.Width, field.Type.Length)
		switch cell := fixed.CellOf(field.Field); {
		case cell.Width == 0:
			s.diags().Error(diag.MissingAttribute, s.Head, "the column %s has no width", field.Name).
				WithFix(`Declare it in a schema as a column block, with its type and its width.`)
		case len([]rune(cell.Null)) <= cell.Width && !strings.ContainsAny(cell.Null, "\r\n"):
		case !field.Type.Nullable: // it is never written, and could not be read
			field.Spelling.Null = nil
		default:
			s.diags().Error(diag.InvalidValue, s.Head, "the null marker %q does not fit in the column %s", cell.Null, field.Name).WithFix("Give the column a null_marker of its own.")
		}
		total += field.Spelling.Width
	}
	if total > maxRecordWidth {
		s.diags().Error(diag.InvalidValue, s.Head, "a record would have %d characters, and the limit is %d", total, maxRecordWidth).WithFix("Check the columns' widths.")
	}
}

// fixedEnding is ending for records that nothing but their ending tells apart.
func (f *Formatted) fixedEnding(s *Stage) string {
	ending := f.ending(s)
	if ending != fixed.NoEnding && len([]rune(strings.TrimRight(ending, "\r\n"))) > 1 {
		s.diags().Error(diag.InvalidValue, f.RecordEnding.At, "%q cannot end a fixed-width record", ending).WithFix("Use one character, a line end, or the one and then the other.")
	}
	return ending
}

func readFixed(f *fileSource) fileReader {
	source := &fixed.Source{Source: &f.files, Ending: f.fixedEnding(f.stage), Margins: f.margins(), AllowShort: f.AllowShort.Value}
	if source.Ending == fixed.NoEnding && (f.SkipLines.Set || f.AllowShort.Set) {
		f.stage.diags().Error(diag.InvalidValue, f.RecordEnding.At, "a file with no line ends has no lines to skip, and no short ones").WithFix("Remove skip_lines and allow_short.")
	}
	if f.Schema.OK() {
		all := make([]tabular.Field, len(f.Schema.Schema.Fields))
		for i, field := range f.Schema.Schema.Fields {
			all[i].Field = field
		}
		f.measure(f.stage, all)
		for _, field := range all {
			source.Cells = append(source.Cells, fixed.CellOf(field.Field))
		}
		for i, field := range f.files.Fields {
			f.files.Fields[i].Field = all[field.Position].Field
		}
	}
	return fileReader{operator: source, sql: func(q *sql.Script) (rows, rejected *sql.Rows, fate string) { return q.ReadFixed(source) }}
}

func writeFixed(f *fileTarget) fileWriter {
	f.measure(f.stage, f.fields)
	target := &fixed.Target{Fields: f.fields, Ending: cmp.Or(f.fixedEnding(f.stage), "\n"), Packing: f.stage.File.Packing}
	if target.Ending == fixed.NoEnding {
		target.Ending = ""
	}
	w := fileWriter{operator: target}
	target.Trailer = f.textWriter(&w, sql.Written{Fixed: true, Syntax: delimited.Syntax{Ending: target.Ending}}, nil, target.Rule)
	return w
}
