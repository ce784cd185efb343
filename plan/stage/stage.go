package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/rest"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/command"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/schema"
)

// Stage is a stage of a job and what has been derived of it.
type Stage struct {
	*lang.Stage
	Spec  Spec // nil if its kind is unknown
	Links []lang.LinkRef

	job        *Job
	parameters *lang.Scope
	inside     *container // if it is part of one
	found      *diag.List // which a copy of the stage shares

	Derived    bool
	Inputs     []*link.Input
	Outputs    []*link.Link
	Rejects    *Rejects   // if it has such an output
	AllRejects []*Rejects // that, and any others
	Source     *Source
	File       *File
	Table      *Table
	Program    *command.Call // that gives a source its file
	Delivery   *Delivery     // if a target's file is only a spool
	Secrets    []secret.Ref  // besides a database's password
	StoredKeys string        // the name under which its highest key is kept
	Peek       *Peek
	Call       *Call

	Written        link.Columns   // by a target
	Stored         []schema.Field // those of a source or a target, as its file or table has them
	Waived         []Waiver
	SeesPartitions bool         // its rows depend on how they are partitioned
	Constants      []*expr.Expr // whose values are taken when it is planned
	origins        origins

	ForEffect bool // it is of use even if nothing reads it
}

// Source is what apply needs of a source.
type Source struct {
	AllowEmpty bool
	Save       bool // with the run, for a resume or an audit
	Reference  bool // its rows reach a lookup's reference
	Node       *flow.Node

	Files    *tabular.Source // if it reads files
	Store    *store.Endpoint // if those are in one
	Manifest string
	Set      *dataset.Layout // what the plan takes them to be, if they are a set

	Selection *database.Selection // if it reads a database
	Endpoint  database.Endpoint
	Sparse    bool
	Table     string
	Words     []string // of its query

	Listing  *rest.Listing // if it reads a service, whose rows are its one file
	Messages *Messages     // if it reads a broker's
}

// Consumes names what the stage takes messages from for good, if anything.
func (s *Stage) Consumes() string {
	if s.Source == nil || s.Source.Messages == nil {
		return ""
	}
	return s.Source.Messages.Consumes
}

// Endpoint returns the database that the stage reads or writes, if any.
func (s *Stage) Endpoint() (database.Endpoint, bool) {
	switch {
	case s.Table != nil:
		return s.Table.Endpoint, true
	case s.Source != nil && s.Source.Selection != nil:
		return s.Source.Endpoint, true
	}
	return database.Endpoint{}, false
}

// Extension returns that of a file which holds a target's rows.
func (s *Stage) Extension() string {
	switch {
	case s.File == nil || s.Delivery != nil:
		return ".csv"
	case s.File.Set == nil:
		return ExtensionOf(s.File.Path.Value)
	case s.File.Set.Kind == dataset.Data:
		return ".ds"
	}
	return ".fs"
}

// bound returns the file that the stage is pointed at for this run, if any.
func (s *Stage) bound() (lang.Text, bool) {
	path, ok := s.job.Bound[s.Address()]
	if !ok && s.Role != "stage" { // while the job is decoded
		path, ok = s.job.Bound[s.Name]
	}
	return lang.Text{Attr: lang.Attr{Set: true}, Value: path}, ok
}

func (s *Stage) diags() *diag.List { return s.found }

// follow is find for a reference that may lead through containers' ports, which can narrow the link's shape.
func (s *Stage) follow(ref *lang.LinkRef) (*link.Link, link.Shape) {
	if p := s.job.ports[ref.Address()]; p != nil && ref.OK() {
		return p.open()
	}
	found := s.find(ref)
	return found, found.Shape
}

// find returns the link that a reference names, which is Broken if there is none.
func (s *Stage) find(ref *lang.LinkRef) *link.Link {
	broken := &link.Link{Address: ref.Address(), Shape: link.Shape{Broken: true}}
	if !ref.OK() {
		return broken
	}
	from := s.job.Stages[ref.Stage]
	if from != nil && (!from.Derived || from.Spec == nil) { // a cycle or an unknown kind, both reported
		return broken
	}
	var known []string
	if from == nil {
		s.reportUnknown(ref)
		return broken
	}
	for _, output := range from.Outputs {
		if known = append(known, output.Address); output.Address == ref.Address() {
			return output
		}
	}
	s.diags().Error(diag.UnknownReference, ref.At, "%s has no such output", ref.Stage).WithFix("Read the link that feeds it instead.").Suggest(ref.Address(), known)
	return broken
}

// reportUnknown suggests the links that can be named where a wrong reference is written.
func (s *Stage) reportUnknown(ref *lang.LinkRef) {
	within := ref.Stage[:strings.LastIndex(ref.Stage, "/")+1]
	var known []string
	add := func(address string) {
		if written, ok := strings.CutPrefix(address, within); ok && !strings.Contains(written, "/") {
			known = append(known, written)
		}
	}
	for address, other := range s.job.Stages {
		if other != s && other.Role != "target" {
			add(address)
		}
	}
	for address, p := range s.job.ports {
		if p.isInput() {
			add(address)
		}
	}
	slices.Sort(known)
	wrong := strings.TrimPrefix(ref.Address(), within)
	if !slices.Contains(known, strings.TrimPrefix(ref.Stage, within)) { // else it names an output of an input
		wrong = strings.TrimPrefix(ref.Stage, within)
	}
	d := s.diags().Error(diag.UnknownReference, ref.At, "there is no %s", wrong).WithFix("Add a source to the job.").Suggest(wrong, known)
	_, name, _ := strings.Cut(wrong, ".")
	if i := slices.IndexFunc(known, func(address string) bool { return strings.HasSuffix(address, "."+name) }); i >= 0 {
		d.Suggest(known[i], known)
	}
}

// take adds an input, as it comes.
func (s *Stage) take(ref *lang.LinkRef) *link.Input {
	at := s.Head
	if ref.Set {
		at = ref.At
	}
	from, shape := s.follow(ref)
	in := link.NewInput(from, s.Address(), at, s.diags())
	in.Shape, s.Inputs = shape, append(s.Inputs, in)
	return in
}

// takeStated adds an input with the partitioner and sort that the author gave it.
func (s *Stage) takeStated(one *OneInput, sort *lang.SortKeys) *link.Input {
	in := s.take(&one.Input)
	in.State(&one.Partition, sort, link.AsWritten)
	return in
}

// keys resolves a stage's keys on an input, which is in doubt if they are.
func (s *Stage) keys(in *link.Input, names []lang.Label, attr lang.Attr) link.Columns {
	if attr.Bad {
		in.Broken = true
		return nil
	}
	columns, sound := in.Resolve(names, s.diags())
	in.Broken = in.Broken || !sound
	s.origins.steer(columns.IDs()...)
	return columns
}

// give declares an output; the main one has no name.
func (s *Stage) give(name string, shape link.Shape) *link.Link {
	output := &link.Link{Shape: shape, Address: strings.TrimSuffix(s.Address()+"."+name, ".")}
	output.Read = s.job.Read[output.Address]
	s.Outputs, s.job.producers[output] = append(s.Outputs, output), s
	return output
}

// giveOptional is give for an output that a job may well not read.
func (s *Stage) giveOptional(name string, shape link.Shape) *link.Link {
	output := s.give(name, shape)
	output.Optional = true
	return output
}

// selected narrows a shape to the columns of a select, if there is one.
func (s *Stage) selected(shape link.Shape, names *lang.Names) link.Shape {
	switch {
	case names.Bad:
		shape.Broken = true
	case names.Set && len(names.Items) == 0:
		s.diags().Error(diag.InvalidValue, names.At, "this selects no column").WithFix("Name at least one, or remove select to keep all.")
	case names.Set:
		shape.Columns, _ = shape.Resolve(names.Items, s.diags())
	}
	return shape
}

// newColumn returns one that the stage makes from some others.
func (s *Stage) newColumn(name string, t schema.Type, from ...vector.ID) link.Column {
	c := link.Column{Name: name, ID: s.job.IDs.New(), Type: t}
	if from != nil {
		s.origins.note(c.ID, from...)
	}
	return c
}

// scope returns a scope in which names are looked up with name.
func (s *Stage) scope(name func(lang.Label) *expr.Expr) rowexpr.Scope {
	return rowexpr.Scope{Diags: s.diags(), Parameters: s.parameters, Name: name, Decides: func(e *expr.Expr) { s.origins.steer(e.Columns()...) }}
}

// Lowering is a job's stages being turned into operators.
type Lowering struct {
	*physical.Builder
	Streams   map[*link.Link]physical.Stream
	Watcher   Watcher    // optional
	Rehearsal *Rehearsal // optional
	current   *Stage

	reading, loading map[string][]physical.Stream // by database: what its sources give, and its targets' rejects
}

// NewLowering returns one that has lowered no stage.
func NewLowering(builder *physical.Builder, watcher Watcher, rehearsal *Rehearsal) *Lowering {
	return &Lowering{builder, map[*link.Link]physical.Stream{}, watcher, rehearsal, nil, map[string][]physical.Stream{}, map[string][]physical.Stream{}}
}

// Watcher may add steps of its own that look at a job's rows.
type Watcher interface {
	// Input is called for a stage's input, once its partitioner and sort have run.
	Input(*physical.Builder, *link.Input, physical.Stream)
	Link(*physical.Builder, *link.Link, physical.Stream)
}

// arranged returns an input's rows. instead is as for Builder.Arrange.
func (l *Lowering) arranged(in *link.Input, instead string) physical.Stream {
	rows := l.Arrange(l.Streams[in.From], in, instead)
	if l.Watcher != nil {
		l.Aside(func() { l.Watcher.Input(l.Builder, in, rows) })
	}
	return rows
}

// withoutSort returns an input less its own sort, if the optimizer is on, and notes why that need not run.
func (l *Lowering) withoutSort(in *link.Input, why string) *link.Input {
	if !l.Optimize || in.Sorted == link.Kept {
		return in
	}
	l.Skip("sort of "+in.From.Address+" by "+in.Sort.String(), why)
	unsorted := *in
	unsorted.Sorted = link.Kept
	return &unsorted
}

// Why an exchange need not run.
const (
	rowWise       = "each row is handled alone"
	sortedAsWhole = "the sort gives each partition a key range, with whole groups"
	sharedTable   = "all partitions share one table"
)
