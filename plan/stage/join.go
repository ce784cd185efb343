package stage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
)

var joinKind = &Kind{
	Role: "stage", Name: "join", New: func() Spec { return &join{} },
	Doc: "Pairs the rows of two inputs that have equal keys. The output has the first input's columns, then the second's; a key that has one name in both appears once. " +
		"The columns of a side that can be missing become nullable. The second input is held in memory, so it should be the smaller.",
	Example: `stage "join" "with_region" {
  inputs    = [source.orders, source.customers]
  partition = hash("customer")
  keys      = ["customer"]
  kind      = "left"
}`,
}

type join struct {
	Inputs    lang.LinkRefs    `hcl:"inputs,required" doc:"The left link and the right one."`
	Partition lang.Partitioner `hcl:"partition" doc:"How both inputs are partitioned, in the first one's names."`
	Sort      lang.SortKeys    `hcl:"sort" doc:"Orders each partition of both inputs, in the first one's names."`
	Matching
	Kind   lang.Choice `hcl:"kind" choices:"inner left right full semi anti" doc:"inner by default. semi keeps the left rows that have a match, and anti those that have none."`
	Method lang.Choice `hcl:"method" choices:"hash sort" doc:"hash, the default, needs only partitioning. sort needs the inputs sorted on the keys too, and its output is."`
	Described

	output    *link.Link
	take      []op.Rename
	unmatched []op.Rename
}

func (j *join) kind() string      { return cmp.Or(j.Kind.Value, "inner") }
func (j *join) keepsLeft() bool   { return j.kind() == "left" || j.kind() == "full" }
func (j *join) keepsRight() bool  { return j.kind() == "right" || j.kind() == "full" }
func (j *join) onlyFilters() bool { return j.kind() == "semi" || j.kind() == "anti" }

func (j *join) Derive(s *Stage) {
	for i := range j.Inputs.Items {
		s.take(&j.Inputs.Items[i])
	}
	if len(s.Inputs) != 2 {
		if j.Inputs.OK() {
			s.diags().Error(diag.InvalidValue, j.Inputs.At, "a join has two inputs, not %d", len(s.Inputs)).WithFix("Join two links at a time.")
		}
		s.give("", link.Shape{Broken: true})
		return
	}
	left, right := s.Inputs[0], s.Inputs[1]
	sound := j.deriveKeys(s, left, right, left.Shape, j.keepsRight()) && !j.Kind.Bad
	left.State(&j.Partition, &j.Sort, link.AsWritten)
	if sound {
		j.enforce(left, right)
	}
	if !sound || left.From.Broken || right.From.Broken {
		s.give("", link.Shape{Broken: true})
		return
	}
	j.output = s.give("", s.selected(j.shape(s), &j.Select))
}

func (j *join) enforce(left, right *link.Input) {
	// The right takes of the statement only what concerns the keys: anything else is the left's mistake, or the left's alone.
	isKey := func(name lang.Label) bool { return slices.Contains(j.pair.LeftKeys.Names(), name.Name) }
	partition, sort := j.Partition, j.Sort
	partition.Set = partition.Set && !slices.ContainsFunc(partition.Keys, func(name lang.Label) bool { return !isKey(name) })
	if end := slices.IndexFunc(sort.Items, func(key lang.SortKey) bool { return !isKey(key.Label) }); end >= 0 {
		sort.Items, sort.Set = sort.Items[:end], end > 0
	}
	right.State(&partition, &sort, j.rename)
	const consequence = "the join would give each of them once for every partition"
	if j.keepsLeft() || j.onlyFilters() || right.Partitioning.Method == lang.Entire {
		left.RefuseCopies(consequence)
	}
	if j.keepsRight() && !left.Broken {
		right.RefuseCopies(consequence)
	}
	if j.pair.NeedTogether(left.Stage); j.Method.Value == "sort" {
		j.pair.NeedMergeOrder()
	}
}

func (j *join) shape(s *Stage) link.Shape {
	left, right := j.pair.Left, j.pair.Right
	rows := left.Unsorted().With(slices.Clone(left.Columns))
	rows.Broken = left.Broken || right.Broken
	if j.keepsRight() {
		for i := range rows.Columns {
			rows.Columns[i].Type.Nullable = true
		}
	}
	if j.keepsRight() || left.Partitioning.Method == lang.Entire {
		rows.Partitioning = link.Partitioning{}
	}
	if j.keepsRight() {
		j.unmatched = []op.Rename{}
	} else if j.Method.Value == "sort" {
		n, _ := keys.LeadingKeys(left.Sort.Keys(), j.pair.LeftKeys.IDs())
		rows.Sort, rows.SortedBy = left.Sort[:n], s.Address()
	}
	for _, c := range right.Columns {
		if !j.onlyFilters() {
			rows.Columns = j.addRight(s, rows.Columns, c)
		}
	}
	return rows
}

// addRight adds a column of the right input to the output's.
func (j *join) addRight(s *Stage, columns link.Columns, c link.Column) link.Columns {
	key := slices.Index(j.pair.RightKeys.Names(), c.Name)
	_, clashes := columns.Find(c.Name)
	switch {
	case key >= 0 && j.pair.LeftKeys[key].Name == c.Name:
		if !j.keepsRight() {
			return columns
		}
		merged := j.left.columns[key]
		merged.Type.Nullable = c.Type.Nullable || merged.Type.Nullable && j.keepsLeft()
		j.unmatched = append(j.unmatched, op.Rename{From: j.right.columns[key].ID, To: merged.ID})
		return columns.With(merged)
	case clashes:
		if !j.Select.Set || slices.ContainsFunc(j.Select.Items, func(name lang.Label) bool { return name.Name == c.Name }) {
			s.diags().Error(diag.DuplicateName, j.Inputs.At, "both inputs have a column called %s", c.Name).
				WithFix("Leave it out of one with select, rename one in a transformer, or make it a key.")
		}
		return columns
	case key >= 0 && j.kind() == "inner" && j.pair.LeftKeys[key].Type.Required() == c.Type.Required():
		// It equals the left key, so it shares that ID and whatever is known of it.
		return columns.With(link.Column{Name: c.Name, ID: j.pair.LeftKeys[key].ID, Type: c.Type})
	}
	taken := s.newColumn(c.Name, c.Type.OrNull(c.Type.Nullable || j.keepsLeft()))
	if j.take = append(j.take, op.Rename{From: c.ID, To: taken.ID}); j.keepsRight() {
		j.unmatched = append(j.unmatched, op.Rename{From: c.ID, To: taken.ID})
	}
	return columns.With(taken)
}

func (j *join) Lower(l *Lowering) {
	left, right := l.unordered(j.pair.Left), l.unordered(j.pair.Right)
	table := l.Table(l.Define(right, j.right.steps, keysDetail), &op.Table{Keys: j.right.columns.IDs(), NullsMatch: j.nullsMatch()},
		fmt.Sprintf("of %s on %s", j.pair.Right.From.Address, j.pair.RightKeys))
	operator := &op.Join{Match: op.Match{Keys: j.left.columns.IDs(), Take: j.take}, KeepUnmatched: j.keepsLeft() || j.kind() == "anti"}
	switch j.kind() {
	case "semi":
		operator.Pairing = op.FirstMatch
	case "anti":
		operator.Pairing = op.NoMatch
	}
	detail := fmt.Sprintf("%s with %s on %s", j.kind(), j.pair.Right.From.Address, j.condition())
	l.Streams[j.output] = l.Join(l.Define(left, j.left.steps, keysDetail), operator, table, j.unmatched, detail)
}

// unordered returns the rows of an input whose order cannot matter.
func (l *Lowering) unordered(in *link.Input) physical.Stream {
	if l.Optimize && in.Sorted != link.Kept {
		l.Skip(fmt.Sprintf("sort of %s by %s", in.From.Address, in.Sort), "rows are matched by hash; their order is made later, if anything needs it")
		unsorted := *in
		unsorted.Sorted, in = link.Kept, &unsorted
	}
	return l.arranged(in, sharedTable)
}
