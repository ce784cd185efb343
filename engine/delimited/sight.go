package delimited

import "github.com/partita-etl/partita/engine/files"

// Sighting is what the start of a file shows of its layout.
type Sighting struct {
	Name, Path         string // as the job names it, and as the system does
	UTF16              bool
	Delimiter, Newline byte
	Spaced             bool // a space follows each delimiter
	Titles             int  // records above the header
}

// Sight lists a source's files in their order, and reads no further than their headers.
func (s *Source) Sight(root string) ([]Sighting, error) {
	listed, err := s.Files(root)
	if err != nil {
		return nil, err
	}
	sightings := make([]Sighting, len(listed))
	for i, found := range listed {
		f := &file{File: found}
		err := f.open(s)
		if f.close(); err != nil {
			return nil, err
		}
		sightings[i] = Sighting{f.Name, files.Resolve(root, f.Name), f.copied, f.delimiter, f.newline, f.spaced, f.titles}
	}
	return sightings, nil
}
