package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var columnExportKind = &Kind{
	Role: "stage", Name: "column_export", New: func() Spec { return &columnExport{} },
	Doc: "Joins columns into a record in one string column. Text is escaped, and a decimal keeps every digit. " +
		"XML leaves out a null, unless its element has attributes, and rejects a row with a character that it cannot hold." + pathsDoc,
	Example: `stage "column_export" "packed" {
  input   = source.orders
  column  = "payload"
  columns = ["day", "amount", "note"]
  format  = "json"
}`,
}

type columnExport struct {
	OneInput
	Sortable
	Column  lang.Text      `hcl:"column,required" doc:"The new column's name."`
	Columns lang.Names     `hcl:"columns" doc:"The record's fields; by default, every column."`
	Schema  lang.SchemaRef `hcl:"schema" doc:"In place of columns: the fields, with their types, headers and formats. Each type must hold all of its column's values."`
	RecordFormat
	Rejecting
	Described

	widening program
	input    *link.Input
	operator record.Export
}

func (c *columnExport) Derive(s *Stage) {
	c.widening.stage, c.input = s, s.takeStated(&c.OneInput, &c.Sort)
	used, at := s.selected(c.input.Shape, &c.Columns).Columns, s.Head
	if c.operator.Fields = fieldsOf(used); c.Schema.OK() {
		c.operator.Fields, used = c.widening.widen(c.input, &c.Schema)
		at = c.Schema.At
	}
	if c.Schema.Set && c.Columns.Set {
		s.diags().Error(diag.InvalidValue, c.Columns.At, "the schema says which columns are exported").WithFix("Remove one of the two.")
	}
	name := s.newName(&c.Column, "record")
	column := s.newColumn(name.Name, schema.Of(schema.String), used.IDs()...)
	c.operator.Column, c.operator.Layout = column.ID, c.layout(s, c.operator.Fields, at)
	rows := c.input.With(s.adding(c.left(c.input.Columns, used), column, name.At))
	rows.Broken = rows.Broken || c.Schema.Bad || c.Columns.Bad
	s.give("", s.selected(rows, &c.Select))
	c.operator.Rejects = s.giveRejects(c.input.Shape, &c.Rejecting, true).policy
}

func (c *columnExport) Lower(l *Lowering) {
	s, rows := c.widening.stage, l.Define(l.arranged(c.input, rowWise), c.widening.steps, "the columns in the schema's types")
	detail := fmt.Sprintf("%s to %s, as %s", plural(len(c.operator.Fields), "column"), c.Column.Value, c.name())
	l.Streams[s.Outputs[0]], l.Streams[s.Rejects.Link] = l.Export(rows, &c.operator, detail)
}

func (c *columnExport) Translate(q *sql.Script) {
	s, rows := c.widening.stage, q.Take(c.input)
	rows.Compute(c.widening.steps, "a column's format cannot hold a value")
	fate := exportSQL(rows, &c.operator, c.translated(c.operator.Fields))
	rows.Give(s.Outputs[0], sql.InPlay(fate))
	rows.Reject(s.Rejects.translated(), fate)
}
