package tabular

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/partita-etl/partita/engine/text"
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

// PlaceFields returns the place of each field among the names that a file, a table or a query has.
func PlaceFields(fields []Field, names []string, owner string) (places []int, _ error) {
	var missing []string
	for i, at := range MatchNames(fields, names) {
		switch len(at) {
		case 0:
			missing = append(missing, fields[i].Heading())
		case 1:
			places = append(places, at[0])
		default:
			return nil, fmt.Errorf("%s has the column %s twice, as columns %d and %d", owner, fields[i].Heading(), at[0]+1, at[1]+1)
		}
	}
	if len(missing) > 0 {
		return nil, &MissingError{owner, names, missing}
	}
	return places, nil
}

// MissingError says which fields have no column.
type MissingError struct {
	Owner          string
	Names, Missing []string
}

// Lacks is the message without its advice.
func (e *MissingError) Lacks() string {
	return fmt.Sprintf("%s has the columns %s, and lacks %s", e.Owner, text.AppendShown(nil, []byte(strings.Join(e.Names, ", "))), strings.Join(e.Missing, ", "))
}

func (e *MissingError) Error() string {
	return e.Lacks() + "; give a column its name there as its `header`"
}
