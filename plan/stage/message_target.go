package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// messageTarget is what the targets of messages share.
type messageTarget struct {
	OneInput
	Brokered
	Schema lang.SchemaRef `hcl:"schema" doc:"In place of select: a body's fields, with their types, headers, formats and widths. Each type must hold all of its column's values."`
	Sort   lang.SortKeys  `hcl:"sort" doc:"The order in which messages are sent."`
	Rejecting
	Described

	widening program
	input    *link.Input
	packing  message.Packing
	bodies   bodies
	operator record.Export
	file     *fileTarget // if it is bound to one
}

// deriveBound reports whether the target is bound to a file, which then gets the columns of the bodies.
func (m *messageTarget) deriveBound(s *Stage) bool {
	if _, ok := s.bound(); ok {
		m.file = &fileTarget{OneInput: m.OneInput, Schema: m.Schema, Sort: m.Sort, Rejecting: m.Rejecting, Described: m.Described}
		m.file.Derive(s)
	}
	return m.file != nil
}

// deriveBodies takes the input, and says how a row becomes a body of no more than some bytes.
func (m *messageTarget) deriveBodies(s *Stage, limit *lang.Count, usualLimit int) {
	m.widening.stage, m.input = s, s.takeStated(&m.OneInput, &m.Sort)
	m.input.RefuseCopies("each row would be sent once for every partition")
	lang.EitherOf(s.diags(), s.Head, "target", m.Schema.Attr, m.Select.Attr, "schema or select", false)
	p, at := &m.packing, s.Head
	if p.Record = fieldsOf(s.selected(m.input.Shape, &m.Select).Columns); m.Schema.OK() {
		p.Record, _ = m.widening.widen(m.input, &m.Schema)
		at = m.Schema.At
	}
	m.bodies = m.Brokered.bodies(s, p.Record, at)
	p.Opaque, p.Encoding, p.MaxBytes = m.bodies.opaque, m.bodies.encoding, cmp.Or(limit.Value, usualLimit)
	if limit.OK() && (limit.Value < 1 || limit.Value > message.MaxBytes) {
		s.diags().Error(diag.InvalidValue, limit.At, "%d is out of range here", limit.Value).WithFix("Write a number from 1 to %d.", message.MaxBytes)
	}
	if m.bodies.registry != nil {
		p.NewBodyWriter = func() record.Writer { return avro.NewWriter(p.Record) }
	} else if m.bodies.layout != nil {
		p.NewBodyWriter = func() record.Writer { return record.NewWriter(m.bodies.layout, p.Record) }
	}
	m.operator = record.Export{Fields: slices.Clone(p.Record), NewWriter: p.NewWriter, Column: s.job.IDs.New(), Rejects: s.giveRejects(m.input.Shape, &m.Rejecting, true).policy}
	s.warnOfUnhandled(&m.Rejecting)
	for _, f := range p.Record {
		s.Written, s.Stored = append(s.Written, link.Column{Name: f.Name, ID: f.ID, Type: f.Type}), append(s.Stored, f.Field)
	}
	s.File = &File{}
}

// beside returns the input's column, if one is named, for something that a message has beside its body.
func (m *messageTarget) beside(name *lang.Text, fits func(schema.Type) bool, what string) *record.Field {
	s := m.widening.stage
	c := m.input.Named(name, s.diags())
	if !c.Sound() {
		return nil
	} else if !fits(c.Type) {
		s.diags().Error(diag.TypeMismatch, name.At, "%s is %s, which cannot be %s", c.Name, c.Type.Required(), what).WithFix("Convert it first, or name another column.")
	}
	f := fieldsOf(link.Columns{c})[0]
	if m.operator.Fields = append(m.operator.Fields, f); !slices.Contains(s.Written.Names(), c.Name) {
		s.Written = append(s.Written, c)
	}
	return &f
}

func (m *messageTarget) Lower(l *Lowering) {
	if m.file != nil {
		m.file.Lower(l)
		return
	}
	s := m.widening.stage
	rows := l.Define(l.arranged(m.input, "the partitions are sent as one"), m.widening.steps, "the columns in the schema's types")
	rows, l.Streams[s.Rejects.Link] = l.Export(rows, &m.operator, fmt.Sprintf("%s to a message, as %s", plural(len(m.packing.Record), "column"), m.Format.Value))
	rows, s.File.Collect = l.Collect(rows, m.input, lang.Gather, s.Written)
	s.File.Node = l.Write(rows, message.Spooler(m.operator.Column), []tabular.Field{{ID: m.operator.Column}}, s.File.Path.Value)
}

// Translate has rows to compare only where the target is bound to a file, as verify does.
func (m *messageTarget) Translate(q *sql.Script) {
	if q.Unverified("no message is made or sent; the rows of their bodies are compared"); m.file != nil {
		m.file.Translate(q)
	}
}
