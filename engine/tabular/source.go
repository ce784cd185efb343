// Package tabular holds what the file formats share: the columns to read, the files, and matching one to the other.
package tabular

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Source is what to read, in any format. Its operator's outputs are the rows and the rejects.
type Source struct {
	Path    string  // a file, or a pattern
	Given   []*File // if set, these are read in its place
	Fields  []Field // all are validated, needed downstream or not
	Packing         // of a format that is a stream

	Rejects                reject.Policy // its Origin is set on every row
	File, Line, Record     vector.ID     // a reject's columns
	FileColumn, LineColumn vector.ID     // a row's own, if it has them
}

// Field is a column to read or write.
type Field struct {
	schema.Field
	ID       vector.ID
	Position int // in the schema
}

// NewBatch returns a batch that has vectors for a row's origin and a reject's columns.
func (s *Source) NewBatch(site *flow.Site) *vector.Batch {
	integer, text := schema.Of(schema.Int64), schema.Of(schema.String)
	return site.NewBatch(append(s.Places(), []vector.Column{{ID: s.Rejects.Origin, Type: integer}, {ID: s.Line, Type: integer}, {ID: s.File, Type: text}, {ID: s.Record, Type: text}}...))
}

// Places returns the columns that say where a row was read.
func (s *Source) Places() []vector.Column {
	return vector.Without([]vector.Column{{ID: s.FileColumn, Type: schema.Of(schema.String)}, {ID: s.LineColumn, Type: schema.Of(schema.Int64)}}, 0)
}
