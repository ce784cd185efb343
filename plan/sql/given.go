package sql

import (
	"slices"

	"github.com/partita-etl/partita/engine/delimited"
	"github.com/partita-etl/partita/plan/link"
)

// given returns some columns of the engine's rows of a link, in their order.
func (s *Script) given(l *link.Link, columns link.Columns) *Rows {
	source := Delimited{Width: len(l.Columns), Fields: columns.InFile()}
	if path := s.run.Given(l); path != "" {
		source.Files = []delimited.Sighting{{Path: path, Delimiter: ",", Ending: "\n"}}
	}
	for i, c := range columns {
		source.Fields[i].Position = slices.Index(l.Columns.Names(), c.Name)
	}
	r, records := s.records(source)
	r.parse(records, source.Fields)
	return r
}

// TakeAsGiven makes some links those of the engine, for a reason.
func (s *Script) TakeAsGiven(why string, links ...*link.Link) {
	if s.Unverified(why); s.platform != nil {
		s.Refuse("its rows", "")
		return
	}
	for _, l := range links {
		s.tables[l] = s.givenLink(l)
	}
}

// givenLink returns the table of a link that is taken from the engine.
func (s *Script) givenLink(l *link.Link) string {
	r := s.given(l, l.Columns)
	return r.asLink(l, "", func(c link.Column) string {
		if r.columns[c.ID] == "" { // a key that the link no longer shows, whose order the rows have
			return "0"
		}
		return r.columns[c.ID]
	})
}
