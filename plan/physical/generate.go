package physical

import (
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Series starts a stream of rows that have only their number.
func (b *Builder) Series(series *op.Series, detail string) Stream {
	step := b.add(series, "make", detail)
	return b.output(step, Stream{feeds: b.startPhase(step, nil)}, []vector.Column{{ID: series.Column, Type: schema.Of(schema.Int64)}})
}

// Generate adds columns to a stream that comes straight from Series or Number.
func (b *Builder) Generate(s Stream, g *op.Generate, detail string) Stream {
	var added []vector.Column
	for _, c := range g.Columns {
		added = append(added, c.Column)
	}
	return b.extended(b.through(g, "generate", detail, s, []vector.ID{g.Number}), s, added...)
}
