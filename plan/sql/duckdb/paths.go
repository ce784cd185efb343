package duckdb

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/schema"
)

// pathStep is a place in a JSON or XML record.
type pathStep struct {
	name  string
	field int // that stands here, or -1
	next  []*pathStep
}

// stepsOf arranges fields by their headings, which plan has checked.
func stepsOf(fields []schema.Field, split func(heading string) []string) *pathStep {
	root := &pathStep{field: -1}
	for i, f := range fields {
		at := root
		for _, name := range split(f.Heading()) {
			place := slices.IndexFunc(at.next, func(s *pathStep) bool { return s.name == name })
			if place < 0 {
				place, at.next = len(at.next), append(at.next, &pathStep{name: name, field: -1})
			}
			at = at.next[place]
		}
		at.field = i
	}
	return root
}

var (
	fromPointer = strings.NewReplacer("~0", "~", "~1", "/")
	toPointer   = strings.NewReplacer("~", "~0", "/", "~1")
)

func jsonSteps(heading string) []string {
	if !strings.HasPrefix(heading, "/") {
		return []string{heading}
	}
	names := strings.Split(heading[1:], "/")
	for i, name := range names {
		names[i] = fromPointer.Replace(name)
	}
	return names
}

func xmlSteps(heading string) []string { return strings.Split(heading, "/") }
