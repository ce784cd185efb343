package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/schema"
)

// Job is what the stages of one job share while they are derived.
type Job struct {
	Diags      *diag.List
	Parameters *lang.Scope
	IDs        *physical.IDs
	Stages     map[string]*Stage // by address
	Read       map[string]bool   // the addresses of the links that something reads
}

// Stage is a stage of a job and what has been derived of it.
type Stage struct {
	*lang.Stage
	Spec  Spec // nil if its kind is unknown
	Links []lang.LinkRef
	job   *Job

	Derived bool
	Inputs  []*link.Input
	Outputs []*link.Link
	Rejects *Rejects // if it has such an output
	Source  *Source
	File    *File

	ForEffect bool // it is of use even if nothing reads it
}

// Source is what apply checks of a source.
type Source struct{ AllowEmpty bool }

// Decode reads a stage's block.
func (j *Job) Decode(block *lang.Stage) *Stage {
	s := &Stage{Stage: block, job: j}
	j.Stages[s.Address()] = s
	var names []string
	for _, kind := range Kinds {
		if kind.Role == block.Role {
			if names = append(names, kind.Name); kind.Name == block.Kind {
				s.Spec = kind.New()
			}
		}
	}
	d := &lang.Decoder{Scope: j.Parameters, Diags: j.Diags}
	if s.Spec == nil {
		j.Diags.Error(diag.UnknownBlock, block.KindAt, "there is no %q %s", block.Kind, block.Role).Suggest(block.Kind, names)
		d.FindLinks(block.Body)
	} else {
		d.Decode(block.Body, block.Head, s.Spec)
	}
	s.Links = d.Links
	for _, ref := range d.Links {
		j.Read[ref.Address()] = true
	}
	return s
}

func (s *Stage) diags() *diag.List { return s.job.Diags }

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
		for address, other := range s.job.Stages {
			if other != s && other.Role != "target" {
				known = append(known, address)
			}
		}
		slices.Sort(known)
		d := s.diags().Error(diag.UnknownReference, ref.At, "there is no %s", ref.Stage).WithFix("Add a source to the job.").Suggest(ref.Stage, known)
		_, name, _ := strings.Cut(ref.Stage, ".")
		if i := slices.IndexFunc(known, func(address string) bool { return strings.HasSuffix(address, "."+name) }); i >= 0 {
			d.Suggest(known[i], known)
		}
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

// take adds an input, as it comes.
func (s *Stage) take(ref *lang.LinkRef) *link.Input {
	at := s.Head
	if ref.Set {
		at = ref.At
	}
	in := link.NewInput(s.find(ref), s.Address(), at, s.diags())
	s.Inputs = append(s.Inputs, in)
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
	return columns
}

// give declares an output; the main one has no name.
func (s *Stage) give(name string, shape link.Shape) *link.Link {
	output := &link.Link{Shape: shape, Address: strings.TrimSuffix(s.Address()+"."+name, ".")}
	s.Outputs = append(s.Outputs, output)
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

func (s *Stage) newColumn(name string, t schema.Type) link.Column {
	return link.Column{Name: name, ID: s.job.IDs.New(), Type: t}
}

// scope returns a scope in which names are looked up with name.
func (s *Stage) scope(name func(lang.Label) *expr.Expr) rowexpr.Scope {
	return rowexpr.Scope{Diags: s.diags(), Parameters: s.job.Parameters, Name: name}
}

// Lowering is a job's stages being turned into operators.
type Lowering struct {
	*physical.Builder
	Streams map[*link.Link]physical.Stream
}

// arranged returns an input's rows. instead is as for Builder.Arrange.
func (l *Lowering) arranged(in *link.Input, instead string) physical.Stream {
	return l.Arrange(l.Streams[in.From], in, instead)
}

// Why an exchange need not run.
const (
	rowWise       = "each row is handled alone"
	sortedAsWhole = "the sort gives each partition a key range, with whole groups"
	sharedTable   = "all partitions share one table"
)
