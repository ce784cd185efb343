package lang

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

// chooser is the parameter, named as the set is, whose value is the name of one of its values blocks.
func (s *ParameterSet) chooser() *Parameter {
	return &Parameter{Block: Block{Head: s.Head}, Type: ParameterType{TypeSpec: TypeSpec{Type: schema.Of(schema.String)}}}
}

// ValuesNames returns those of its values blocks.
func (s *ParameterSet) ValuesNames() (names []string) {
	for _, v := range s.values {
		names = append(names, v.Name)
	}
	return names
}

// takeUsualChoices chooses the values blocks that the job names, where the run has chosen none.
func (s *Scope) takeUsualChoices(diags *diag.List) {
	for _, choice := range s.job.Values.items {
		if _, found := s.module.ParameterSets.Find(choice.Name); !found {
			diags.Error(diag.UnknownReference, choice.At, "there is no parameter set %q", choice.Name).WithFix("Remove it.").Suggest(choice.Name, s.module.ParameterSets.Names())
		}
		name, known := s.module.constantDecoder(diags).known(choice.value, cty.String)
		if _, chosen := s.inputs.given(choice.Name); known && !chosen {
			passed := map[string]Passed{choice.Name: {Text: name.AsString(), From: s.job.Address(), At: choice.value.Range()}}
			maps.Copy(passed, s.inputs.Passed)
			s.inputs.Passed = passed
		}
	}
}

// bindChoice notes which values block a run has chosen, if any. As a binding, the choice is shown, stored and resumed like any other value.
func (s *Scope) bindChoice(set *ParameterSet, diags *diag.List) {
	choice, chosen := s.inputs.given(set.Name)
	if !chosen {
		return
	}
	b := &Binding{Name: set.Name, Parameter: set.chooser()}
	s.bound[b.Name] = b
	if b.take(choice, diags); b.Known() && set.valuesFor(b.Value.Text) == nil {
		diags.Error(diag.UnknownReference, choice.At, "the set %s has no values %q", set.Name, b.Shown()).
			WithFix("Add a values block of that name.").Suggest(b.Value.Text, set.ValuesNames())
		b.state = failed
	}
}

// given returns what a step or the command line gives a name.
func (in Inputs) given(name string) (Passed, bool) {
	if passed, ok := in.Passed[name]; ok {
		return passed, true
	}
	text, ok := in.Set[name]
	return Passed{Text: text, From: "--set"}, ok
}

// valuesInForce returns the names of the blocks that a set's parameter takes its value from, the first that has one. Another environment's stands alone.
func (s *Scope) valuesInForce(choice *Binding) []string {
	if choice == nil {
		return []string{s.inputs.Environment.Name}
	} else if _, isEnvironment := s.module.Environments.Find(choice.Value.Text); isEnvironment {
		return []string{choice.Value.Text}
	}
	return []string{choice.Value.Text, s.inputs.Environment.Name}
}

// setParameter returns what SET or SET.NAME stands for among a step's arguments, or nil.
func (m *Module) setParameter(name string) *Parameter {
	setName, member, dotted := strings.Cut(name, ".")
	set, found := m.ParameterSets.Find(setName)
	if !found {
		return nil
	} else if dotted {
		return findParameter(set.Parameters, member)
	}
	return set.chooser()
}

// Decide reports whether the arguments give a set's parameter, SET.NAME, a value or choose its values block.
func (a *Arguments) Decide(name string) bool {
	set, _, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(a.items, func(given argument) bool { return given.Name == name || given.Name == set })
}

// checkValuesNames warns of a block whose name looks like a slip for an environment that has none.
func (m *Module) checkValuesNames(set *ParameterSet) {
	lacking := slices.DeleteFunc(m.Environments.Names(), func(name string) bool { return set.valuesFor(name) != nil })
	for _, values := range set.values {
		_, isEnvironment := m.Environments.Find(values.Name)
		if meant := diag.Nearest(values.Name, lacking); !isEnvironment && meant != "" {
			set.Diagnostics.Warn(diag.UnknownReference, values.Label.At, "there is no environment %q, so these values apply only where a run chooses them", values.Name).
				WithFix("Did you mean %q? If not, add values %[1]q {}.", meant)
		}
	}
}

// checkChosenValues binds the blocks that are no environment's.
func (m *Module) checkChosenValues(diags *diag.List) {
	for _, set := range m.ParameterSets.All {
		for _, values := range set.values {
			if _, isEnvironment := m.Environments.Find(values.Name); isEnvironment {
				continue
			}
			s := m.NewScope(&Job{}, Inputs{Environment: &Environment{}, Set: map[string]string{set.Name: values.Name}, LookupEnv: NoVariables}, diags)
			for _, p := range set.Parameters {
				s.Parameter([]string{set.Name, p.Name}, p.At, diags)
			}
		}
	}
}
