// Package plan checks a job and works out how it will run: it derives each
// link, enforces what stages need, optimizes, and verifies the result.
// It needs no data.
package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/stage"
)

// Options is what a plan depends on besides the source.
type Options struct {
	lang.Inputs
	stage.Setup
	Partitions  int              // 0 takes the environment's, else the number of Nodes, else that of cores
	Strict      bool             // warnings are errors, whatever the environment says
	Lenient     bool             // warnings stay so, whatever the environment says
	Unrecorded  bool             // it will have no ledger
	Complete    bool             // every parameter must have a value, as for a run
	Unoptimized bool             // run every exchange and sort as stated
	Dir         string           // the project's root, to tell whether two paths are one
	Watcher     stage.Watcher    // optional
	Spread      *physical.Spread // for a cluster

	Only func(*lang.Definition) bool // if it is set, Validate passes over other jobs, sequences and containers

	sets *setCatalogues // if they are Shared
}

// Plan is a checked job.
type Plan struct {
	Job         string
	Environment string
	Partitions  int
	Stages      []*stage.Stage // each after those that it reads
	Ports       map[*link.Link]*flow.Port
	*physical.Plan
	Header
}

// Build plans a job. The plan is nil if the diagnostics have an error; err is only for a fault in the planner.
func Build(m *lang.Module, job *lang.Job, options Options) (_ *Plan, _ diag.List, err error) {
	var diags diag.List
	diags.Add(m.Global)
	shared, stages, header := Derive(m, job, options, &diags)
	if diags = options.Settle(m, diags); diags.HasErrors() {
		return nil, diags, nil
	}
	p := &Plan{
		Job: job.Name, Environment: options.Environment.Name, Header: header, Stages: stages,
		Partitions: cmp.Or(options.Partitions, options.Environment.Partitions.Value, options.Nodes.Count(""), min(flow.Cores, lang.MaxPartitions)),
	}
	p.lower(&physical.Builder{IDs: shared.IDs, Optimize: !options.Unoptimized, Spread: options.Spread}, options.Watcher)
	return p, diags, physical.Verify(p.Graph)
}

// Derive works out a job's links as far as its mistakes allow. Each stage comes after those that it reads.
func Derive(m *lang.Module, job *lang.Job, options Options, diags *diag.List) (shared *stage.Job, stages []*stage.Stage, _ Header) {
	shared = stage.NewJob()
	shared.Setup, shared.FindSet = options.Setup, options.Shared().setFinder(m)
	if !job.Module.Reach(diags, &job.Definition) {
		return shared, nil, Header{}
	}
	scope := m.NewScope(job, options.Inputs, diags)
	shared.Decode(job.Stages, scope)
	diags.Add(shared.Misbound)
	options.Bound, stages = shared.Bound, derive(shared, diags)
	checkTargets(job, stages, options.Dir, diags)
	return shared, stages, NewHeader(m, job, scope, options, diags)
}

// DeriveAlone is Derive for a container, with nothing known of a use.
func DeriveAlone(project *lang.Module, c *lang.Container, options Options, diags *diag.List) (*stage.Job, []*stage.Stage) {
	alone := stage.NewJob()
	alone.FindSet = options.setFinder(project)
	alone.DecodeAlone(c, project.NewScope(&lang.Job{}, options.Inputs, diags))
	return alone, derive(alone, diags)
}

// derive derives each stage after those that it reads.
func derive(shared *stage.Job, diags *diag.List) (order []*stage.Stage) {
	var path []*stage.Stage
	var visit func(*stage.Stage)
	visit = func(s *stage.Stage) {
		if s.Derived {
			return
		}
		path = append(path, s)
		for _, ref := range s.Links {
			if from := shared.Stages[ref.Stage]; slices.Contains(path, from) {
				reportCycle(path[slices.Index(path, from):], ref.At, diags)
			} else if from != nil {
				visit(from)
			}
		}
		if path = path[:len(path)-1]; s.Spec != nil {
			s.Spec.Derive(s)
		}
		s.Derived, order = true, append(order, s)
	}
	// A target may have to wait for the sources that read its database, so those come first.
	for _, s := range shared.Written {
		if s.Role == "source" && s.Kind == "database" {
			visit(s)
		}
	}
	for _, s := range shared.Written {
		visit(s)
	}
	shared.Finish(diags)
	return order
}

func reportCycle(stages []*stage.Stage, at hcl.Range, diags *diag.List) {
	var addresses []string
	for _, s := range stages {
		addresses = append(addresses, s.Address())
	}
	diags.Error(diag.Cycle, at, "rows would go round in a circle: %s reads %s", strings.Join(addresses, " reads "), addresses[0]).
		WithFix("Make one of them read a link from further upstream.")
}

func (p *Plan) lower(builder *physical.Builder, watcher stage.Watcher) {
	l := stage.NewLowering(builder, watcher, p.Options.Rehearsal)
	for _, s := range p.Stages {
		builder.Stage, builder.Partitions = s.Address(), s.MaxPartitions()
		l.Lower(s)
		for _, output := range s.Outputs {
			stream := l.Streams[output]
			if stream.Port() == nil {
				continue
			}
			if !output.Sequenced { // whatever order the stage needed for itself must settle no later tie
				stream = stream.Shuffled()
				l.Streams[output] = stream
			}
			if watcher != nil {
				builder.Aside(func() { watcher.Link(builder, output, stream) })
			}
		}
	}
	p.Plan, p.Ports = builder.Finish(), map[*link.Link]*flow.Port{}
	for output, stream := range l.Streams {
		p.Ports[output] = stream.Port()
	}
}

// Above returns the stages whose rows may reach a link.
func (p *Plan) Above(l *link.Link) (above []*stage.Stage) {
	wanted := map[*link.Link]bool{l: true}
	for _, s := range slices.Backward(p.Stages) {
		if slices.ContainsFunc(s.Outputs, func(output *link.Link) bool { return wanted[output] }) {
			above = append(above, s)
			for _, in := range s.Inputs {
				wanted[in.From] = true
			}
		}
	}
	return above
}

// Readers returns the addresses of the stages that read a link.
func (p *Plan) Readers(l *link.Link) []string {
	readers := []string{}
	for _, s := range p.Stages {
		if slices.ContainsFunc(s.Inputs, func(in *link.Input) bool { return in.From == l }) {
			readers = append(readers, s.Address())
		}
	}
	return readers
}
