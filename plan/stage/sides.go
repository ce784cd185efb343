package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// BothSorted is embedded by the spec of a stage that merges two inputs on keys.
type BothSorted struct {
	Partition lang.Partitioner `hcl:"partition" doc:"How both inputs are partitioned."`
	Sort      lang.SortKeys    `hcl:"sort" doc:"Orders each partition of both inputs. It leads with the keys."`
	Keys      lang.Names       `hcl:"keys,required" doc:"The columns that identify a row in both inputs. Nulls are equal."`
}

// sides is two inputs that are sorted together.
type sides struct {
	union
	stage       *Stage
	left, right *link.Input
	keys        link.Columns // united
	shape       link.Shape   // of the sorted rows
}

// takeSides takes two inputs and enforces their partitioning and, if sorted, their order. It reports whether all is sound.
func (b *sides) takeSides(s *Stage, left, right *lang.LinkRef, spec *BothSorted, sorted bool) bool {
	b.stage, b.left, b.right = s, s.take(left), s.take(right)
	m := Matching{Keys: lang.KeyPairs{Attr: spec.Keys.Attr, First: spec.Keys.Items, Other: spec.Keys.Items}}
	sound := m.deriveKeys(s, b.left, b.right, b.left.Shape, false) && spec.Keys.Set
	for _, in := range []*link.Input{b.left, b.right} {
		in.State(&spec.Partition, &spec.Sort, link.AsWritten)
		in.RefuseCopies("each of its rows would meet the other input once for every partition")
	}
	if !sound || b.left.From.Broken || b.right.From.Broken {
		return false
	}
	if m.pair.NeedTogether(s.Address()); sorted {
		m.pair.NeedMergeOrder()
	}
	return true
}

// unite matches the columns that the sides bring, keys among them. It reports whether all are sound.
func (b *sides) unite(left, right link.Columns, keyNames []lang.Label) bool {
	b.union = b.stage.unite([]*link.Input{b.left, b.right}, []link.Columns{left, right}, true)
	b.shape = link.Shape{Columns: b.columns, SortedBy: b.stage.Address(), Sequenced: true}
	b.shape.Broken = b.left.Broken || b.right.Broken
	b.keys, _ = b.shape.Resolve(keyNames, b.stage.diags())
	b.shape.Partitioning, b.shape.Sort = b.partitioning(0, b.left.Partitioning, b.keys), link.Ascending(b.keys)
	// Keep the direction in which the author sorted them.
	if n := len(b.keys); len(b.left.Sort) >= n && !slices.ContainsFunc(b.left.Sort[:n], func(key link.Key) bool {
		return key.Collation == keys.Caseless || !b.keys.Has(key.Name)
	}) {
		for i, key := range b.left.Sort[:n] {
			key.Column = b.column(key.Name).ID
			b.shape.Sort[i] = key
		}
	}
	return !slices.ContainsFunc(b.columns, func(c link.Column) bool { return !c.Sound() })
}

func (b *sides) column(name string) link.Column {
	c, _ := b.columns.Find(name)
	return c
}

// nullRule is what the score says of keys that can be null.
func (b *sides) nullRule() string {
	if slices.ContainsFunc(b.keys, func(c link.Column) bool { return c.Type.Nullable }) {
		return nullsMatchNote
	}
	return ""
}

// sorted returns both sides' rows as one stream. then orders each side of a key.
func (b *sides) sorted(l *Lowering, left, right physical.Stream, then link.Order) (physical.Stream, op.TwoSided) {
	rows, side := l.TwoSides(left, right, [2]link.Columns(b.from), b.columns, slices.Concat(b.shape.Sort, then), len(b.keys))
	return rows, op.TwoSided{Keys: b.keys.IDs(), Side: side}
}

// pairs is two inputs side by side, a row of each for each key.
type pairs struct {
	sides
	program
	operator                    op.Pair
	offers                      link.Columns
	hasLeft, hasRight, repeated *expr.Expr
}

// pairUp is unite for pairs.
func (p *pairs) pairUp(left, right link.Columns, keyNames []lang.Label) bool {
	p.program.stage = p.sides.stage
	p.hasLeft, p.hasRight, p.repeated = p.mark(&p.operator.HasLeft), p.mark(&p.operator.HasRight), p.mark(&p.operator.Repeated)
	sound := p.unite(left, right, keyNames)
	for _, key := range p.keys {
		p.offers, p.operator.Either = append(p.offers, key), append(p.operator.Either, op.Rename{From: key.ID, To: key.ID})
	}
	return sound
}

// mark gives one of the operator's bool columns its ID.
func (p *pairs) mark(id *vector.ID) *expr.Expr {
	c := p.sides.stage.newColumn("", schema.Of(schema.Bool))
	*id, p.offers = c.ID, append(p.offers, c)
	return c.Expr()
}

func (p *pairs) isKey(name string) bool { return p.keys.Has(name) }

// from returns a column as one of the operator's lists of renames gives it. A key is the same in all.
func (p *pairs) from(list *[]op.Rename, name string) link.Column {
	united := p.column(name)
	if p.isKey(name) {
		return united
	}
	for _, r := range *list {
		if r.From == united.ID {
			return p.offers[slices.Index(p.offers.IDs(), r.To)]
		}
	}
	inBoth := p.union.from[0].Has(name) && p.union.from[1].Has(name)
	c := p.sides.stage.newColumn(name, united.Type.OrNull(united.Type.Nullable || list != &p.operator.Either || !inBoth), united.ID)
	p.offers, *list = append(p.offers, c), append(*list, op.Rename{From: united.ID, To: c.ID})
	return c
}

func (p *pairs) onLeft(name string) link.Column   { return p.from(&p.operator.Left, name) }
func (p *pairs) onRight(name string) link.Column  { return p.from(&p.operator.Right, name) }
func (p *pairs) onEither(name string) link.Column { return p.from(&p.operator.Either, name) }

// differ is true where both sides have a row, and they are not the same in some columns. Nulls are equal.
func (p *pairs) differ(names []string) *expr.Expr {
	var d op.Difference
	for _, name := range names {
		d.Columns = append(d.Columns, p.column(name).ID)
	}
	differs := p.mark(&d.Column)
	p.sides.stage.origins.note(d.Column, d.Columns...)
	p.sides.stage.origins.steer(d.Columns...)
	p.operator.Differences = append(p.operator.Differences, d)
	return differs
}

// paired returns the pairs. With unique, a key that repeats on a side fails the job.
func (p *pairs) paired(l *Lowering, left, right physical.Stream, unique bool) physical.Stream {
	var rows physical.Stream
	rows, p.operator.TwoSided = p.sorted(l, left, right, nil)
	rows = l.Pair(rows, &p.operator, p.offers, p.left.From.Address+" with "+p.right.From.Address+p.nullRule())
	if !unique {
		return rows
	}
	return l.expectUnique(rows, sureCall("not", p.repeated), p.keys, "an input")
}

// expectUnique fails the job at a row that is not the first of its key.
func (l *Lowering) expectUnique(rows physical.Stream, first *expr.Expr, columns link.Columns, input string) physical.Stream {
	message := valuesOf(input+" has several rows for ", columns)
	return l.Expect(rows, first, append(message, op.Phrase{Text: "; remove the duplicates first, or add a key"}), "that no key repeats")
}

func (p *pairs) inputs(l *Lowering) (left, right physical.Stream) {
	return p.rows(l, 0, p.left, p.shape.Sort), p.rows(l, 1, p.right, p.shape.Sort)
}

// choose returns the value of the first condition that is true, from pairs of them, or else the last argument.
func choose(args ...*expr.Expr) *expr.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return sure(expr.Choose(args[0], args[1], choose(args[2:]...)))
}

func code(n int) *expr.Expr { return expr.LiteralOf(schema.Of(schema.Int8), schema.IntValue(int64(n))) }
