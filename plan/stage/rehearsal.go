package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// MostRehearsedRows is how many rows of one link a test can compare.
const MostRehearsedRows = 100_000

// Fixture is a comma-separated file that has some of a link's columns.
type Fixture struct {
	Path    string
	Columns []string
}

// Rehearsal changes a job for a test. Only the stages that its rows reach are run, and every other link is empty.
// Its maps go by the address of a link or a target.
type Rehearsal struct {
	Given, Expected map[string]Fixture
	Watched         []string

	// What lowering has made.
	Runs         map[*Stage]bool
	Seen, Wanted map[string]Peek

	fed map[*link.Link]bool
}

// Lower adds a stage's operators or, in a rehearsal, what stands in for them.
func (l *Lowering) Lower(s *Stage) {
	l.current = s
	r := l.Rehearsal
	if r == nil {
		s.Spec.Lower(l)
		return
	}
	if r.Runs == nil {
		r.Runs, r.Seen, r.Wanted, r.fed = map[*Stage]bool{}, map[string]Peek{}, map[string]Peek{}, map[*link.Link]bool{}
	}
	if s.Role == "source" {
		_, bound := s.bound()
		r.Runs[s] = bound || s.Kind == rowGeneratorKind.Name
	} else {
		r.Runs[s] = s.Call == nil && slices.ContainsFunc(s.Inputs, func(in *link.Input) bool { return r.fed[in.From] })
	}
	if r.Runs[s] {
		s.Spec.Lower(l)
	}
	for _, output := range s.Outputs {
		fixture, given := r.Given[output.Address]
		if r.fed[output] = given || r.Runs[s]; given || !r.Runs[s] {
			l.Aside(func() { l.Streams[output] = l.stage(output, fixture) })
		}
		if r.fed[output] {
			l.watch(output.Address, l.Streams[output], output.Shape)
		}
	}
}

// stage returns a fixture's rows as a link has them. A column that it lacks is null if it can be, and otherwise zero or empty.
func (l *Lowering) stage(output *link.Link, fixture Fixture) physical.Stream {
	rows, read := l.fixture(fixture, output.Columns)
	wanted := slices.Concat(output.Columns, output.Partitioning.Keys)
	for _, key := range output.Sort { // it may be by columns that the link no longer has
		wanted = append(wanted, link.Column{ID: key.Column, Type: schema.Of(schema.String)})
	}
	var steps []op.Step
	for _, c := range wanted {
		if !slices.Contains(read.IDs(), c.ID) {
			read, steps = append(read, c), append(steps, op.Step{Expr: expr.LiteralOf(c.Type, schema.Value{Null: c.Type.Nullable}), Column: c.ID, Label: "column " + c.Name})
		}
	}
	return l.InOrder(l.Define(rows, steps, "the columns that are not given"), output.Shape, "the link is sorted")
}

// fixture reads those of some columns that a fixture has. With no file, it has no rows.
func (l *Lowering) fixture(f Fixture, columns link.Columns) (_ physical.Stream, read link.Columns) {
	if f.Path == "" {
		return l.Series(&op.Series{Column: l.IDs.New()}, "no rows"), nil
	}
	for _, name := range f.Columns {
		if c, found := columns.Find(name); found && !slices.Contains(read.IDs(), c.ID) {
			read = append(read, c)
		}
	}
	raw := l.current.rawColumns()
	source := &tabular.Source{
		Path: f.Path, Fields: read.InFile(), File: raw[0].ID, Line: raw[1].ID, Record: raw[2].ID,
		Rejects: reject.Policy{Fail: true, Stage: l.IDs.New(), Reason: l.IDs.New(), Detail: l.IDs.New()},
	}
	rows, _ := l.Read(&delimited.Source{Source: source, Syntax: delimited.Syntax{Delimiter: ","}, Header: true}, source, raw, f.Path)
	return rows, read
}

// watch shows the rows at an address if they are asked for, and those that are expected there, read as the same types.
func (l *Lowering) watch(address string, rows physical.Stream, shape link.Shape) {
	r := l.Rehearsal
	if r == nil || rows.Port() == nil || !slices.Contains(r.Watched, address) {
		return
	}
	show := func(rows physical.Stream, shape link.Shape) Peek {
		return Peek{shape.Columns, l.Show(l.Top(rows, shape, &op.Top{Rows: MostRehearsedRows + 1}, "the rows of "+address), shape.Columns)}
	}
	l.Aside(func() {
		if r.Seen[address] = show(rows, shape); r.Expected[address].Path == "" {
			return
		}
		columns := slices.Clone(shape.Columns)
		for i := range columns {
			columns[i].ID = l.IDs.New()
		}
		wanted, read := l.fixture(r.Expected[address], columns)
		r.Wanted[address] = show(wanted, link.Shape{Columns: read})
	})
}

// Collect is the Builder's, which every target that is a file calls with the columns that it writes.
func (l *Lowering) Collect(rows physical.Stream, in *link.Input, collector lang.Method, written link.Columns) (physical.Stream, string) {
	rows, how := l.Builder.Collect(rows, in, collector, written)
	l.watch(l.current.Address(), rows.AsTheyCome(), link.Shape{Columns: written})
	return rows, how
}
