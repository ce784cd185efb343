package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var columnImportKind = &Kind{
	Role: "stage", Name: "column_import", New: func() Spec { return &columnImport{} },
	Doc: "Splits the record in one column into typed columns. Numbers are read from their digits, so decimals stay exact. " +
		"A field that is absent is null; a malformed record, a repeated field or a bad value rejects the row." + pathsDoc +
		" A JSON object or array can be read into a string, as its text. XML names match whatever their namespace, and no DTD is used.",
	Example: `stage "column_import" "parsed" {
  input  = source.customers
  column = "customer"
  format = "json"
  schema = schema.order
}`,
}

type columnImport struct {
	OneInput
	Sortable
	Column lang.Text      `hcl:"column,required" doc:"The string column that holds the record."`
	Schema lang.SchemaRef `hcl:"schema,required" doc:"The record's fields, as schema.NAME. All are validated."`
	RecordFormat
	Rejecting
	Described

	stage    *Stage
	input    *link.Input
	operator record.Import
}

func (c *columnImport) Derive(s *Stage) {
	c.stage, c.input = s, s.takeStated(&c.OneInput, &c.Sort)
	from := link.Columns{c.input.Named(&c.Column, s.diags())}
	if t := from[0].Type; from[0].Sound() && !t.IsString() {
		s.diags().Error(diag.TypeMismatch, c.Column.At, "a record is a string, but %s is %s", from[0].Name, t.Required()).WithFix("Name a string column.")
	}
	rows := c.input.With(c.left(c.input.Columns, from))
	if rows.Broken = rows.Broken || !c.Schema.OK(); c.Schema.OK() {
		for _, field := range c.Schema.Schema.Fields {
			column := s.newColumn(field.Name, field.Type, from[0].ID)
			rows.Columns, c.operator.Fields = s.adding(rows.Columns, column, c.Schema.At), append(c.operator.Fields, record.Field{Field: field, ID: column.ID})
		}
	}
	c.operator.Record, c.operator.Layout = fieldsOf(from)[0], c.layout(s, c.operator.Fields, c.Schema.At)
	s.give("", s.selected(rows, &c.Select))
	c.operator.Rejects = s.giveRejects(c.input.Shape, &c.Rejecting, true).policy
}

func (c *columnImport) Lower(l *Lowering) {
	detail := fmt.Sprintf("%s from %s, as %s", plural(len(c.operator.Fields), "column"), c.Column.Value, c.name())
	l.Streams[c.stage.Outputs[0]], l.Streams[c.stage.Rejects.Link] = l.Import(l.arranged(c.input, rowWise), &c.operator, detail)
}

func (c *columnImport) Translate(q *sql.Script) {
	rows := q.Take(c.input)
	values, fault := rows.Import(rows.Named(c.Column.Value), c.translated(c.operator.Fields))
	for i, f := range c.operator.Fields {
		rows.Define(f.ID, values[i])
	}
	fate := rows.Mark(fault)
	rows.Give(c.stage.Outputs[0], sql.InPlay(fate))
	rows.Reject(c.stage.Rejects.translated(), fate)
}
