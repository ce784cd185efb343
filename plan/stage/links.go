package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
)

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
