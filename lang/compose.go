package lang

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Running returns the project with other jobs and sequences, which come from other versions of it.
// Those versions are changed to take its environments and values, and to run each other's jobs.
func (m *Module) Running(all []*Job) *Module {
	composed := *m
	composed.Jobs, composed.Sequences, composed.Sources = Definitions[*Job]{}, Definitions[*Job]{}, maps.Clone(m.Sources)
	var versions []*Module
	for _, j := range all {
		if j.Kind == "job" {
			composed.Jobs.add(j, j.Kind)
		} else {
			composed.Sequences.add(j, j.Kind)
		}
		if !slices.Contains(versions, j.Module) {
			versions = append(versions, j.Module)
		}
	}
	for _, version := range versions {
		version.Jobs, version.Sequences, version.Environments = composed.Jobs, composed.Sequences, m.Environments
		for _, set := range m.ParameterSets.All {
			if own, declared := version.ParameterSets.Find(set.Name); declared {
				own.takeValues(set)
			} else {
				version.ParameterSets.add(set, "parameter_set")
			}
		}
		maps.Copy(composed.Sources, version.Sources)
	}
	return &composed
}

// takeValues takes a later version's values. A parameter which that no longer declares keeps its own, and does not fall to its default.
func (s *ParameterSet) takeValues(later *ParameterSet) {
	taken := slices.Clone(later.values)
	for _, own := range s.values {
		i := slices.IndexFunc(taken, func(v valueSet) bool { return v.Name == own.Name })
		for name, value := range own.values {
			if findParameter(later.Parameters, name) != nil {
				continue
			}
			if i < 0 {
				i, taken = len(taken), append(taken, valueSet{own.Block, hclsyntax.Attributes{}})
			}
			taken[i].values = maps.Clone(taken[i].values)
			taken[i].values[name] = value
		}
	}
	s.values = taken
	s.Diagnostics.Add(later.Diagnostics)
}
