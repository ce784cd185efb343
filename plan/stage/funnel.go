package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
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

	stage    *Stage
	widening []program      // for each input
	columns  []link.Columns // of each input, as the output's
}

func (f *funnel) Derive(s *Stage) {
	f.stage = s
	rows := link.Shape{Sequenced: true, Broken: !f.Inputs.OK()}
	var shapes []link.Shape
	for i := range f.Inputs.Items {
		in := s.take(&f.Inputs.Items[i])
		in.State(&f.Partition, &f.Sort, link.AsWritten)
		f.needOrder(in)
		shape := s.selected(in.Shape, &f.Select)
		shapes, rows.Broken, rows.Sequenced = append(shapes, shape), rows.Broken || shape.Broken, rows.Sequenced && in.Sequenced
	}
	if (f.Method.Value == "sort") != f.Keys.Set && !f.Method.Bad {
		s.diags().Error(diag.MissingAttribute, s.Head, `keys and method = "sort" go together`).WithFix("Write both, or neither.")
	}
	if !rows.Broken {
		rows.Columns = f.unite(shapes)
		rows.Partitioning = f.sharedPartitioning(shapes, rows.Columns)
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

// unite returns the output's columns, and converts each input's to them.
func (f *funnel) unite(shapes []link.Shape) (united link.Columns) {
	s := f.stage
	for _, shape := range shapes {
		united = append(united, slices.DeleteFunc(slices.Clone(shape.Columns), func(c link.Column) bool { return slices.Contains(united.Names(), c.Name) })...)
	}
	for i, c := range united {
		united[i] = s.newColumn(c.Name, f.commonType(c, shapes))
	}
	for _, shape := range shapes {
		widening, columns := program{stage: s}, link.Columns{}
		for _, to := range united {
			from, _ := shape.Columns.Find(to.Name)
			if to.Sound() && from.Type.Scale != to.Type.Scale || to.Type.IsFloat() && from.Type.IsExact() {
				a, _ := expr.Assign(from.Expr(), to.Type)
				from = widening.define("column", lang.Label{Name: to.Name}, a.Expr, 0)
			}
			columns = append(columns, from)
		}
		f.widening, f.columns = append(f.widening, widening), append(f.columns, columns)
	}
	return united
}

// commonType returns a type that holds a column's values from every input, or reports why there is none.
func (f *funnel) commonType(first link.Column, shapes []link.Shape) schema.Type {
	t := first.Type
	for i, shape := range shapes {
		at, address := f.Inputs.Items[i].At, f.stage.Inputs[i].From.Address
		c, found := shape.Columns.Find(first.Name)
		if !found {
			f.stage.diags().Error(diag.UnknownColumn, at, "%s lacks the column %s, which another input has", address, first.Name).
				WithFix("Add it upstream, or name the columns to keep with select.")
		}
		if !c.Sound() || !first.Sound() {
			return schema.Type{}
		}
		common, related := schema.Common(t, c.Type)
		if !related || !common.Holds(t) || !common.Holds(c.Type) {
			f.stage.diags().Error(diag.TypeMismatch, at, "%s is %s in %s, but %s in an earlier input", c.Name, c.Type, address, t).
				WithFix("Convert one of them upstream, so that no value can be lost.")
			return schema.Type{}
		}
		t = common
	}
	return t
}

// sharedPartitioning returns the partitioning that all inputs have, in terms of the output's columns.
func (f *funnel) sharedPartitioning(shapes []link.Shape, united link.Columns) link.Partitioning {
	var shared link.Partitioning
	agree := true
	for i, shape := range shapes {
		p := link.Partitioning{Method: shape.Partitioning.Method, Stage: shape.Partitioning.Stage}
		for _, key := range shape.Partitioning.Keys {
			at := vector.IndexOf(f.columns[i].Vectors(), key.ID)
			if at < 0 {
				return link.Partitioning{}
			}
			p.Keys = append(p.Keys, united[at])
		}
		if i == 0 {
			shared = p
		}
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
		rows := l.Streams[in.From]
		if l.Optimize && in.Sorted != link.Kept && len(in.Sort) == len(output.Sort) {
			l.Skip("sort of "+in.From.Address+" by "+in.Sort.String(), "the inputs are sorted together")
		} else {
			rows = l.arranged(in, rowWise)
		}
		inputs = append(inputs, l.Define(rows, f.widening[i].steps, "the columns in the funnel's types"))
	}
	rows := l.Union(inputs, f.columns, output.Columns)
	if output.Sort != nil {
		rows = l.Sort(rows, output.Sort, output.Columns, "stated: a sort funnel")
	}
	l.Streams[output] = rows
}
