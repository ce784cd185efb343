package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// Sourcing is embedded by the spec of a source that reads rows of a schema.
type Sourcing struct {
	Schema   lang.SchemaRef `hcl:"schema,required" doc:"The columns, as schema.NAME."`
	SortedBy lang.SortKeys  `hcl:"sorted_by" doc:"The order that all the rows are in. It is checked as they pass, and spares later stages a sort."`
	Intaking
	Rejecting
	Described

	raw   link.Columns
	added link.Columns // after the schema's; the reader makes them by itself
	stage *Stage
}

// derive declares the outputs, and tells a reader its columns. The rows have an order of their own if ordered is set.
func (r *Sourcing) derive(s *Stage, reader *tabular.Source, ordered bool) {
	r.stage = s
	rows := link.Shape{Sequenced: ordered || r.SortedBy.Set, Broken: !r.Schema.OK()}
	fields := map[string]tabular.Field{}
	if r.Schema.OK() {
		for position, field := range r.Schema.Schema.Fields {
			c := s.newColumn(field.Name, field.Type)
			rows.Columns, fields[c.Name] = append(rows.Columns, c), tabular.Field{Field: field, ID: c.ID, Position: position}
		}
	}
	rows.Columns = append(rows.Columns, r.added...)
	if rows = s.selected(rows, &r.Select); r.SortedBy.OK() {
		rows.Sort, _ = rows.ResolveOrder(r.SortedBy.Items, s.diags())
		rows.SortedBy, rows.Claimed = s.Address(), true
	}
	rows.Broken = rows.Broken || r.SortedBy.Bad
	for _, c := range s.give("", rows).Columns {
		if _, isAdded := r.added.Find(c.Name); !isAdded {
			reader.Fields, s.Stored = append(reader.Fields, fields[c.Name]), append(s.Stored, fields[c.Name].Field)
		}
	}
	r.raw = r.Intaking.derive(s, reader, &r.Rejecting, rows.Sequenced)
}

// Intaking is embedded by the spec of any source that reads from outside.
type Intaking struct {
	AllowEmpty lang.Flag `hcl:"allow_empty" doc:"Lets a source with no rows replace a target's rows with nothing."`
	Save       lang.Flag `hcl:"save" doc:"Keeps what is read in the ledger, so that a resume or an audit finds the same rows. It is meant for a lookup's reference."`
}

// derive declares the output for rejects, and returns their columns before those of the policy.
func (i *Intaking) derive(s *Stage, reader *tabular.Source, spec *Rejecting, sequenced bool) link.Columns {
	s.Source = &Source{AllowEmpty: i.AllowEmpty.Value, Save: i.Save.Value}
	raw := s.rawColumns()
	reader.File, reader.Line, reader.Record = raw[0].ID, raw[1].ID, raw[2].ID
	reader.Rejects = s.giveRejects(link.Shape{Columns: raw, Sequenced: sequenced}, spec, true).policy
	s.warnOfUnhandled(spec)
	return raw
}

func (s *Stage) warnOfUnhandled(spec *Rejecting) {
	if !s.Rejects.Read && !spec.OnReject.Set {
		s.diags().Warn(diag.UnhandledRejects, s.Head, "%s does not say what becomes of a bad row, so the first will fail the job", s.Address()).
			WithFix(`Read %s with a target, or write on_reject = "fail" or "drop".`, s.Rejects.Link.Address)
	}
}

func (r *Sourcing) detail(reader *tabular.Source) string {
	return fmt.Sprintf("%s, validating %s", Shown(r.stage.Source.Store, reader.Path), plural(len(reader.Fields), "column"))
}

// give makes a reader's streams those of the outputs.
func (r *Sourcing) give(l *Lowering, rows, rejects physical.Stream) {
	output := r.stage.Outputs[0]
	if r.stage.Source.Node = rows.Port().Node; output.Sort != nil {
		rows = l.Claim(rows, link.Shape{Columns: output.Columns}, output.Sort, len(output.Sort))
	}
	l.Streams[output], l.Streams[r.stage.Rejects.Link] = rows, rejects
}

// rawColumns returns those in which a source gives a record that it rejects.
func (s *Stage) rawColumns() link.Columns {
	text := schema.Of(schema.String)
	return link.Columns{s.newColumn("source_file", text), s.newColumn("source_line", schema.Of(schema.Int64)), s.newColumn("record", text)}
}
