package plan

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/rowexpr"
)

// FindJob returns the named job or sequence or, for no name, the only one. It returns nil if it reports an error.
func FindJob(m *lang.Module, name string, diags *diag.List) *lang.Job {
	all := m.Runnables()
	found := slices.DeleteFunc(slices.Clone(all), func(j *lang.Job) bool { return name != "" && name != j.Name && name != j.Address() })
	if len(found) == 0 { // it may be the name that an imported job had
		found = slices.DeleteFunc(slices.Clone(all), func(j *lang.Job) bool { return j.Name != lang.NameFor(name) })
	}
	names := slices.Concat(m.Jobs.Names(), m.Sequences.Names())
	switch {
	case len(found) == 1:
		return found[0]
	case len(all) == 0 && len(m.AllSyntax()) > 0: // that is why
	case len(all) == 0:
		noJobs(diags)
	case name == "" && len(m.Sequences.All) > 0:
		diags.Error(diag.UnknownReference, hcl.Range{}, "the project has %d jobs and sequences, and none was named", len(names)).Suggest("", names)
	case name == "":
		diags.Error(diag.UnknownReference, hcl.Range{}, "the project has %d jobs, and none was named", len(names)).Suggest("", names)
	case len(found) > 1:
		diags.Error(diag.UnknownReference, hcl.Range{}, "both a job and a sequence are called %s", name).WithFix("Name job.%s or sequence.%s.", name, name)
	default:
		diags.Error(diag.UnknownReference, hcl.Range{}, "there is no job %q", name).Suggest(name, names)
	}
	diags.Add(m.AllSyntax())
	diags.Add(m.Stray)
	return nil
}

func noJobs(diags *diag.List) {
	diags.Error(diag.UnknownReference, hcl.Range{}, "there is no job in this folder's .hcl files").WithFix("Point to the project with -C DIR, or write a job block.")
}

// BuildAll plans every job. One that has an error has nil in its place.
func BuildAll(m *lang.Module, options Options) ([]*Plan, diag.List, error) {
	plans := make([]*Plan, len(m.Jobs.All))
	diags, err := buildEach(m, options, func(i int, p *Plan) { plans[i] = p })
	return plans, diags, err
}

// buildEach plans the jobs that the options let through, several at once.
func buildEach(m *lang.Module, options Options, take func(int, *Plan)) (diag.List, error) {
	options = options.Shared()
	found := make([]diag.List, len(m.Jobs.All))
	err := flow.Parallel(flow.Cores, len(found), func(i int) (err error) {
		if job := m.Jobs.All[i]; options.Checks(&job.Definition) {
			var p *Plan
			p, found[i], err = Build(m, job, options)
			take(i, p)
		}
		return err
	})
	return slices.Concat(found...), err
}

// Checks reports whether Only lets a definition through.
func (o Options) Checks(d *lang.Definition) bool { return o.Only == nil || o.Only(d) }

// Validate checks everything in a module but its sequences.
func Validate(m *lang.Module, options Options) (diag.List, error) {
	all := slices.Concat(m.AllSyntax(), m.Global)
	options = options.Shared()
	if len(m.Sources) == 0 {
		noJobs(&all)
	}
	m.CheckParameterSets(&all)
	m.CheckImports(&all)
	shared := m.NewScope(&lang.Job{}, options.Inputs, &all)
	clusterOf(shared, &all)
	for _, c := range m.Connections.All {
		if m.Reach(&all, &c.Definition) {
			shared.Server(c, &all)
		}
	}
	ofJobs, err := buildEach(m, options, func(int, *Plan) {})
	if err != nil {
		return nil, err
	}
	all.Add(ofJobs)
	reached := slices.Clone(all)
	for _, d := range checkDefinitions(m, options) {
		// A job that reaches the mistake has said more about it.
		if !slices.ContainsFunc(reached, func(r *diag.Diagnostic) bool { return r.Code == d.Code && r.Range == d.Range }) {
			all = append(all, d)
		}
	}
	return all.Settled(options.Strict || options.Environment.Strict.Value), nil
}

// checkDefinitions checks schemas, functions and containers by themselves, in each module that the author can mend.
func checkDefinitions(project *lang.Module, options Options) (diags diag.List) {
	for _, m := range project.Loaded {
		if !m.Editable() {
			continue
		}
		diags.Add(m.Stray)
		for _, s := range m.Schemas.All {
			m.Reach(&diags, &s.Definition)
		}
		for _, f := range m.Functions.All {
			if m.Reach(&diags, &f.Definition) {
				rowexpr.CheckFunction(f, &diags)
			}
		}
		for _, c := range m.Containers.All {
			var found diag.List
			if options.Checks(&c.Definition) && m.Reach(&found, &c.Definition) {
				DeriveAlone(project, c, options, &found)
			}
			diags.Add(found)
		}
	}
	return diags
}
