package delimited

import "github.com/partita-etl/partita/engine/tabular"

// Sighting is what the start of a file shows of its layout.
type Sighting struct {
	Name, Path        string // as the job names it, and as the system does
	Packing           tabular.Packing
	Delimiter, Ending string
	Spaced            bool // a space follows each delimiter
	Titles            int  // records above the header, other than its margin
}

// Sight lists a source's files in their order, and reads no further than their headers.
func (s *Source) Sight(root string) (sightings []Sighting, err error) {
	err = s.lined().Sight(s.Source, root, func(f *tabular.File, l *layout, ending string) {
		sightings = append(sightings, Sighting{f.Name, f.Path(), s.Packing, string(l.separator), ending, l.spaced, l.titles})
	})
	return sightings, err
}
