package physical

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/schema"
)

// Edges marks where the runs of a Grouped stream start and end.
func (b *Builder) Edges(s Stream, e *op.Edges) Stream {
	var needs []vector.ID
	var marks []vector.Column
	for _, level := range e.Levels {
		needs = append(needs, level.Keys...)
		marks = append(marks, vector.Column{ID: level.First, Type: schema.Of(schema.Bool)}, vector.Column{ID: level.Last, Type: schema.Of(schema.Bool)})
	}
	if len(e.Groups) == 0 { // a unit's last row may leave with the next unit
		s = s.recut()
	}
	return b.extended(b.through(e, "", "", s, needs), s, vector.Without(marks, 0)...)
}

// Split sends each row one way or the other, by a bool column that is never null.
func (b *Builder) Split(s Stream, by vector.ID, action, detail string) (yes, no Stream) {
	opposite, _ := expr.Lookup("not").Call("", expr.ColumnOf(by, schema.Of(schema.Bool)))
	step := op.Step{Expr: opposite, Column: b.IDs.New()}
	routes, _ := b.Transform(s, &op.Transform{Steps: []op.Step{step}, Routes: []vector.ID{by, step.Column}}, action, detail)
	return routes[0], routes[1]
}

// Claim checks that a stream is in the order of some keys, and sorts each group of those by the rest of order.
func (b *Builder) Claim(s Stream, shape link.Shape, order link.Order, claimed int) Stream {
	s = b.InOrder(s, shape, "the claimed order is checked")
	c := &op.Claim{Ordering: op.Ordering{Keys: order.Keys(), Group: claimed}, Origin: s.origin}
	for _, key := range order[:claimed] {
		column := shape.Columns[slices.Index(shape.Columns.IDs(), key.Column)]
		c.Claimed = append(c.Claimed, schema.Field{Name: key.Name, Type: column.Type})
	}
	detail := "that the rows are sorted by " + order[:claimed].String()
	if claimed == len(order) {
		c.Group++
	} else {
		detail += ", and sort each group by " + order[claimed:].String()
	}
	s = b.extended(b.through(c, "check", detail, s, append(keys.Columns(c.Keys), c.Origin)), s.recut())
	s.sorted, s.sort = c.Keys, &c.Ordering
	return s
}

// Position adds a column that increases in the order of a link's rows.
func (b *Builder) Position(s Stream, shape link.Shape, reason string) (Stream, vector.ID) {
	s, position := b.label(b.InOrder(s, shape, reason), op.Position, nil)
	return s, position.Column
}

// TwoSides sorts two streams together: by some keys, then left before right, then by the further keys of order.
// columns is as for Union. It returns the column that tells the sides apart.
func (b *Builder) TwoSides(left, right Stream, columns [2]link.Columns, united link.Columns, order link.Order, keyCount int) (Stream, vector.ID) {
	side := link.Column{Name: "side", ID: b.IDs.New(), Type: schema.Of(schema.Int64)}
	inputs := []Stream{left, right}
	for i := range inputs {
		tag := op.Step{Expr: expr.LiteralOf(side.Type, schema.IntValue(int64(i))), Column: b.IDs.New()}
		inputs[i], columns[i] = b.Define(inputs[i], []op.Step{tag}, ""), append(slices.Clip(columns[i]), link.Column{ID: tag.Column, Type: side.Type})
	}
	united = append(slices.Clip(united), side)
	order = slices.Concat(order[:keyCount], link.Ascending(link.Columns{side}), order[keyCount:])
	s := b.sortAll(b.Union(inputs, columns[:], united), order, united, "both inputs' rows of a key must be adjacent")
	s.sort.Group = keyCount
	b.steps[len(b.steps)-1].Detail = "both inputs by " + order[:keyCount].String()
	s.sorted = s.sorted[:keyCount]
	return s, side.ID
}

// Pair puts the two sides of each key next to each other. It returns the columns of offers.
func (b *Builder) Pair(s Stream, p *op.Pair, offers link.Columns, detail string) Stream {
	origin := vector.Column{ID: s.origin, Type: schema.Of(schema.Int64)}
	p.Either = append(p.Either, op.Rename{From: origin.ID, To: origin.ID})
	step := b.add(p, "pair", detail)
	needs := append(slices.Clone(p.Keys), p.Side)
	for _, d := range p.Differences {
		needs = append(needs, d.Columns...)
	}
	b.read(step, s, needs, carriesOf(slices.Concat(p.Left, p.Right, p.Either)))
	return b.output(step, s, append(offers.Vectors(), origin))
}

// History applies a two-sided stream's source rows to its versions. version is the columns of a version.
func (b *Builder) History(s Stream, h *op.History, rowKey vector.Column, version link.Columns, detail string) (rows, versions Stream) {
	h.Origin = s.origin
	needs := slices.Concat(h.Keys, h.Type1, h.Type2, []vector.ID{h.Side, h.Surrogate, h.Highest, h.From, h.To, h.Origin})
	step := b.through(h, "track", detail, s, needs)
	step.carries[0] = append(step.carries[0], carriesOf(slices.Concat(h.Kept, h.Overwritten))...)
	rows = b.extended(step, s, rowKey)
	return rows, b.output(step, Stream{feeds: s.feeds}, version.Vectors())
}
