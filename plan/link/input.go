package link

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
)

// Origin is who chose an input's partitioning or sort.
type Origin string

// The origins.
const (
	Kept     Origin = "kept" // it came with the link
	Stated   Origin = "stated"
	Inserted Origin = "inserted"
)

// Input is a link as one stage takes it: its Shape is that after any partitioner and sort.
type Input struct {
	Shape
	From                    *Link
	Stage                   string
	Partitioned, Sorted     Origin
	PartitionWhy, SortedWhy string // what the stage needs them for

	at, partitionAt, sortAt hcl.Range
	lost                    Order // the link's sort, if this input's partitioner undid it
	same                    bool  // the author ruled out a repartition
	diags                   *diag.List
}

// NewInput takes a link as it is. Diagnostics about what was left out point at at.
func NewInput(from *Link, stage string, at hcl.Range, diags *diag.List) *Input {
	return &Input{Shape: from.Shape, From: from, Stage: stage, Partitioned: Kept, Sorted: Kept, at: at, partitionAt: at, sortAt: at, diags: diags}
}

// State applies the partitioner and the sort that the author wrote, in that order. rename gives the names on this input.
func (in *Input) State(partition *lang.Partitioner, sort *lang.SortKeys, rename func(lang.Label) lang.Label) {
	in.Broken = in.Broken || partition.Bad || sort.Bad
	if partition.OK() {
		in.partitionAt, in.same = partition.At, partition.Method == lang.Same
		names := make([]lang.Label, len(partition.Keys))
		for i, name := range partition.Keys {
			names[i] = rename(name)
		}
		columns, sound := in.Resolve(names, in.diags)
		if sound && partition.Method == lang.Modulus && !columns[0].Type.IsInteger() {
			in.diags.Error(diag.TypeMismatch, names[0].At, "modulus needs an integer, but %s is %s", columns[0].Name, columns[0].Type).WithFix("Use hash(%q).", columns[0].Name)
		}
		if in.Broken = in.Broken || !sound; !in.same {
			in.repartition(Partitioning{Method: partition.Method, Keys: columns}, Stated)
		}
	}
	if sort.OK() {
		written := append([]lang.SortKey(nil), sort.Items...)
		for i := range written {
			written[i].Label = rename(written[i].Label)
		}
		order, sound := in.ResolveOrder(written, in.diags)
		in.Broken, in.sortAt = in.Broken || !sound, sort.At
		in.sort(order, Stated)
	}
}

// AsWritten is the rename for an input whose own names the author used.
func AsWritten(name lang.Label) lang.Label { return name }

func (in *Input) repartition(to Partitioning, origin Origin) {
	if in.Partitioned = origin; in.Partitioning.Equal(to) && to.Method != lang.RoundRobin && to.Method != lang.Random && to.Method != lang.Range {
		return
	}
	if in.Partitioning.Method == lang.Entire && !in.Broken {
		in.duplicated("moving them to other partitions would keep every copy")
	}
	in.Partitioning = Partitioning{to.Method, to.Keys, in.Stage}
	// Rows that all meet in one place are merged in their order.
	if to.Method == lang.Single || to.Method == lang.Entire || in.Sort == nil || in.Claimed || in.Sorted != Kept {
		return
	}
	if in.lost, in.Sort = in.Sort, nil; origin == Stated {
		in.Undone = in.lost
	}
}

func (in *Input) sort(order Order, origin Origin) {
	if !keys.StartsWith(in.Sort.Keys(), order.Keys()) {
		in.Sort, in.Claimed = order, false
	}
	in.Sorted, in.SortedBy, in.Undone, in.Sequenced = origin, in.Stage, nil, true
}

func (in *Input) duplicated(consequence string) {
	at := in.at
	if in.Partitioning.Stage == in.Stage {
		at = in.partitionAt
	}
	in.diags.Error(diag.DuplicatedRows, at, "entire (at %s) puts every row in every partition, so %s", in.Partitioning.Stage, consequence).
		WithFix("Keep entire for a lookup's reference or the other side of a join; here, remove it or use hash(...) or single.")
	in.Broken = true
}

// RefuseCopies reports an input that has every row in every partition.
func (in *Input) RefuseCopies(consequence string) {
	if in.Partitioning.Method == lang.Entire && !in.Broken {
		in.duplicated(consequence)
	}
}

// At returns where the input is named.
func (in *Input) At() hcl.Range { return in.at }

// Free reports whether the planner may choose the input's partitioning.
func (in *Input) Free() bool { return in.Partitioned == Kept && !in.same }

// Settle rules out a later change of partitioning, which something now relies on.
func (in *Input) Settle() { in.same = true }

// Insert gives the input a partitioning that the author left out. where says where to write it.
func (in *Input) Insert(p Partitioning, where string) {
	in.repartition(p, Inserted)
	in.diags.Warn(diag.ImplicitPartitioning, in.at, "the planner partitions %s by %s for %s", in.From.Address, p, in.Stage).
		WithFix("Write partition = %s in %s.", p, where)
}
