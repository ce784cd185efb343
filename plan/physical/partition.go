package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
)

// pinned returns steps that read a row's partition from the column that its exchange left.
// The unit would tell another, once the rows have been put in order or have waited in a buffer.
func (b *Builder) pinned(s Stream, steps []op.Step) []op.Step {
	if vector.IndexOf(b.offers[s.port], s.partition) < 0 {
		return steps
	}
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Expr = steps[i].Expr.WithPartitionIn(s.partition)
	}
	return steps
}
