package link

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

func gathering(columns Columns) Partitioning {
	if len(columns) == 0 {
		return Partitioning{Method: lang.Single}
	}
	return Partitioning{Method: lang.Hash, Keys: columns}
}

func groupsOf(columns Columns) string {
	if len(columns) == 0 {
		return "all rows"
	}
	return "rows with equal " + columns.String()
}

// NeedTogether makes sure that rows with equal keys share a partition; with no keys, that all do.
func (in *Input) NeedTogether(columns Columns, code diag.Code) {
	in.PartitionWhy = groupsOf(columns) + " must meet"
	switch {
	case in.Broken || in.Partitioning.Gathers(columns):
	case in.Free():
		in.Insert(gathering(columns), in.Stage)
	default:
		in.separates(columns, code)
	}
}

// NeedGroups is NeedTogether for totals. Those of all rows can only ever be made in one partition, so that need not be stated.
func (in *Input) NeedGroups(columns Columns) {
	if len(columns) == 0 && in.Free() && !in.Broken && !in.Partitioning.Gathers(nil) {
		in.repartition(gathering(nil), Inserted)
	}
	in.NeedTogether(columns, diag.WrongPartitioning)
}

func (in *Input) separates(columns Columns, code diag.Code) {
	how := in.Partitioning.String()
	if in.Partitioned == Kept {
		how = fmt.Sprintf("the partitioning that %s comes with, %s,", in.From.Address, how)
	}
	in.diags.Error(code, in.partitionAt, "%s can put %s of %s in different partitions", how, groupsOf(columns), in.From.Address).
		WithFix("Write partition = %s.", gathering(columns))
	in.Broken = true
}

// NeedAdjacent makes sure that rows with equal keys follow each other in each partition.
func (in *Input) NeedAdjacent(columns Columns) {
	in.needOrder(Ascending(columns), groupsOf(columns)+" must be adjacent", func(o Order) bool { return o.Leads(columns) })
}

// NeedOrder makes sure that each partition's order starts with the given one.
func (in *Input) NeedOrder(order Order) {
	in.needOrder(order, "the inputs are merged in this order", func(o Order) bool { return keys.StartsWith(o.Keys(), order.Keys()) })
}

// CheckOrder reports an input whose order does not start with one that the author relies on.
func (in *Input) CheckOrder(order Order, at hcl.Range) {
	if !in.Broken && !keys.StartsWith(in.Sort.Keys(), order.Keys()) {
		in.diags.Error(diag.UnsortedInput, at, "the partitions of %s are not sorted by %s, so they cannot be merged on it", in.From.Address, order).
			WithFix("Write sort = %s.", order)
	}
}

func (in *Input) needOrder(want Order, why string, serves func(Order) bool) {
	in.SortedWhy = why
	if in.Broken || serves(in.Sort) {
		return
	}
	unsorted := func(format string, args ...any) *diag.Diagnostic {
		in.Broken = true
		return in.diags.Error(diag.UnsortedInput, in.sortAt, format, args...)
	}
	switch {
	case in.Sorted == Stated:
		unsorted("the sort %s does not lead with the keys %s", in.Sort, want).WithFix("Write sort = %s.", leading(want, in.Sort))
	case serves(in.Undone):
		if in.Partitioning.Stage == in.Stage {
			in.sortAt = in.partitionAt
		}
		unsorted("%s at %s undoes the sort of %s", in.Partitioning, in.Partitioning.Stage, in.SortedBy).
			WithFix("Partition before sorting: move the partitioner to %s, or write sort = %s here.", in.SortedBy, in.Undone)
	case in.From.FromSorter && !serves(in.From.Sort):
		unsorted("%s is sorted by %s, which does not lead with the keys %s", in.From.Address, in.From.Sort, want).
			WithFix("Sort it by %s, there or with sort here.", leading(want, in.From.Sort))
	default:
		if serves(in.lost) {
			want = in.lost
		}
		in.sort(want, Inserted)
		in.diags.Warn(diag.ImplicitSort, in.at, "the planner sorts %s by %s for %s", in.From.Address, want, in.Stage).
			WithFix("Write sort = %s in %s, with any further keys that should settle ties.", want, in.Stage)
	}
}

// leading returns first, then the keys of rest that it lacks.
func leading(first, rest Order) Order {
	order := slices.Clone(first)
	for _, key := range rest {
		if !slices.ContainsFunc(first, func(k Key) bool { return k.Column == key.Column }) {
			order = append(order, key)
		}
	}
	return order
}

// NeedCarryOrder makes sure that a value can be carried through each group of keys, in an order that the job defines.
func (in *Input) NeedCarryOrder(columns Columns, variable lang.Label) {
	// Source order is defined, but is taken to be meant only where the author has put all rows in one partition.
	meant := in.Partitioning.Method == lang.Single && in.Sequenced && len(columns) == 0
	if in.Sort == nil && !meant && !in.Broken {
		fix := fmt.Sprintf("Write sort = %s in %s, followed by the columns that order each group.", Ascending(columns), in.Stage)
		if len(columns) == 0 {
			fix = fmt.Sprintf("Write partition = single in %s, and sort = [...] unless a file's own order is meant.", in.Stage)
		}
		in.diags.Error(diag.UnorderedState, variable.At, "%s depends on the rows before or after, but the rows of %s have no defined order", variable.Name, in.From.Address).Fix = fix
		if in.Free() {
			in.Broken = true
		}
		in.NeedTogether(columns, diag.UnorderedState)
		in.Broken = true
	}
	in.NeedTogether(columns, diag.UnorderedState)
	in.NeedAdjacent(columns)
	in.SortedWhy = variable.Name + " follows this order"
}

// Pair is two inputs whose rows are matched on keys.
type Pair struct {
	Left, Right         *Input
	LeftKeys, RightKeys Columns
}

// Swapped returns the pair the other way round.
func (p Pair) Swapped() Pair { return Pair{p.Right, p.Left, p.RightKeys, p.LeftKeys} }

// Only returns the pair with just the keys whose left column passes a test.
func (p Pair) Only(test func(Column) bool) Pair {
	only := Pair{Left: p.Left, Right: p.Right}
	for i, key := range p.LeftKeys {
		if test(key) {
			only.LeftKeys, only.RightKeys = append(only.LeftKeys, key), append(only.RightKeys, p.RightKeys[i])
		}
	}
	return only
}

// partner returns the partitioning that puts the right's rows with their matches on the left.
func (p Pair) partner() Partitioning {
	partner := Partitioning{Method: p.Left.Partitioning.Method}
	for _, key := range p.Left.Partitioning.Keys {
		partner.Keys = append(partner.Keys, p.RightKeys[slices.Index(p.LeftKeys.IDs(), key.ID)])
	}
	return partner
}

// Agrees reports whether rows with equal keys are sure to be in the same partition on both sides.
func (p Pair) Agrees() bool {
	left, right := p.Left.Partitioning, p.Right.Partitioning
	if !left.Gathers(p.LeftKeys) || !p.partner().Equal(right) {
		return false
	}
	if left.Stage == right.Stage { // partitioned as one
		return true
	}
	return left.Method != lang.Range && slices.EqualFunc(left.Keys, right.Keys, func(a, b Column) bool { return a.Type.Scale == b.Type.Scale })
}

// NeedTogether makes sure that each left row shares a partition with its matches. where says where a partitioner is written.
func (p Pair) NeedTogether(where string) {
	for _, side := range []Pair{p, p.Swapped()} {
		side.Left.PartitionWhy = groupsOf(side.LeftKeys) + " must meet their matches"
	}
	if p.Left.Broken || p.Right.Broken || p.Left.Partitioning.Method == lang.Entire || p.Right.Partitioning.Method == lang.Entire || p.Agrees() {
		return
	}
	for _, side := range []Pair{p, p.Swapped()} {
		if in := side.Left; !in.Free() && !in.Partitioning.Gathers(side.LeftKeys) {
			in.separates(side.LeftKeys, diag.WrongPartitioning)
			return
		}
	}
	for _, side := range []Pair{p, p.Swapped()} {
		if in := side.Left; side.Right.Free() && in.Partitioning.Gathers(side.LeftKeys) && (in.Partitioning.Method != lang.Range || !in.Free()) {
			side.Right.Insert(side.partner(), where)
			return
		}
	}
	if p.Left.Free() && p.Right.Free() {
		p.Left.Insert(gathering(p.LeftKeys), where)
		p.Right.repartition(p.partner(), Inserted)
		return
	}
	p.Left.diags.Error(diag.WrongPartitioning, p.Right.partitionAt, "the inputs disagree: %s is partitioned by %s, and %s by %s",
		p.Left.From.Address, p.Left.Partitioning, p.Right.From.Address, p.Right.Partitioning).
		WithFix("Partition both alike, as with partition = %s in %s.", gathering(p.LeftKeys), where)
	p.Left.Broken = true
}

// NeedMergeOrder makes sure that both sides are sorted on the keys in the same way.
func (p Pair) NeedMergeOrder() {
	if p.Left.NeedAdjacent(p.LeftKeys); p.Left.Broken {
		return
	}
	var want Order
	for _, key := range p.Left.Sort {
		i := slices.Index(p.LeftKeys.IDs(), key.Column)
		if i < 0 {
			break
		}
		key.Name, key.Column = p.RightKeys[i].Name, p.RightKeys[i].ID
		want = append(want, key)
	}
	p.Right.NeedOrder(want)
}
