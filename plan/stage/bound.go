package stage

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang/diag"
)

// resolveBound returns the files that stages are bound to, by address. A source or a target may be given by its name alone.
func resolveBound(stages []*Stage, bound map[string]string, diags *diag.List) map[string]string {
	var known []string
	named := map[string][]string{}
	for _, s := range stages {
		if s.Role != "stage" {
			known, named[s.Name] = append(known, s.Address()), append(named[s.Name], s.Address())
		}
	}
	resolved := map[string]string{}
	for _, given := range slices.Sorted(maps.Keys(bound)) {
		found := named[given]
		if slices.Contains(known, given) {
			found = []string{given}
		}
		alike := known
		if !strings.Contains(given, ".") {
			alike = slices.Sorted(maps.Keys(named))
		}
		switch {
		case found == nil:
			diags.Error(diag.UnknownReference, hcl.Range{}, "--bind %s: the job has no such source or target", given).WithFix("Leave it out.").Suggest(given, alike)
		case len(found) > 1:
			diags.Error(diag.UnknownReference, hcl.Range{}, "--bind %s: the job has several stages of that name", given).WithFix("Write %s.", strings.Join(found, " or "))
		case resolved[found[0]] != "":
			diags.Error(diag.DuplicateName, hcl.Range{}, "--bind %s: %s is bound twice", given, found[0]).WithFix("Leave one out.")
		default:
			resolved[found[0]] = bound[given]
		}
	}
	return resolved
}
