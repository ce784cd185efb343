package parquet

import (
	"time"

	"github.com/partita-etl/partita/schema"
)

// Sighting is what a file's footer says of a source's fields.
type Sighting struct {
	Name, Path string   // as the job names it, and as the system does
	Names      []string // of all its columns
	Columns    []Column // for each field
}

// Column is where a file has a field, and as what.
type Column struct {
	Place   int         // among the file's columns
	Stored  schema.Type // what the file says that its values are
	Natural schema.Type // what they are read as, before they become the field's type
	InNanos bool
	IsUUID  bool
}

// Sight lists a source's files in their order, and reads only their footers.
func (s Source) Sight(root string) ([]Sighting, error) {
	listed, err := s.Files(root)
	if err != nil {
		return nil, err
	}
	sightings := make([]Sighting, len(listed))
	for i, found := range listed {
		f, err := openFile(found, s.Fields)
		if found.Close(); err != nil {
			return nil, err
		}
		sightings[i] = Sighting{Name: f.Name, Path: f.Path(), Names: f.names()}
		for _, b := range f.bindings {
			sightings[i].Columns = append(sightings[i].Columns, Column{b.place, b.meaning, b.natural, b.unit == time.Nanosecond, b.isUUID})
		}
	}
	return sightings, nil
}
