package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// messageTarget is what the targets of messages share.
type messageTarget struct {
	Brokered
	spooledTarget

	packing message.Packing
	bodies  bodies
}

// deriveBodies takes the input, and says how a row becomes a body of no more than some bytes.
func (m *messageTarget) deriveBodies(s *Stage, limit *lang.Count, usualLimit int) {
	fields, at := m.deriveFields(s)
	p := &m.packing
	p.Record = fields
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
	m.deriveSpool(s, fields, record.Export{Fields: slices.Clone(fields), NewWriter: p.NewWriter}, fmt.Sprintf("%s to a message, as %s", plural(len(fields), "column"), m.Format.Value))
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
