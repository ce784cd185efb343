package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

var fileSourceKind = &Kind{
	Role: "source", Name: "file", New: func() Spec { return &fileSource{} },
	Doc: "Reads delimited text or Parquet. All partitions share the reading of each file. Every column that is handed on is validated. " +
		"A reject has `source_file`, `source_line` and the raw `record` in place of the columns.",
	Example: `source "file" "returns" {
  path        = "data/returns_*.csv"
  schema      = schema.order
  on_reject   = "drop"
  max_rejects = "1%"
}`,
}

type fileSource struct {
	Path      lang.Text      `hcl:"path,required" doc:"A file, or a pattern with *, **, ?, [a-z] or {a,b}, whose files are read in name order."`
	Schema    lang.SchemaRef `hcl:"schema,required" doc:"The columns, as schema.NAME."`
	Delimiter lang.Text      `hcl:"delimiter" doc:"One character. By default .tsv has a tab and .psv a bar; otherwise the header settles it among comma, semicolon, tab and bar."`
	Formatted
	SortedBy   lang.SortKeys `hcl:"sorted_by" doc:"The order that the rows are in, across all files. It is checked as they pass, and spares later stages a sort."`
	AllowEmpty lang.Flag     `hcl:"allow_empty" doc:"Lets a source with no rows replace a target's rows with nothing."`
	Rejecting
	Described

	operator delimited.Source
	raw      link.Columns
	stage    *Stage
}

func (f *fileSource) Derive(s *Stage) {
	f.stage, s.Source = s, &Source{AllowEmpty: f.AllowEmpty.Value}
	f.settleFormat(s, &f.Path, &f.Delimiter)
	f.operator = delimited.Source{Source: tabular.Source{Path: f.Path.Value}, Delimiter: s.delimiter(&f.Path, &f.Delimiter), Header: f.hasHeader()}
	rows := link.Shape{Sequenced: true, Broken: !f.Schema.OK()}
	fields := map[string]tabular.Field{}
	if f.Schema.OK() {
		f.operator.Width = len(f.Schema.Schema.Fields)
		for position, field := range f.Schema.Schema.Fields {
			c := s.newColumn(field.Name, field.Type)
			rows.Columns, fields[c.Name] = append(rows.Columns, c), tabular.Field{Field: field, ID: c.ID, Position: position}
		}
	}
	if rows = s.selected(rows, &f.Select); f.SortedBy.OK() {
		rows.Sort, _ = rows.ResolveOrder(f.SortedBy.Items, s.diags())
		rows.SortedBy, rows.Claimed = s.Address(), true
	}
	rows.Broken = rows.Broken || f.SortedBy.Bad
	for _, c := range s.give("", rows).Columns {
		f.operator.Fields = append(f.operator.Fields, fields[c.Name])
	}
	text := schema.Of(schema.String)
	f.raw = link.Columns{s.newColumn("source_file", text), s.newColumn("source_line", schema.Of(schema.Int64)), s.newColumn("record", text)}
	f.operator.File, f.operator.Line, f.operator.Record = f.raw[0].ID, f.raw[1].ID, f.raw[2].ID
	rejects := s.giveRejects(link.Shape{Columns: f.raw, Sequenced: true}, &f.Rejecting, true)
	if f.operator.Rejects = rejects.policy; !rejects.Read && !f.OnReject.Set {
		s.diags().Warn(diag.UnhandledRejects, s.Head, "%s does not say what becomes of a bad row, so the first will fail the job", s.Address()).
			WithFix(`Read %s with a target, or write on_reject = "fail" or "drop".`, rejects.Link.Address)
	}
}

func (f *fileSource) Lower(l *Lowering) {
	detail := fmt.Sprintf("%s, validating %s", f.Path.Value, plural(len(f.operator.Fields), "column"))
	output := f.stage.Outputs[0]
	var reader flow.Operator = &f.operator
	if f.isParquet {
		reader = parquet.Source{Source: &f.operator.Source}
	}
	rows, rejects := l.Read(reader, &f.operator.Source, f.raw, detail)
	if output.Sort != nil {
		rows = l.Claim(rows, link.Shape{Columns: output.Columns}, output.Sort, len(output.Sort))
	}
	l.Streams[output], l.Streams[f.stage.Rejects.Link] = rows, rejects
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
