package lang

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
)

// Inputs is what a command gives to parameters.
type Inputs struct {
	Environment *Environment
	Set         map[string]string // by name: day, paths.landing, or paths to choose one of its values blocks
	Passed      map[string]Passed // likewise; these come first
	LookupEnv   func(name string) (string, bool)
}

// Passed is a value that a sequence gives a parameter, or that an earlier attempt had.
type Passed struct {
	Text          string
	Null, Unknown bool
	Secret        bool // it is, or is made from, the value of a parameter that is named like one
	From          string
	At            hcl.Range
}

// Resolver resolves a reference to what only a running sequence knows. It returns nil if it reports an error.
type Resolver func(path []string, at hcl.Range, diags *diag.List) *Binding

// valueRoots is what such references start with.
var valueRoots = []string{"step", "failure"}

// Scope evaluates expressions for one job, or one use of a container. It binds a parameter when it is first used.
type Scope struct {
	module *Module
	job    *Job   // nil in a container, and where only constants may stand
	use    *Use   // in a container
	within string // what the addresses of its stages start with
	inputs Inputs
	values Resolver // in a sequence's step
	bound  map[string]*Binding
	inSet  bool // a set's parameter is being bound, so the job's are out of reach
}

func (m *Module) constantDecoder(diags *diag.List) *Decoder {
	return &Decoder{Scope: &Scope{module: m}, Diags: diags}
}

// ScopeOfSets is for what all jobs share, such as the ledger. The names given on the command line may be any job's.
func (m *Module) ScopeOfSets(inputs Inputs, diags *diag.List) *Scope {
	inputs.Set = maps.Clone(inputs.Set)
	maps.DeleteFunc(inputs.Set, func(name, _ string) bool {
		set, _, _ := strings.Cut(name, ".")
		return !slices.Contains(m.ParameterSets.Names(), set)
	})
	return m.NewScope(&Job{}, inputs, diags)
}

// NewScope binds a job's own parameters, and checks the names given on the command line.
func (m *Module) NewScope(job *Job, inputs Inputs, diags *diag.List) *Scope {
	s := &Scope{module: cmp.Or(job.Module, m), job: job, inputs: inputs, bound: map[string]*Binding{}}
	s.takeUsualChoices(diags)
	for _, set := range s.module.ParameterSets.All {
		s.bindChoice(set, diags)
	}
	for _, p := range job.Parameters {
		if set, taken := s.module.ParameterSets.Find(p.Name); taken {
			Duplicate(diags, "name", p.Label, set.Label)
		}
		s.Parameter([]string{p.Name}, p.At, diags)
	}
	for _, b := range s.bound {
		b.used = false
	}
	if len(inputs.Set) == 0 {
		return s
	}
	known := append(s.parameterNames(), s.module.ParameterSets.Names()...)
	for _, name := range slices.Sorted(maps.Keys(inputs.Set)) {
		if !slices.Contains(known, name) {
			diags.Error(diag.UnknownReference, hcl.Range{}, "--set %s: %s has no such parameter", name, cmp.Or(strings.TrimSpace(job.Kind+" "+job.Name), "the project")).WithFix("Leave it out.").Suggest(name, known)
		}
	}
	return s
}

func (s *Scope) parameterNames() []string {
	names := parameterNames(s.job.Parameters, "")
	for _, set := range s.module.ParameterSets.All {
		names = append(names, parameterNames(set.Parameters, set.Name+".")...)
	}
	return names
}

// Bindings returns the parameters that have been used, by name.
func (s *Scope) Bindings() []*Binding {
	return slices.SortedFunc(maps.Values(s.bound), func(a, b *Binding) int { return strings.Compare(a.Name, b.Name) })
}

// UsedBindings is Bindings without the job's own that nothing reads, and without those that only a bound stage's connection does.
func (s *Scope) UsedBindings() []*Binding {
	return slices.DeleteFunc(s.Bindings(), func(b *Binding) bool { return !b.used })
}

// With returns the scope with a step's values too.
func (s *Scope) With(values Resolver) *Scope {
	with := *s
	with.values = values
	return &with
}

// Knows reports whether a reference that starts with a word can have a value here.
func (s *Scope) Knows(root string) bool {
	return root == "param" || s.values != nil && slices.Contains(valueRoots, root)
}

// Lookup returns what a reference that the scope Knows stands for, or nil if it reports an error.
func (s *Scope) Lookup(path []string, at hcl.Range, diags *diag.List) *Binding {
	if path[0] == "param" {
		return s.Parameter(path[1:], at, diags)
	}
	return s.values(path, at, diags)
}

// Parameter returns what param.NAME or param.SET.NAME stands for, or nil if it reports an error.
func (s *Scope) Parameter(path []string, at hcl.Range, diags *diag.List) *Binding {
	if s.use != nil {
		return s.use.parameterFor(path, at, diags)
	}
	if s.job == nil {
		diags.Error(diag.UnknownReference, at, "a parameter cannot be used here").WithFix("Write a constant or, in a function, take the value as an argument.")
		return nil
	}
	name := strings.Join(path, ".")
	var p *Parameter
	var set *ParameterSet
	if len(path) == 1 && !s.inSet {
		p = findParameter(s.job.Parameters, name)
	} else if len(path) == 2 {
		if set, _ = s.module.ParameterSets.Find(path[0]); set != nil {
			p = findParameter(set.Parameters, path[1])
		}
	}
	b, seen := s.bound[name]
	switch {
	case p == nil:
		diags.Error(diag.UnknownReference, at, "there is no parameter %q here", name).WithFix("Declare it with a parameter block.").Suggest(name, s.parameterNames())
		return nil
	case !seen:
		b = &Binding{Name: name, Parameter: p, state: binding}
		s.bound[name] = b
		s.bind(b, set, diags)
	}
	b.used = true
	return b.usable(at, diags)
}
