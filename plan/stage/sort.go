package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var sortKind = &Kind{
	Role: "stage", Name: "sort", New: func() Spec { return &sort{} },
	Doc: "Orders each partition. The order reaches a file target, where the partitions are merged. " +
		"With `unique` or a key-change column, rows with equal keys must share a partition.",
	Example: `stage "sort" "newest_first" {
  input      = source.orders
  partition  = hash("day")
  keys       = [desc("day"), caseless("customer"), nulls_last("note")]
  key_change = "is_first"
}`,
}

type sort struct {
	OneInput
	Keys             lang.SortKeys `hcl:"keys,required" doc:"The order."`
	AlreadySorted    lang.Names    `hcl:"already_sorted" doc:"The leading keys that the input is sorted on. That is checked as the rows pass, and only one group of them is held at a time."`
	Unique           lang.Flag     `hcl:"unique" doc:"Keeps the first row of each key. The others leave by .duplicates."`
	KeyChange        lang.Text     `hcl:"key_change" doc:"The name of a bool column that is true on the first row of each key."`
	ClusterKeyChange lang.Text     `hcl:"cluster_key_change" doc:"The same, for the already_sorted keys."`
	Described

	input              *link.Input
	before             link.Shape
	order              link.Order
	folding            program // the caseless keys in lower case
	edges              op.Edges
	groups             link.Columns
	output, duplicates *link.Link
}

func (o *sort) Derive(s *Stage) {
	o.folding.stage, o.input = s, s.take(&o.Input)
	o.before = o.input.Shape
	o.input.State(&o.Partition, &o.Keys, link.AsWritten)
	o.input.Broken = o.input.Broken || !o.Keys.Set || o.AlreadySorted.Bad
	o.order, _ = o.input.ResolveOrder(o.Keys.Items, new(diag.List))
	o.checkClaim(s)
	columns := o.input.Columns
	if o.KeyChange.Set || o.Unique.Value {
		columns = o.markChanges(s, columns, &o.KeyChange, len(o.order))
	}
	if o.ClusterKeyChange.Set {
		columns = o.markChanges(s, columns, &o.ClusterKeyChange, len(o.AlreadySorted.Items))
	}
	if len(o.edges.Levels) > 0 {
		o.input.NeedTogether(o.groups, diag.WrongPartitioning)
	}
	rows := s.selected(o.input.With(columns), &o.Select)
	o.output = s.give("", rows)
	if o.output.FromSorter = true; o.Unique.Value {
		o.duplicates = s.giveOptional(duplicatesOutput, rows)
	}
}

func (o *sort) checkClaim(s *Stage) {
	claimed := o.AlreadySorted.Items
	switch {
	case o.input.Broken:
	case o.ClusterKeyChange.Set && len(claimed) == 0:
		s.diags().Error(diag.MissingAttribute, o.ClusterKeyChange.At, "cluster_key_change needs already_sorted").WithFix("Add that, or use key_change.")
	case len(claimed) > len(o.order) || !slices.EqualFunc(claimed, o.order[:len(claimed)], func(a lang.Label, b link.Key) bool { return a.Name == b.Name }):
		s.diags().Error(diag.UnsortedInput, o.AlreadySorted.At, "already_sorted does not name the leading keys of %s", o.order).WithFix("Name the first one or more, in their order.")
	case len(claimed) > 0 && !o.before.Sequenced:
		s.diags().Error(diag.UnsortedInput, o.AlreadySorted.At, "the rows of %s have no order, so they cannot be sorted already", o.input.From.Address).WithFix("Remove already_sorted.")
	default:
		return
	}
	o.input.Broken = true
}

// markChanges marks the first row of each run of so many leading keys, in a column if it has a name.
func (o *sort) markChanges(s *Stage, columns link.Columns, name *lang.Text, keyCount int) link.Columns {
	mark := s.newColumn(name.Value, schema.Of(schema.Bool))
	if !o.input.Broken {
		level := op.Level{First: mark.ID}
		o.groups = nil
		for i, key := range o.order[:keyCount] {
			c, _ := o.input.Columns.Find(key.Name)
			if key.Collation == keys.Caseless {
				c = o.folding.define("key", lang.Label{Name: c.Name}, sureCall("lower", c.Expr()), 0)
			} else if len(o.groups) == i { // a partitioner sees case, so only the keys before a caseless one can guide it
				o.groups = append(o.groups, c)
			}
			level.Keys = append(level.Keys, c.ID)
		}
		o.edges.Levels = append(o.edges.Levels, level)
	}
	if !name.Set {
		return columns
	}
	return columns.With(mark)
}

func (o *sort) sorted(l *Lowering) physical.Stream {
	claimed := len(o.AlreadySorted.Items)
	if claimed == 0 {
		return l.arranged(o.input, sortedAsWhole)
	}
	unsorted := *o.input
	unsorted.Sorted, unsorted.Sort = link.Kept, o.order
	return l.Arrange(l.Claim(l.Streams[o.input.From], o.before, o.order, claimed), &unsorted, "the rows are sorted where they are")
}

func (o *sort) Lower(l *Lowering) {
	rows := o.sorted(l)
	if len(o.edges.Levels) > 0 {
		o.edges.Groups = o.groups.IDs()
		rows = l.Edges(l.Define(l.Grouped(rows, o.input, o.groups), o.folding.steps, ""), &o.edges)
	}
	if o.Unique.Value {
		rows, l.Streams[o.duplicates] = l.Split(rows, o.edges.Levels[0].First, "keep", "the first row of each key")
	}
	l.Streams[o.output] = rows
}

func (o *sort) Translate(q *sql.Script) {
	if claimed := len(o.AlreadySorted.Items); claimed > 0 {
		q.Arrive(o.input).ExpectOrder(o.order[:claimed])
	}
	rows := q.Take(o.input)
	var groups []string
	for _, key := range o.order {
		groups = append(groups, q.Collate(rows.ByID(key.Column)[0], key))
	}
	for _, level := range o.edges.Levels {
		rows.Define(level.First, rows.Place(groups[:len(level.Keys)], false)+" = 1")
	}
	first := ""
	if o.Unique.Value {
		first = rows.ByID(o.edges.Levels[0].First)[0]
	}
	if rows.Give(o.output, first); o.Unique.Value {
		rows.Give(o.duplicates, "NOT "+first)
	}
}
