package stage

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// Brokered is what the sources and the targets of messages share.
type Brokered struct {
	Connection lang.ConnectionRef `hcl:"connection,required" doc:"The broker, as connection.NAME."`
	Format     lang.Choice        `hcl:"format,required" choices:"json delimited fixed xml avro binary" doc:"How a body holds its one row. With binary, all of it is one column's value."`
	Delimiter  lang.Text          `hcl:"delimiter" doc:"One character; a comma by default."`
	Root       lang.Text          `hcl:"root" doc:"The name of the XML root element. By default any is read, and row is written."`
	Encoding   lang.Text          `hcl:"encoding" doc:"Of a body that is text, such as windows-1252 or ibm037; by default UTF-8."`
	Registry   lang.ConnectionRef `hcl:"registry" doc:"The schema registry of Avro bodies, as connection.NAME."`
}

// BrokerOf checks that a server, which is used somewhere, has a URL of some form.
func BrokerOf(server *lang.Server, form broker.Form, used hcl.Range, diags *diag.List) broker.Endpoint {
	if _, err := form.Parse(server.URL.Value); err != nil && !server.URL.Unknown {
		diags.Error(diag.InvalidValue, server.URL.At, "this URL cannot be used: %s", err).WithFix("Write %s://USER@HOST:PORT.", form.Schemes[len(form.Schemes)-1]).WithNote(used, "it is used here")
	}
	return broker.Endpoint{Name: server.Name, URL: server.URL.Value, User: server.User.Value, Password: secret.Ref(server.Password.Value)}
}

func (s *Stage) broker(ref *lang.ConnectionRef, form broker.Form) broker.Endpoint {
	if !ref.OK() {
		return broker.Endpoint{}
	}
	e := BrokerOf(ref.Server, form, ref.At, s.diags())
	s.Secrets = append(s.Secrets, e.Password)
	return e
}

// bodies is a format that has been checked.
type bodies struct {
	layout   record.Layout    // of a record that is text
	registry *broker.Endpoint // if they are Avro
	opaque   bool             // they are not text
	encoding text.Encoding
}

// bodies checks the format of some fields, which are named at a place, and settles their spelling.
func (b *Brokered) bodies(s *Stage, fields []record.Field, at hcl.Range) bodies {
	format := b.Format.Value
	if !b.Format.OK() {
		return bodies{}
	}
	b.spell(s, fields, at)
	found := bodies{layout: (&RecordFormat{Format: b.Format, Delimiter: b.Delimiter, Root: b.Root}).layout(s, fields, at), encoding: s.encoding(&b.Encoding)}
	switch format {
	case "fixed":
		found.layout = record.Fixed(fields)
	case "avro":
		found.layout, found.opaque, found.registry = nil, true, new(s.broker(&b.Registry, avro.RegistryForm))
	case "binary":
		if found.layout, found.opaque = nil, len(fields) == 1 && fields[0].Type.Kind == schema.Binary; len(fields) > 1 {
			s.diags().Error(diag.InvalidValue, b.Format.At, "a binary body is one column, but there are %d", len(fields)).WithFix("Leave one, or use another format.")
		}
	}
	switch {
	case format == "avro" && !b.Registry.Set:
		s.diags().Error(diag.MissingAttribute, b.Format.At, "Avro needs a schema registry").WithFix("Add registry = connection.NAME.")
	case format != "avro" && b.Registry.Set:
		s.diags().Error(diag.InvalidValue, b.Registry.At, "registry has no meaning for the format %s", format).WithFix(`Remove it, or write format = "avro".`)
	case found.opaque && b.Encoding.Set:
		s.diags().Error(diag.InvalidValue, b.Encoding.At, "these bodies are not text, so they have no encoding").WithFix("Remove it.")
	}
	return found
}

// spell leaves fields only the spelling that the format has.
func (b *Brokered) spell(s *Stage, fields []record.Field, at hcl.Range) {
	cells := make([]tabular.Field, len(fields))
	for i, f := range fields {
		switch own := f.Spelling; {
		case b.Format.Value == "avro":
			f.Format, f.Spelling = nil, schema.Spelling{}
		case b.Format.Value == "delimited" && (own.NullMarker() != "" || own.Marks != schema.Marks{}):
			s.diags().Error(diag.InvalidValue, at, "column %s has a null_marker or a separator, which a delimited message cannot", f.Name).
				WithFix("Make it a plain string, and convert it in a transformer.")
		case b.Format.Value != "fixed":
			f.Spelling = schema.Spelling{}
		}
		cells[i].Field = f.Field
	}
	if b.Format.Value == "fixed" {
		new(Formatted).measure(s, cells)
	}
	for i := range fields {
		fields[i].Field = cells[i].Field
	}
}
