package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// Messages is what apply and the score need of a source that reads them.
type Messages struct {
	message.Subscription
	// Consumes names what the source takes its messages from for good, if it does. One job at a time may.
	Consumes  string
	Guarantee string // a sentence on that
}

// messageSource is what the sources of messages share.
type messageSource struct {
	Brokered
	MayBeAbsent lang.Names `hcl:"may_be_absent" doc:"Nullable columns whose keys may be in no message of JSON or Avro. Any other such column fails the job, since its name may be misspelt."`
	Sourcing

	operator message.Source
	file     *fileSource // if it is bound to one
}

// beside is a setting that names the column for something that a message has beside its body.
type beside struct {
	facet message.Facet
	name  *lang.Text
}

// deriveBound reports whether the source is bound to a file, which then has all of its columns.
func (m *messageSource) deriveBound(s *Stage) bool {
	if _, ok := s.bound(); ok {
		m.file = &fileSource{Sourcing: m.Sourcing}
		m.file.Derive(s)
	}
	return m.file != nil
}

func (m *messageSource) deriveFrom(s *Stage, name string, messages *Messages, besides ...beside) {
	o := &m.operator
	m.derive(s, &o.Source, true)
	if o.Path, s.Source.Messages = name, messages; !m.Schema.OK() {
		return
	}
	all := m.Schema.Schema.Fields
	picks := m.pickBesides(s, all, besides)
	for i, field := range all {
		if picks[i].Facet == message.InBody {
			picks[i].Field, o.Record = len(o.Record), append(o.Record, record.Field{Field: field})
		}
	}
	if o.Record == nil {
		s.diags().Error(diag.InvalidValue, m.Schema.At, "the schema has no column for the body").WithFix("Add one; select can leave it out.")
		return
	}
	b := m.bodies(s, o.Record, m.Schema.At)
	o.Layout, o.Registry, o.Opaque, o.BodyEncoding = b.layout, b.registry, b.opaque, b.encoding
	for i := range o.Fields {
		f := &o.Fields[i]
		pick := picks[f.Position]
		if f.Spelling = (schema.Spelling{}); pick.Facet == message.InBody {
			f.Field = o.Record[pick.Field].Field
		} else if pick.Facet == message.Time {
			f.Format = nil
		}
		if pick.Facet == message.InBody && m.Format.Value == "binary" {
			pick.Facet = message.Body
		}
		o.Picks = append(o.Picks, pick)
	}
	o.Lines = m.Format.Value == "delimited" || m.Format.Value == "fixed"
	m.deriveJSON(s)
}

// pickBesides returns where each of a schema's fields is, with all that are in the body as its first.
func (m *messageSource) pickBesides(s *Stage, fields []schema.Field, besides []beside) []message.Pick {
	picks, names := make([]message.Pick, len(fields)), make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	for _, b := range besides {
		switch i := slices.Index(names, b.name.Value); {
		case !b.name.OK():
		case i < 0:
			s.diags().Error(diag.UnknownColumn, b.name.At, "the schema has no column %s", b.name.Value).WithFix("Add it to the schema, which gives it its type.").Suggest(b.name.Value, names)
		case picks[i].Facet != message.InBody:
			s.diags().Error(diag.InvalidValue, b.name.At, "another setting names the column %s too", b.name.Value).WithFix("Give each its own.")
		case b.facet == message.Time && fields[i].Type.Kind != schema.TimestampTZ:
			s.diags().Error(diag.TypeMismatch, b.name.At, "a message's time is a timestamptz, but %s is %s", b.name.Value, fields[i].Type.Required()).WithFix("Change its type in the schema.")
		case (b.facet == message.Part || b.facet == message.Position) && !fields[i].Type.IsExact():
			s.diags().Error(diag.TypeMismatch, b.name.At, "this is a whole number, but %s is %s", b.name.Value, fields[i].Type.Required()).WithFix("Make it an int64 in the schema.")
		default:
			picks[i].Facet = b.facet
		}
	}
	return picks
}

func (m *messageSource) deriveJSON(s *Stage) {
	o := &m.operator
	if format := m.Format.Value; format != "json" && format != "avro" {
		if m.MayBeAbsent.Set && m.Format.OK() {
			s.diags().Error(diag.InvalidValue, m.MayBeAbsent.At, "may_be_absent has no meaning for the format %s", format).WithFix("Remove it.")
		}
		return
	}
	var err error
	if o.JSON, err = record.NewJSONRows(o.Record); err != nil && o.Registry != nil { // for JSON it has been reported
		s.diags().Error(diag.InvalidValue, m.Schema.At, "%s", err).WithFix("Correct the column's header in the schema.")
	}
	o.MayBeAbsent = s.mayBeAbsent(&m.MayBeAbsent, &m.Schema)
	for _, f := range o.Record {
		if _, handedOn := s.Outputs[0].Columns.Find(f.Name); !handedOn {
			o.MayBeAbsent = append(o.MayBeAbsent, f.Name)
		}
	}
}

func (m *messageSource) Lower(l *Lowering) {
	if m.file != nil {
		m.file.Lower(l)
		return
	}
	rows, rejects := l.Read(&m.operator, &m.operator.Source, m.raw, m.detail(&m.operator.Source)+", as "+m.Format.Value+", from "+m.Connection.Server.Name)
	m.give(l, rows, rejects)
}

func (m *messageSource) Translate(q *sql.Script) {
	if m.file != nil {
		m.file.Translate(q)
		return
	}
	q.TakeAsGiven("the rows of the broker's messages are taken from the engine", m.stage.Outputs...)
}
