package physical

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
)

// Arrange does what is needed of an input's partitioner and sort. instead says why the
// stage needs no exchange; it is empty if the stage can see which partition a row is in.
func (b *Builder) Arrange(s Stream, in *link.Input, instead string) Stream {
	var order link.Order
	if in.Sorted != link.Kept {
		order = in.Sort
	} else if !b.Optimize {
		order = owed(in)
	}
	p := in.Partitioning
	moves := p.Method != "" && p.Method != lang.Entire
	if moves && (instead == "" || !b.Optimize) {
		if in.Partitioned == link.Kept && s.exchanged.Equal(p) && s.limit == b.Partitions && keys.StartsWith(s.sorted, order.Keys()) {
			return s
		}
		return b.exchange(s, in, order, because(in.Partitioned, in.PartitionWhy))
	}
	if moves && in.Partitioned != link.Kept {
		b.Skip(fmt.Sprintf("exchange of %s by %s", in.From.Address, p), instead)
	}
	if order == nil {
		return s
	}
	return b.Sort(s, order, in.Columns, because(in.Sorted, in.SortedWhy))
}

// owed returns the sort that an input claims but may not have: a join by sort leaves it to whatever needs it.
func owed(in *link.Input) link.Order {
	if in.From.Sequenced || in.Sorted != link.Kept {
		return nil
	}
	return in.Sort
}

func because(origin link.Origin, need string) string {
	if need == "" {
		return string(origin)
	}
	return string(origin) + ": " + need
}

func (b *Builder) label(s Stream, mark op.Mark, columns link.Columns) (Stream, keys.Order) {
	c := b.hidden()
	step := b.through(&op.Label{Mark: mark, Keys: columns.IDs(), Column: c.ID}, "", "", s, columns.IDs())
	return b.extended(step, s, c), keys.Order{Column: c.ID}
}

// ties returns the keys that settle what a sort leaves equal: the rows' order or, if they have none, their values.
func (b *Builder) ties(s Stream, columns link.Columns) (Stream, []keys.Order) {
	switch s.sequence {
	case asTheyCome:
		s, position := b.label(s, op.Position, nil)
		return s, []keys.Order{position}
	case byRank:
		return s, s.rank
	}
	return s, keys.Ascending(columns.IDs()...)
}

// sortBy returns a Sort that keeps groups of so many leading keys whole; 0 is all of them.
func sortBy(group int, order ...[]keys.Order) *op.Sort {
	return &op.Sort{Ordering: op.Ordering{Keys: slices.Concat(order...), Group: group}}
}

// hold adds a Sort, which ends a phase and starts another.
func (b *Builder) hold(s Stream, sort *op.Sort, action, detail, reason, gives string) Stream {
	var order []keys.Order
	for _, key := range sort.Keys {
		if !slices.ContainsFunc(order, func(k keys.Order) bool { return k.Column == key.Column && k.Collation != keys.Caseless }) {
			order = append(order, key)
		}
	}
	sort.Keys, sort.Group = order, min(cmp.Or(sort.Group, len(order)), len(order))
	step := b.through(sort, action, detail, s, keys.Columns(order))
	step.Holds, step.Reason, step.Gives = true, reason, gives
	s = b.extended(step, s.recut())
	s.feeds = b.startPhase(step, s.feeds)
	return s
}

// Sort puts all of a stream's rows in one order, unless they are in it already.
func (b *Builder) Sort(s Stream, order link.Order, columns link.Columns, reason string) Stream {
	if s.sequence == asTheyCome && keys.StartsWith(s.sorted, order.Keys()) {
		return s
	}
	return b.sortAll(s, order, columns, reason)
}

func (b *Builder) sortAll(s Stream, order link.Order, columns link.Columns, reason string) Stream {
	action, detail := "sort", "by "+order.String()
	switch {
	case s.sequence == byRank && keys.StartsWith(s.rank, order.Keys()):
		action, detail = "collect", "by sort_merge, back into the rows' order"
	case order == nil:
		detail = "by the values of " + columns.String()
	}
	s, ties := b.ties(s, columns)
	sort := sortBy(0, order.Keys(), ties)
	sorted := order.Keys()
	if action == "collect" {
		sort.Keys = ties
	}
	s = b.hold(s, sort, action, detail, reason, "merge the sorted runs, a key range to each partition")
	s.sequence, s.rank, s.sorted, s.sort = asTheyCome, nil, sorted, &sort.Ordering
	return s
}

// InOrder makes a stream's rows come in their order or, if they have none, in that of their values.
func (b *Builder) InOrder(s Stream, shape link.Shape, reason string) Stream {
	if shape.Sort != nil {
		return b.Sort(s, shape.Sort, shape.Columns, reason)
	}
	if s.sequence == asTheyCome {
		return s
	}
	return b.sortAll(s, nil, shape.Columns, reason)
}

// Grouped makes the rows of each group adjacent, in order and within a unit. The input's sort leads with the columns.
func (b *Builder) Grouped(s Stream, in *link.Input, columns link.Columns) Stream {
	ordered := s.sequence <= byRank && keys.StartsWith(s.sorted, in.Sort.Keys())
	if len(columns) == 0 {
		if !ordered || !s.HasWhole(nil) {
			s = b.InOrder(s, in.Shape, in.SortedWhy)
		}
		for _, p := range s.feeds {
			p.Serial = true
		}
		return s
	}
	if !ordered || s.sort == nil && !s.HasWhole(columns) {
		s = b.sortAll(s, in.Sort, in.Columns, in.SortedWhy)
	}
	if s.sort != nil {
		n, _ := keys.LeadingKeys(s.sort.Keys, columns.IDs())
		s.sort.Group = min(s.sort.Group, n)
	}
	return s
}

var marks = map[lang.Method]op.Mark{
	lang.Hash: op.Hash, lang.Modulus: op.Modulus, lang.RoundRobin: op.RoundRobin, lang.Random: op.Random, lang.Single: op.Single,
	lang.Range: op.Same, "": op.Same,
}

// exchange moves each row to its partition, sorted there by order and otherwise in the order that it had.
func (b *Builder) exchange(s Stream, in *link.Input, order link.Order, reason string) Stream {
	p := in.Partitioning
	s, ties := b.ties(s, in.Columns)
	if p.Method == lang.Range {
		ranges := sortBy(len(slices.Compact(slices.Sorted(slices.Values(p.Keys.IDs())))), link.Ascending(p.Keys).Keys(), ties)
		s = b.hold(s, ranges, "sample", "to find the ranges of "+p.Keys.String(), reason, "give each partition its range")
	}
	s, partition := b.label(s, marks[p.Method], p.Keys)
	detail := "by " + p.String()
	if p.Method == "" {
		detail = "to bring each partition's rows together"
	}
	if order != nil {
		detail += ", and sort each partition by " + order.String()
	} else if s.sequence <= byRank && keys.StartsWith(s.sorted, in.Sort.Keys()) {
		order = in.Sort // it holds already; naming it keeps that visible
	}
	s.sorted, s.rank = order.Keys(), slices.Concat(order.Keys(), ties)
	sort := sortBy(1, []keys.Order{partition}, s.rank)
	sort.Partitioned = true
	s = b.hold(s, sort, "exchange", detail, reason, "give each partition its rows")
	b.steps[len(b.steps)-1].Single = p.Method == lang.Single
	switch s.exchanged, s.partition, s.limit = p, partition.Column, b.Partitions; {
	case s.sequence <= byRank:
		s.sequence = byRank
	case order != nil: // rows with equal values share a rank, but a later stage may tell them apart
		s.sequence = byRank
		s = b.multiplied(s)
	default:
		s.sequence, s.rank = unordered, nil
	}
	return s
}

// buffer holds rows, and gives them back as they came.
func (b *Builder) buffer(s Stream, reason string) Stream {
	s, position := b.label(s, op.Position, nil)
	return b.hold(s, sortBy(0, []keys.Order{position}), "buffer", "the rows", reason, "read the buffer")
}

// InTurn gives each of an input's partitions a unit, for a collector that takes them in turn.
func (b *Builder) InTurn(s Stream, in *link.Input) Stream {
	return b.exchange(s, in, owed(in), "stated: the collector takes the partitions in turn")
}

// Collect makes one stream of an input's partitions, for a file. It returns how, for the score.
func (b *Builder) Collect(s Stream, in *link.Input, collector lang.Method, written link.Columns) (Stream, string) {
	if collector == lang.RoundRobin {
		var row, partition keys.Order
		s, row = b.label(s, op.RowInUnit, nil)
		s, partition = b.label(s, op.Same, nil)
		s = b.hold(s, sortBy(0, []keys.Order{row, partition}), "collect", "by round_robin", "stated", "take a row from each partition in turn")
	}
	switch {
	case collector == lang.Ordered || collector == lang.RoundRobin:
		return s, string(collector)
	case in.Sort != nil:
		return b.InOrder(s, in.Shape, "the file keeps the order of "+in.SortedBy), fmt.Sprintf("%s on %s", lang.SortMerge, in.Sort)
	case s.sequence != repeatable:
		s = b.InOrder(s, in.With(written), "the file is the same at any partition count")
	}
	return s, string(lang.Gather)
}
