package migrate

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/schema/lazy"
)

// settings is a stage's properties, and which of them its translation has looked at. Any other that is on becomes a gap.
type settings struct {
	properties datastage.Properties
	seen       []string
}

// heed notes properties that are dealt with, or that change no row.
func (s *settings) heed(names ...string) { s.seen = append(s.seen, names...) }

func (s *settings) get(names ...string) string {
	s.heed(names...)
	return strings.TrimSpace(s.properties.Get(names...))
}

func (s *settings) on(names ...string) bool {
	s.heed(names...)
	return s.properties.On(names...)
}

func (s *settings) all(name string) datastage.Properties {
	s.heed(name)
	return s.properties.All(name)
}

func (s *settings) unheeded() (left datastage.Properties) {
	for _, p := range s.properties {
		if p.On() && !isInert(p.Name) && !slices.ContainsFunc(s.seen, p.Is) {
			left = append(left, p)
		}
	}
	return left
}

// inert matches the properties that tune, log or lay out, and those that every stage's translation reads from its links.
var inert = lazy.Regexp(`^(allowcolumnmapping|execmode|rtcolumnprop|partcol|sort|sortadv|schemaformat|lookupfail|conditionnotmet|linkminimised|validationstatus|stagevarsminimised|` +
	`loopvarsmaximised|txnbehaviour|transaction.*|enabletxgroup|.*stats|memory|reportprogress|nocleanup|keeppartitions|readers|multinode|diskpool|nodepool.*|nodemap|.*warn.*|` +
	`nlsmapname|nlslocale|locale|force|variant.*|supported.*|orientation|engine|context|connectorname|connection(id|name)|reject(fromlink|threshold|number|uses.*)|` +
	`partner(link|node)|stagetypeisactive|description|key(display|count)|node(number|count)|.*heapsize|compileopt|linkopt|endingquote|.*tempdir|createdataasset|stripbom)$`)

func isInert(name string) bool { return inert().MatchString(datastage.Key(name)) }
