package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/plan/link"
)

// Ask is Read for the rows that have a stream's keys.
func (b *Builder) Ask(keys Stream, sparse *database.Sparse, raw link.Columns, detail string) (rows, rejects Stream) {
	step := b.add(sparse, "read", detail)
	b.read(step, keys, sparse.Keys, nil)
	return b.sourced(step, Stream{feeds: keys.feeds, sequence: unordered}, &sparse.Source.Source, raw)
}

// After makes a stream flow only once others have ended.
func (b *Builder) After(s Stream, others []Stream, reason string) Stream {
	var until []*phase
	for _, other := range others {
		until = append(until, other.feeds...)
	}
	return b.delay(s, until, reason)
}

// Load ends a stream in a table, and returns its rejects.
func (b *Builder) Load(s Stream, target *database.Target, detail string) Stream {
	target.Rejects.Origin = s.origin
	step := b.through(target, "load", detail, s, append(slices.Clip(target.Columns), s.origin))
	step.Holds, step.Single, step.Gives = true, true, "reject the rows that were refused"
	rejects := b.extended(step, s.recut(), rejectColumns(target.Rejects)...)
	rejects.feeds = b.startPhase(step, s.feeds)
	return rejects
}
