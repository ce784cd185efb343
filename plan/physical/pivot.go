package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
)

// Pivot makes one row, with the given columns, of each group of a Grouped stream.
func (b *Builder) Pivot(s Stream, p *op.Pivot, columns link.Columns, detail string) (rows, rejects Stream) {
	p.Rejects.Origin = s.origin
	step := b.through(p, "pivot", detail, s, append(slices.Clone(p.Keys), p.On.ID, s.origin))
	step.carries[0] = append(step.carries[0], carriesOf(slices.Concat(p.Slots...))...)
	n, _ := keys.LeadingKeys(s.sorted, p.Keys)
	groups := s
	groups.origin, groups.sorted, groups.rank = 0, s.sorted[:n], s.sorted[:n]
	return b.output(step, groups, columns.Vectors()), b.extended(step, s, rejectColumns(p.Rejects)...)
}

// Unpivot makes several rows of each, which stay together and in its place.
func (b *Builder) Unpivot(s Stream, u *op.Unpivot, detail string) Stream {
	var needs []vector.ID
	for _, stack := range u.Stacks {
		needs = append(needs, stack.From...)
	}
	return b.multiplied(b.extended(b.through(u, "unpivot", detail, s, needs), s, u.Added()...))
}
