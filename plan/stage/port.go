package stage

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/rowexpr"
)

// port is an input or an output of one use of a container. It is only another name for a link,
// so partitioning, order and the other columns pass through it, and it costs nothing in a run.
type port struct {
	lang.OutputPort // Input is the link that feeds it
	address         string
	of              *container
	selection       lang.Names
	discardedAt     *hcl.Range
	named           bool // something reads it, if only another port

	from  *link.Link // once it is open
	shape link.Shape
}

func (c *container) addPort(address string, declared lang.OutputPort) *port {
	p := &port{OutputPort: declared, address: address, of: c}
	c.stage.job.ports[address] = p
	return p
}

func (p *port) isInput() bool { return slices.Contains(p.of.inputs, p) }

// resolve follows a reference through ports to a stage's own output. It is not OK if there is none.
func (j *Job) resolve(ref lang.LinkRef) lang.LinkRef {
	var passed []*port
	for p := j.ports[ref.Address()]; p != nil; p = j.ports[ref.Address()] {
		if slices.Contains(passed, p) {
			p.of.stage.diags().Error(diag.Cycle, p.of.stage.Head, "%s is fed by itself", p.address).WithFix("Make it read a link from further upstream.")
			p.Input = lang.LinkRef{}
		}
		ref, passed = p.Input, append(passed, p)
	}
	return ref
}

// open returns the link that feeds the port, and its rows as they pass.
func (p *port) open() (*link.Link, link.Shape) {
	if p.from != nil {
		return p.from, p.shape
	}
	s := p.of.stage
	before := len(*s.found)
	p.from, p.shape = s.follow(&p.Input)
	if !p.fits() {
		p.from = &link.Link{Address: p.address, Shape: link.Shape{Broken: true}}
		p.shape = p.from.Shape
	}
	if p.shape.Broken { // the declared columns can still be checked against their uses
		for _, c := range p.Required() {
			p.shape.Columns = p.shape.Columns.With(s.newColumn(c.Name, c.Type))
		}
	}
	if added := (*s.found)[before:]; !p.isInput() {
		copy(added, added.Noted(p.of.note()))
	}
	p.shape = s.selected(p.shape, &p.selection)
	return p.from, p.shape
}

// fits reports each declared column that the link lacks.
func (p *port) fits() bool {
	diags, fits := p.of.stage.diags(), true
	for _, want := range p.Required() {
		var d *diag.Diagnostic
		switch got, found := p.shape.Columns.Find(want.Name); {
		case p.shape.Broken || found && !got.Sound() || !(link.Column{Type: want.Type}).Sound():
		case !found:
			d = diags.Error(diag.UnknownColumn, p.Input.At, "%s lacks the column %s, which %q of the container %s must have", p.from.Address, want.Name, p.Name, p.of.use.Name).
				WithFix("Add it upstream, as %s.", want.Type)
		case !want.Admits(got.Type):
			d = diags.Error(diag.TypeMismatch, p.Input.At, "%s is %s in %s, but %s in %q of the container %s", want.Name, got.Type, p.from.Address, want.Type, p.Name, p.of.use.Name).
				WithFix("Convert it upstream, with %s, or with required(x) or x ?? VALUE if it can be null.", rowexpr.ConversionTo(want.Type))
		}
		if d != nil {
			d.WithNote(want.At, "the column is declared here")
			fits = false
		}
	}
	return fits
}

// checkFate makes sure that an output which nothing reads takes no rejects with it.
func (p *port) checkFate() {
	s := p.of.stage
	if p.named && p.discardedAt != nil {
		s.diags().Error(diag.InvalidValue, *p.discardedAt, "%s is to be discarded, but is read", p.address).WithFix("Remove it from discard, or stop reading it.")
	}
	if p.named || p.discardedAt != nil || p.shape.Broken || s.isRead(p.from) {
		return
	}
	if p.from.Rejects {
		p.renameInAdvice() // the stage sees that its rejects are unread, and fails the job or the plan itself
	} else if origin := p.of.rejectsIn(p.from, map[*link.Link]bool{}); origin != nil {
		s.diags().Error(diag.UnhandledRejects, s.Head, "the rejects of %s leave by %s, which nothing reads", origin.Address(), p.address).
			WithFix("Read %s with a target, or write discard = [%q].", p.address, p.Name).WithNote(p.Head, "the output is declared here")
	}
}

// renameInAdvice makes the advice to read an inner link name the output that leads to it.
func (p *port) renameInAdvice() {
	j := p.of.stage.job
	for _, d := range *j.Stages[j.resolve(p.Input).Stage].found {
		if d.Code == diag.UnhandledRejects && strings.Contains(d.Fix, p.from.Address) {
			d.Message = strings.ReplaceAll(d.Message, p.from.Address, p.address)
			d.WithFix("Read %s with a target, or write discard = [%q] in %s.", p.address, p.Name, p.of.stage.Address())
		}
	}
}

// rejectsIn returns a stage of the container whose rejects can flow into a link, if there is one.
func (c *container) rejectsIn(l *link.Link, seen map[*link.Link]bool) *Stage {
	s := c.stage.job.producers[l]
	if s == nil || seen[l] || !strings.HasPrefix(s.Address(), c.stage.Address()+"/") {
		return nil
	}
	if seen[l] = true; slices.ContainsFunc(s.AllRejects, func(r *Rejects) bool { return r.Link == l && r.Possible }) {
		return s
	}
	for _, in := range s.Inputs {
		if origin := c.rejectsIn(in.From, seen); origin != nil {
			return origin
		}
	}
	return nil
}

// warnUnread reports an output that nothing reads, in place of the inner stage that it comes from.
func (p *port) warnUnread() {
	if s := p.of.stage; p.discardedAt == nil && !p.Optional.Value && !p.from.Rejects {
		s.diags().Warn(diag.UnreadOutput, s.Head, "nothing reads %s, so its rows go nowhere", p.address).
			WithFix("Give it to a stage or a target with input = %s, or write discard = [%q].", p.address, p.Name).WithNote(p.Head, "the output is declared here")
	}
}

// Readable is a link under the address that a stage reads it by.
type Readable struct {
	link.Shape
	Address string
	From    *Stage    // the stage or the container's use that has it; nil for a container's input
	At      hcl.Range // where that is named
}

// Readables returns the links of a job that has been derived, and those inside its containers.
func (j *Job) Readables() (all []Readable) {
	for _, s := range j.Written {
		for _, output := range s.Outputs {
			all = append(all, Readable{output.Shape, output.Address, s, s.At})
		}
	}
	for _, p := range j.allPorts() {
		r := Readable{p.shape, p.address, p.of.stage, p.of.stage.At}
		if p.isInput() {
			r.From, r.At = nil, p.At
		}
		all = append(all, r)
	}
	return all
}

// Resolve returns the address of the link that another, which may be a container's port, stands for.
func (s *Stage) Resolve(address string) string {
	if p := s.job.ports[address]; p != nil {
		return new(s.job.resolve(p.Input)).Address()
	}
	return address
}
