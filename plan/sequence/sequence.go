// Package sequence checks a sequence: the order of its steps, what each is given, and what may overlap.
// A step is checked again, with its values, when its turn comes. It runs nothing.
package sequence

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// Plan is a checked sequence.
type Plan struct {
	plan.Header
	Flow, OnError *Flow
	Parallel      int // the most jobs that run at once

	scope   *lang.Scope
	callers []*lang.Job // the sequences that lead here, and itself
	steps   map[string]*Step
}

const (
	usualParallel = 4
	deepest       = 16     // of sequences within sequences
	mostSteps     = 10_000 // with those of the sequences that it runs
)

// Build plans a sequence. The plan is nil if the diagnostics have an error; err is only for a fault in the planner.
func Build(m *lang.Module, s *lang.Job, options plan.Options) (*Plan, diag.List, error) {
	return build(m, s, options.Shared(), nil, new(int))
}

func build(m *lang.Module, s *lang.Job, options plan.Options, callers []*lang.Job, counted *int) (*Plan, diag.List, error) {
	c := &checker{diags: new(diag.List), counted: counted}
	c.diags.Add(m.Global)
	p := &Plan{
		Header: plan.Header{Module: s.Module, Options: options}, Parallel: cmp.Or(s.Parallel.Value, usualParallel),
		callers: append(slices.Clip(callers), s), steps: map[string]*Step{},
	}
	if c.Plan = p; s.Module.Reach(c.diags, &s.Definition) {
		if p.scope = m.NewScope(s, options.Inputs, c.diags); len(s.Stages) == 0 {
			c.diags.Error(diag.MissingAttribute, s.Head, "the sequence has no steps").WithFix(`Add one, such as step "job" "load" { job = job.NAME }.`)
		}
		p.Flow, p.OnError = c.declare(s.Stages, nil), c.declare(s.OnError, nil)
		p.OnError.handles = p.Flow
		*counted += len(p.steps)
		c.check(p.Flow)
		c.check(p.OnError)
		p.Header = plan.NewHeader(m, s, p.scope, options, c.diags)
		c.addShared()
	}
	diags := options.Settle(m, *c.diags)
	if diags.HasErrors() || c.err != nil {
		return nil, diags, c.err
	}
	return p, diags, nil
}

// checker is one checking of a sequence, or of one step.
type checker struct {
	*Plan
	diags   *diag.List
	err     error
	counted *int            // steps, shared with the sequences around it
	shared  []*lang.Binding // the parameters that its jobs take from sets and the environment
}

// addShared makes the sets' parameters that any job uses the sequence's own, so that a resume keeps them too.
func (c *checker) addShared() {
	if c.Options.Complete {
		plan.RequireValues(c.shared, c.diags)
	}
	for _, b := range c.shared {
		if strings.Contains(b.Name, ".") && !slices.ContainsFunc(c.Parameters, func(own *lang.Binding) bool { return own.Name == b.Name }) {
			c.Parameters = append(c.Parameters, b)
		}
	}
	slices.SortFunc(c.Parameters, func(a, b *lang.Binding) int { return strings.Compare(a.Name, b.Name) })
}

// Needs returns those of the sequence and of all its steps.
func (p *Plan) Needs() plan.Needs {
	n := p.Header.Needs()
	for _, name := range slices.Sorted(maps.Keys(p.steps)) {
		n.Add(p.steps[name].Spec.Settings().Needs)
	}
	return n
}

// Validate checks everything in a module.
func Validate(m *lang.Module, options plan.Options) (diag.List, error) {
	options = options.Shared()
	all, err := plan.Validate(m, options)
	return checkSequences(m, options, all, err)
}

// Check returns the diagnostics of a job or a sequence.
func Check(m *lang.Module, j *lang.Job, options plan.Options) (diags diag.List, err error) {
	if j.Kind == "job" {
		_, diags, err = plan.Build(m, j, options)
	} else {
		_, diags, err = Build(m, j, options)
	}
	return diags, err
}

// CheckAll returns those of every job and sequence.
func CheckAll(m *lang.Module, options plan.Options) (diag.List, error) {
	options = options.Shared()
	_, all, err := plan.BuildAll(m, options)
	return checkSequences(m, options, all, err)
}

func checkSequences(m *lang.Module, options plan.Options, all diag.List, err error) (diag.List, error) {
	type finding struct {
		message string
		at      hcl.Range
	}
	ofJobs := map[finding]bool{} // which step runs the job adds nothing to these
	for _, d := range all {
		ofJobs[finding{d.Message, d.Range}] = true
	}
	if err != nil {
		return nil, err
	}
	found := make([]diag.List, len(m.Sequences.All))
	err = flow.Parallel(flow.Cores, len(found), func(i int) (err error) {
		if s := m.Sequences.All[i]; options.Checks(&s.Definition) {
			_, found[i], err = Build(m, s, options)
		}
		return err
	})
	all.Add(slices.DeleteFunc(slices.Concat(found...), func(d *diag.Diagnostic) bool { return ofJobs[finding{d.Message, d.Range}] }))
	return all.Settled(false), err
}
