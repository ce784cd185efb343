package migrate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/lang"
)

// identifier returns a name that a row expression can hold too. An environment variable loses its dollar sign.
func identifier(name string) string {
	return strings.ReplaceAll(lang.NameFor(strings.TrimPrefix(name, "$")), "-", "_")
}

// namer gives out names that differ, even where a file system ignores case.
type namer map[string]bool

func (n namer) fresh(name string) string {
	found := name
	for i := 2; n[strings.ToLower(found)]; i++ {
		found = name + "_" + strconv.Itoa(i)
	}
	n[strings.ToLower(found)] = true
	return found
}

// addOnce appends what a list does not have yet.
func addOnce(to *[]string, items ...string) {
	for _, item := range items {
		if !slices.Contains(*to, item) {
			*to = append(*to, item)
		}
	}
}

func subset(some, of []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(of, name) })
}
