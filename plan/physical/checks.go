package physical

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
)

// Aside runs add, whose steps only look at a stage's rows: the fates that they tally are not the rows' own.
func (b *Builder) Aside(add func()) {
	first := len(b.steps)
	add()
	for _, step := range b.steps[first:] {
		step.Aside = true
	}
}

// Expect fails the job at the first row for which a condition is not true.
func (b *Builder) Expect(s Stream, condition *expr.Expr, message []op.Phrase, detail string) Stream {
	e := &op.Expect{Condition: b.IDs.New(), Message: message, Origin: s.origin}
	s = b.Define(s, []op.Step{{Expr: condition, Column: e.Condition, Label: detail}}, "")
	needs := []vector.ID{e.Condition, e.Origin}
	for _, phrase := range message {
		needs = append(needs, phrase.Column.ID)
	}
	return b.extended(b.through(e, "check", detail, s, needs), s)
}

// Broadcast gives each row of a stream a column of another that has exactly one row.
func (b *Builder) Broadcast(s, single Stream, column vector.Column, detail string) Stream {
	held := b.add(&op.Scalar{Column: column.ID}, "hold", detail)
	held.Holds, held.Aside, held.Reason = true, true, "all partitions share the one value"
	b.read(held, single, []vector.ID{column.ID}, nil)
	s = b.delay(s, single.feeds, detail+" depends on these rows")
	step := b.through(&op.Broadcast{Column: column}, "take", detail, s, nil)
	step.Uses = []*flow.Node{held.Node}
	return b.extended(step, s, column)
}
