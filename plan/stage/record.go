package stage

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// RecordFormat is what column_import and column_export share.
type RecordFormat struct {
	Format    lang.Choice `hcl:"format" choices:"delimited json xml" doc:"How a record is written; delimited by default, with a file's rules for quotes and nulls."`
	Delimiter lang.Text   `hcl:"delimiter" doc:"One character; a comma by default."`
	Root      lang.Text   `hcl:"root" doc:"The name of the XML root element. By default any is read, and row is written."`
	Keep      lang.Flag   `hcl:"keep" doc:"Keeps the columns that the new ones are made from."`
}

// pathsDoc is how a schema places fields.
const pathsDoc = " A field's place in JSON or XML is its name, or its `header` in the schema: for JSON a key or a JSON Pointer, such as `/payee/name` or `/lines/0`; " +
	"for XML a path from the root element, such as `payee/name` or `amount/@currency`."

func (f *RecordFormat) name() string { return cmp.Or(f.Format.Value, "delimited") }

// layout arranges some fields, which are named at a place.
func (f *RecordFormat) layout(s *Stage, fields []record.Field, at hcl.Range) (layout record.Layout) {
	onlyFor := func(format, name string, attr lang.Attr) {
		if attr.Set && f.name() != format && !f.Format.Bad {
			s.diags().Error(diag.InvalidValue, attr.At, "%s has no meaning for the format %s", name, f.name()).WithFix("Remove it, or write format = %q.", format)
		}
	}
	onlyFor("delimited", "delimiter", f.Delimiter.Attr)
	onlyFor("xml", "root", f.Root.Attr)
	var err error
	switch f.name() {
	case "json":
		layout, err = record.JSON(fields)
	case "xml":
		if f.Root.Unknown {
			layout, err = record.XML(fields, "")
		} else {
			layout, err = record.XML(fields, f.Root.Value)
		}
	default:
		layout = record.Delimited(fields, f.delimiter(s))
	}
	if err != nil {
		s.diags().Error(diag.InvalidValue, at, "%s", err).WithFix("Correct the name, or give the column a header in a schema.")
	}
	return layout
}

func (f *RecordFormat) delimiter(s *Stage) byte {
	if stated := known(&f.Delimiter); len(stated) == 1 && !strings.ContainsAny(stated, "\"\r\n\x00") {
		return stated[0]
	} else if f.Delimiter.OK() && !f.Delimiter.Unknown {
		s.diags().Error(diag.InvalidValue, f.Delimiter.At, "%q cannot be a delimiter", stated).WithFix(`Use one ASCII character, such as ";" or "\t", that is not a quote or a line end.`)
	}
	return ','
}

// left returns the columns that remain once some have been made into others.
func (f *RecordFormat) left(columns, used link.Columns) link.Columns {
	if f.Keep.Value {
		return columns
	}
	return without(columns, used)
}

// widen returns a schema's fields, each of which must hold all the values of its column, and those columns.
func (p *program) widen(in *link.Input, ref *lang.SchemaRef) (fields []record.Field, used link.Columns) {
	s := p.stage
	for _, field := range ref.Schema.Fields {
		name := lang.Label{Name: field.Name, At: ref.At}
		from := in.Column(name, s.diags())
		if used = append(used, from); !from.Sound() {
			continue
		}
		if !field.Type.Holds(from.Type) || from.Type.Nullable && !field.Type.Nullable {
			s.diags().Error(diag.TypeMismatch, name.At, "%s is %s, but the schema says %s", from.Name, from.Type, field.Type).
				WithFix("Widen the type in the schema, or convert the column first with a modify stage.")
			continue
		}
		value := s.assign(from.Expr(), field.Type, name, false)
		fields = append(fields, record.Field{Field: field, ID: p.defineField(field, name, value)})
	}
	return fields, used
}

func fieldsOf(columns link.Columns) []record.Field {
	fields := make([]record.Field, len(columns))
	for i, c := range columns {
		fields[i] = record.Field{Field: schema.Field{Name: c.Name, Type: c.Type}, ID: c.ID}
	}
	return fields
}

func (f *RecordFormat) translated(fields []record.Field) sql.Layout {
	return sql.Layout{Format: sql.RecordFormat(f.name()), Fields: plainFields(fields), Delimiter: cmp.Or(f.Delimiter.Value, ",")[0], Root: f.Root.Value}
}

func plainFields(fields []record.Field) (plain []schema.Field) {
	for _, f := range fields {
		plain = append(plain, f.Field)
	}
	return plain
}

// exportSQL defines the column with the record of some fields, and returns its fault.
func exportSQL(rows *sql.Rows, export *record.Export, layout sql.Layout) (fault string) {
	var values []sql.Operand
	for _, f := range export.Fields {
		values = append(values, rows.Of(link.Column{ID: f.ID, Type: f.Type}))
	}
	outcome := rows.Export(rows.Scope, values, layout)
	rows.Define(export.Column, outcome.Value)
	return rows.Mark(outcome.Fault)
}
