package tabular

import (
	"strings"
	"unicode"
)

// foldHeading returns a heading without its case, spaces, hyphens and underscores.
func foldHeading(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, heading)
}

// MatchNames returns, for each field, the places in names of its exact heading or, failing that, its folded one.
func MatchNames(fields []Field, names []string) [][]int {
	exact, folded := map[string][]int{}, map[string][]int{}
	for _, f := range fields {
		exact[f.Heading()] = nil
	}
	for i, name := range names {
		if _, wanted := exact[name]; wanted {
			exact[name] = append(exact[name], i)
		} else {
			folded[foldHeading(name)] = append(folded[foldHeading(name)], i)
		}
	}
	places := make([][]int, len(fields))
	for i, f := range fields {
		if places[i] = exact[f.Heading()]; places[i] == nil {
			places[i] = folded[foldHeading(f.Heading())]
			delete(folded, foldHeading(f.Heading()))
		}
	}
	return places
}
