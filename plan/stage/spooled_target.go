package stage

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

// spooledTarget is what the targets share that make each row a record, for the commit to send.
type spooledTarget struct {
	OneInput
	Schema lang.SchemaRef `hcl:"schema" doc:"In place of select: a body's fields, with their types, headers, formats and widths. Each type must hold all of its column's values."`
	Sort   lang.SortKeys  `hcl:"sort" doc:"The order in which the rows are sent."`
	Rejecting
	Described

	widening program
	input    *link.Input
	operator record.Export
	detail   string
	file     *fileTarget // if it is bound to one
}

// deriveBound reports whether the target is bound to a file, which then gets the columns of the bodies.
func (t *spooledTarget) deriveBound(s *Stage) bool {
	if _, ok := s.bound(); ok {
		t.file = &fileTarget{OneInput: t.OneInput, Schema: t.Schema, Sort: t.Sort, Rejecting: t.Rejecting, Described: t.Described}
		t.file.Derive(s)
	}
	return t.file != nil
}

// deriveFields takes the input, and returns a body's fields with the place that names them.
func (t *spooledTarget) deriveFields(s *Stage) ([]record.Field, hcl.Range) {
	t.widening.stage, t.input = s, s.takeStated(&t.OneInput, &t.Sort)
	t.input.RefuseCopies("each row would be sent once for every partition")
	lang.EitherOf(s.diags(), s.Head, "target", t.Schema.Attr, t.Select.Attr, "schema or select", false)
	if t.Schema.OK() {
		fields, _ := t.widening.widen(t.input, &t.Schema)
		return fields, t.Schema.At
	}
	return fieldsOf(s.selected(t.input.Shape, &t.Select).Columns), s.Head
}

// deriveSpool declares the rejects and the file of an export that makes the records.
func (t *spooledTarget) deriveSpool(s *Stage, body []record.Field, export record.Export, detail string) {
	export.Column, export.Rejects = s.job.IDs.New(), s.giveRejects(t.input.Shape, &t.Rejecting, true).policy
	s.warnOfUnhandled(&t.Rejecting)
	for _, f := range body {
		s.Written, s.Stored = append(s.Written, link.Column{Name: f.Name, ID: f.ID, Type: f.Type}), append(s.Stored, f.Field)
	}
	t.operator, t.detail, s.File = export, detail, &File{}
}

func (t *spooledTarget) Lower(l *Lowering) {
	if t.file != nil {
		t.file.Lower(l)
		return
	}
	s := t.widening.stage
	rows := l.Define(l.arranged(t.input, "the partitions are sent as one"), t.widening.steps, "the columns in the schema's types")
	rows, l.Streams[s.Rejects.Link] = l.Export(rows, &t.operator, t.detail)
	rows, s.File.Collect = l.Collect(rows, t.input, lang.Gather, s.Written)
	s.File.Node = l.Write(rows, message.Spooler(t.operator.Column), []tabular.Field{{ID: t.operator.Column}}, s.File.Path.Value)
}

// Translate has rows to compare only where the target is bound to a file, as verify does.
func (t *spooledTarget) Translate(q *sql.Script) {
	if q.Unverified("nothing is made or sent; the rows of the bodies are compared"); t.file != nil {
		t.file.Translate(q)
	}
}
