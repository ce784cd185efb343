package physical

import (
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// Number puts a stream in its order, as InOrder does, and adds an int64 column that counts its rows from 1.
// A stream that is in order keeps its units, so one that is Grouped stays so.
func (b *Builder) Number(s Stream, shape link.Shape, column vector.ID) Stream {
	s = b.InOrder(s, shape, "the rows are numbered in this order")
	step := b.through(&op.Number{Column: column}, "number", "the rows in their order", s, nil)
	return b.extended(step, s, vector.Column{ID: column, Type: schema.Of(schema.Int64)})
}

// NoteHighest has the run tally the last value of a column that only rises.
func (b *Builder) NoteHighest(s Stream, column vector.ID, detail string) Stream {
	return b.extended(b.through(&op.Highest{Column: column}, "note", detail, s, []vector.ID{column}), s)
}
