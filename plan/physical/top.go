package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/link"
)

// ComesInOrder reports whether InOrder would leave the stream as it is.
func (s Stream) ComesInOrder(shape link.Shape) bool {
	return s.sequence == asTheyCome && keys.StartsWith(s.sorted, shape.Sort.Keys())
}

// Top keeps the rows that InOrder would give first or last, without sorting the others. It sets t's keys.
func (b *Builder) Top(s Stream, shape link.Shape, t *op.Top, detail string) Stream {
	sorted := s.sorted
	if t.Sorted = s.ComesInOrder(shape); !t.Sorted {
		sorted, t.Keys = shape.Sort.Keys(), shape.Sort.Keys()
	}
	s, ties := b.ties(s, shape.Columns)
	t.Keys = slices.Concat(t.Keys, ties)
	step := b.through(t, "keep", detail, s, keys.Columns(t.Keys))
	step.Holds, step.Single, step.Reason, step.Gives = true, true, "each worker holds only its own best rows", "merge the workers' rows"
	return b.extended(step, Stream{port: s.port, feeds: b.startPhase(step, s.feeds), origin: s.origin, sorted: sorted})
}

// Show ends the stream from a Top in the run's report.
func (b *Builder) Show(s Stream, columns link.Columns) *flow.Node {
	step := b.add(&op.Show{Columns: columns.Vectors()}, "show", columns.String())
	b.read(step, s, columns.IDs(), nil)
	return step.Node
}
