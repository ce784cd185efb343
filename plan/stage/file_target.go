package stage

import (
	"cmp"
	"slices"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
)

var fileTargetKind = &Kind{
	Role: "target", Name: "file", New: func() Spec { return &fileTarget{} },
	Doc: "Writes delimited or fixed-width text, JSON Lines or Parquet, and publishes it only if the whole job succeeds. Rows keep their order. " +
		"An aggregator's rows, which have none, are written in the order of their values.",
	Example: `target "file" "by_day" {
  input  = source.orders
  select = ["day", "id", "amount"]
  sort   = ["day", desc("amount")]
  path   = "out/by_day.csv"
}`,
}

// The modes of a file target.
const (
	Overwrite = "overwrite"
	Append    = "append"
	Create    = "create"
)

type fileTarget struct {
	OneInput
	Path lang.Text `hcl:"path,required" doc:"The file. Missing folders are made."`
	InStore
	Mode    lang.Choice    `hcl:"mode" choices:"overwrite append create" doc:"What becomes of an existing file: it is replaced (the default), added to, or makes the job fail."`
	Sort    lang.SortKeys  `hcl:"sort" doc:"Orders the file."`
	Collect lang.Collector `hcl:"collect" doc:"How the partitions become one file. It need not be stated."`
	Schema  lang.SchemaRef `hcl:"schema" doc:"The columns to write, with their types, headers and formats. A row that does not fit is rejected."`
	Formatted
	QuoteAll lang.Flag  `hcl:"quote_all" doc:"Quotes every value of delimited text, and not only those that need it."`
	Unquoted lang.Names `hcl:"unquoted" doc:"The columns that quote_all leaves out."`
	Rejecting
	Described

	stage   *Stage
	input   *link.Input
	conform program
	fields  []tabular.Field
	writer  fileWriter
}

func (f *fileTarget) Derive(s *Stage) {
	if path, ok := s.bound(); ok {
		f.unbound, f.Path = f.Path.Value, path
	}
	f.stage, f.input = s, s.takeStated(&f.OneInput, &f.Sort)
	f.input.RefuseCopies("the file would get each row once for every partition")
	f.checkCollector(s)
	f.settleFormat(s, &f.Path, &f.Schema, lang.Stated(f))
	f.conform.stage = s
	rows := s.selected(f.input.Shape, &f.Select)
	if f.Schema.OK() {
		for _, field := range f.Schema.Schema.Fields {
			if f.format.typed {
				field.Format = nil
			}
			name := lang.Label{Name: field.Name, At: f.Schema.At}
			value := s.assign(rows.Column(name, s.diags()).Expr(), field.Type, name, false)
			f.fields = append(f.fields, tabular.Field{Field: field, ID: f.conform.defineField(field, name, value)})
		}
	} else {
		f.fields = rows.Columns.InFile()
	}
	for _, field := range f.fields {
		s.Stored = append(s.Stored, field.Field)
	}
	s.Written, s.File = f.written(), &File{Path: f.Path, Store: s.storeOf(&f.InStore, &f.Path), Mode: cmp.Or(f.Mode.Value, Overwrite)}
	if f.format.stream {
		s.File.Packing = f.packing.For(f.Path.Value)
	}
	if f.format.writer == nil {
		s.diags().Error(diag.InvalidValue, f.Path.At, "%s can be read, but not written", f.format.noun).WithFix("Write another format, such as .csv.")
	} else {
		f.writer = f.format.writer(f)
	}
	s.giveRejects(f.input.Shape, &f.Rejecting, f.conform.mayReject() || len(f.writer.vetting) > 0)
}

func (f *fileTarget) checkCollector(s *Stage) {
	switch method := f.Collect.Method; {
	case !f.Collect.OK():
	case method == lang.SortMerge:
		if order, sound := f.input.ResolveOrder(f.Collect.Items, s.diags()); sound {
			f.input.CheckOrder(order, f.Collect.At)
		}
	case f.Sort.Set:
		s.diags().Error(diag.InvalidValue, f.Collect.At, "sort orders the whole file, which %s would not keep", method).WithFix("Remove one of the two.")
	case method != lang.Gather && f.input.Partitioning.Method != lang.Single:
		s.diags().Warn(diag.PartitionDependent, f.Collect.At, "%s makes the order of the file depend on the partition count", method).
			WithFix("Remove collect to keep the rows' own order, or order the file with sort.")
	}
}

func (f *fileTarget) Lower(l *Lowering) {
	file, in := f.stage.File, f.input
	var rows physical.Stream
	if method := f.Collect.Method; method == lang.Ordered || method == lang.RoundRobin {
		rows = l.InTurn(l.Streams[in.From], in)
	} else {
		rows = l.arranged(in, "the partitions are collected into one file")
	}
	if steps := slices.Concat(f.conform.steps, f.writer.vetting); len(steps) > 0 || f.stage.Rejects.Read {
		routes, rejects := l.Transform(rows, &op.Transform{Steps: steps, Routes: []vector.ID{0}, Rejects: f.stage.Rejects.policy}, "convert", "to the schema")
		rows, l.Streams[f.stage.Rejects.Link] = routes[0], rejects
	}
	rows, file.Collect = l.Collect(rows, in, f.Collect.Method, f.stage.Written)
	file.Node = l.Write(rows, f.writer.operator, f.fields, Shown(file.Store, f.Path.Value))
}

func (f *fileTarget) written() (columns link.Columns) {
	for _, field := range f.fields {
		columns = append(columns, link.Column{Name: field.Name, ID: field.ID, Type: field.Type})
	}
	return columns
}
