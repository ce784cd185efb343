package stage

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

var funnelKind = &Kind{
	Role: "stage", Name: "funnel", New: func() Spec { return &funnel{} },
	Doc: "Hands on the rows of all its inputs. Columns are matched by name, and take a type that holds every input's values. " +
		"Each input must have them all: with `select`, only those named.",
	Example: `stage "funnel" "everyone" {
  inputs = [source.orders, source.customers]
  select = ["customer"]
}`,
}

type funnel struct {
	Inputs    lang.LinkRefs    `hcl:"inputs,required" doc:"The links to read."`
	Partition lang.Partitioner `hcl:"partition" doc:"How each input is partitioned."`
	Sortable
	Method lang.Choice   `hcl:"method" choices:"continuous sequence sort" doc:"continuous, the default, and sequence both give one input after another. sort merges inputs that are sorted on keys."`
	Keys   lang.SortKeys `hcl:"keys" doc:"The order of a sort funnel."`
	Described

	union
	stage *Stage
}

func (f *funnel) Derive(s *Stage) {
	f.stage = s
	rows := link.Shape{Sequenced: true, Broken: !f.Inputs.OK()}
	var columns []link.Columns
	for i := range f.Inputs.Items {
		in := s.take(&f.Inputs.Items[i])
		in.State(&f.Partition, &f.Sort, link.AsWritten)
		f.needOrder(in)
		shape := s.selected(in.Shape, &f.Select)
		columns, rows.Broken, rows.Sequenced = append(columns, shape.Columns), rows.Broken || shape.Broken, rows.Sequenced && in.Sequenced
	}
	if (f.Method.Value == "sort") != f.Keys.Set && !f.Method.Bad {
		s.diags().Error(diag.MissingAttribute, s.Head, `keys and method = "sort" go together`).WithFix("Write both, or neither.")
	}
	if !rows.Broken {
		f.union = s.unite(s.Inputs, columns, false)
		rows.Columns, rows.Partitioning = f.columns, f.sharedPartitioning()
		if f.Keys.OK() {
			rows.Sort, _ = rows.ResolveOrder(f.Keys.Items, s.diags())
			rows.SortedBy, rows.Sequenced = s.Address(), true
		}
	}
	s.give("", rows)
}

func (f *funnel) needOrder(in *link.Input) {
	if !f.Keys.OK() {
		return
	}
	if order, sound := in.ResolveOrder(f.Keys.Items, f.stage.diags()); sound {
		in.NeedOrder(order)
	}
}

// sharedPartitioning returns the partitioning that all inputs have, in terms of the output's columns.
func (f *funnel) sharedPartitioning() link.Partitioning {
	shared, agree := f.partitioning(0, f.stage.Inputs[0].Partitioning, f.columns), true
	for i, in := range f.stage.Inputs {
		p := f.partitioning(i, in.Partitioning, f.columns)
		agree = agree && p.Equal(shared) && (p.Method != lang.Range || p.Stage == shared.Stage)
	}
	if agree {
		return shared
	}
	for _, in := range f.stage.Inputs {
		in.RefuseCopies("the funnel would mix its copies with rows that are there once")
	}
	return link.Partitioning{}
}

func (f *funnel) Lower(l *Lowering) {
	output := f.stage.Outputs[0]
	var inputs []physical.Stream
	for i, in := range f.stage.Inputs {
		inputs = append(inputs, f.rows(l, i, in, output.Sort))
	}
	rows := l.Union(inputs, f.from, output.Columns)
	if output.Sort != nil {
		rows = l.Sort(rows, output.Sort, output.Columns, "stated: a sort funnel")
	}
	l.Streams[output] = rows
}

func (f *funnel) Translate(q *sql.Script) {
	output := f.stage.Outputs[0]
	var inputs []*sql.Rows
	for _, in := range f.stage.Inputs {
		inputs = append(inputs, q.Take(in))
	}
	rows, ties := q.Stack(inputs, output.Columns, output.Sequenced)
	if output.Sequenced {
		rows.OrderBy(append(rows.Terms(output.Sort), ties...)...)
	}
	rows.Give(output, "")
}
