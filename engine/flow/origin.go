package flow

import (
	"github.com/partita-etl/partita/engine/vector"
)

// Origin is a line of an input file, in one word, so that a row can carry it.
type Origin int64

const lineBits = 40

// At returns the origin of a line, given that of line 0, or none if its number is too great.
func (o Origin) At(line int64) Origin {
	if line>>lineBits != 0 {
		return 0
	}
	return o + Origin(line)
}

// AddFile numbers an input file, and returns the origin of its line 0. It is for use in Open.
func (s *Site) AddFile(name string) Origin {
	s.run.files = append(s.run.files, name)
	return OriginOf(len(s.run.files) - 1)
}

// OriginOf returns what AddFile would for the file at a place among those that are numbered.
func OriginOf(place int) Origin { return Origin(place+1) << lineBits }

// Files returns the names of the files that have origins, in their order.
func (s *Site) Files() []string { return s.run.files }

// Locate returns an origin's file and line, or nothing for the zero origin.
func (s *Site) Locate(o Origin) (file string, line int64) {
	if o == 0 {
		return "", 0
	}
	return s.run.files[o>>lineBits-1], int64(o & (1<<lineBits - 1))
}

// LocateRow is Locate for a row of a column of origins, which may be nil.
func (s *Site) LocateRow(origins *vector.Vector, row int) (file string, line int64) {
	if origins == nil || origins.IsNull(row) {
		return "", 0
	}
	return s.Locate(Origin(origins.Words[row]))
}
