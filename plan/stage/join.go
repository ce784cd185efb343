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
	Doc: "Pairs the rows of inputs that have equal keys: the first with the second, that result with the third, and so on. " +
		"The output has each input's columns in turn; a key that has one name in all appears once. " +
		"The columns of a side that can be missing become nullable. Every input but the first is held in a table, which spills if it must, so the first should be the largest.",
	Example: `stage "join" "with_region" {
  inputs    = [source.orders, source.customers]
  partition = hash("customer")
  keys      = ["customer"]
  kind      = "left"
}`,
}

type join struct {
	Inputs    lang.LinkRefs    `hcl:"inputs,required" doc:"Two links or more."`
	Partition lang.Partitioner `hcl:"partition" doc:"How all inputs are partitioned, in the first one's names."`
	Sort      lang.SortKeys    `hcl:"sort" doc:"Orders each partition of all inputs, in the first one's names."`
	Matching
	Kind   lang.Choice `hcl:"kind" choices:"inner left right full semi anti" doc:"inner by default. semi keeps the first input's rows that have a match, and anti those that have none."`
	Method lang.Choice `hcl:"method" choices:"hash sort" doc:"hash, the default, needs only partitioning. sort needs the inputs sorted on the keys too, and the output then is, except for a right or full join."`
	Described

	first  *link.Input
	legs   []*leg
	output *link.Link
}

// leg joins one more input to the rows so far.
type leg struct {
	Matching
	take      []op.Rename
	unmatched *physical.Unmatched
}

func (j *join) kind() string      { return cmp.Or(j.Kind.Value, "inner") }
func (j *join) keepsLeft() bool   { return j.kind() == "left" || j.kind() == "full" }
func (j *join) keepsRight() bool  { return j.kind() == "right" || j.kind() == "full" }
func (j *join) onlyFilters() bool { return j.kind() == "semi" || j.kind() == "anti" }

func (j *join) Derive(s *Stage) {
	for i := range j.Inputs.Items {
		s.take(&j.Inputs.Items[i])
	}
	if len(s.Inputs) == 1 {
		s.diags().Error(diag.InvalidValue, j.Inputs.At, "a join needs two inputs or more").WithFix("Add another link.")
	}
	if len(s.Inputs) < 2 {
		s.give("", link.Shape{Broken: true})
		return
	}
	j.first = s.Inputs[0]
	j.first.State(&j.Partition, &j.Sort, link.AsWritten)
	columns, sound := j.first.Columns, !j.Kind.Bad && !j.first.From.Broken
	for _, in := range s.Inputs[1:] {
		g := &leg{Matching: j.Matching}
		if sound = g.deriveKeys(s, j.first, in, j.first.With(columns), j.keepsRight()) && sound && !in.From.Broken; sound {
			j.enforce(s, g)
			columns, j.legs = j.addColumns(s, g, columns), append(j.legs, g)
		}
	}
	if !sound {
		s.give("", link.Shape{Broken: true})
		return
	}
	j.output = s.give("", s.selected(j.shape(s).With(columns), &j.Select))
}

func (j *join) enforce(s *Stage, g *leg) {
	pair := g.pair
	pair.LeftKeys, _ = j.first.Resolve(j.Keys.First, s.diags())
	// The other inputs take of the statement only what concerns the keys: anything else is the first's mistake, or the first's alone.
	isKey := func(name lang.Label) bool { return pair.LeftKeys.Has(name.Name) }
	partition, sort := j.Partition, j.Sort
	partition.Set = partition.Set && !slices.ContainsFunc(partition.Keys, func(name lang.Label) bool { return !isKey(name) })
	if end := slices.IndexFunc(sort.Items, func(key lang.SortKey) bool { return !isKey(key.Label) }); end >= 0 {
		sort.Items, sort.Set = sort.Items[:end], end > 0
	}
	pair.Right.State(&partition, &sort, j.rename)
	const consequence = "the join would give each of them once for every partition"
	if j.keepsLeft() || j.onlyFilters() || pair.Right.Partitioning.Method == lang.Entire || len(s.Inputs) > 2 {
		j.first.RefuseCopies(consequence)
	}
	if j.keepsRight() && !j.first.Broken {
		pair.Right.RefuseCopies(consequence)
	}
	if pair.NeedTogether(s.Address()); pair.Right.Partitioning.Method != lang.Entire {
		j.first.Settle()
	}
	if j.Method.Value == "sort" {
		pair.NeedMergeOrder()
	}
}

func (j *join) shape(s *Stage) link.Shape {
	rows := j.first.Unsorted()
	rows.Broken = slices.ContainsFunc(s.Inputs, func(in *link.Input) bool { return in.Broken })
	if j.keepsRight() || rows.Partitioning.Method == lang.Entire {
		rows.Partitioning = link.Partitioning{}
	}
	if n, _ := keys.LeadingKeys(j.first.Sort.Keys(), j.legs[0].pair.LeftKeys.IDs()); j.Method.Value == "sort" && !j.keepsRight() {
		rows.Sort, rows.SortedBy = j.first.Sort[:n], s.Address()
	}
	return rows
}

func (j *join) addColumns(s *Stage, g *leg, columns link.Columns) link.Columns {
	if j.onlyFilters() {
		return columns
	}
	if j.keepsRight() {
		columns, g.unmatched = slices.Clone(columns), &physical.Unmatched{}
		for i := range columns {
			columns[i].Type.Nullable = true
		}
	}
	for _, c := range g.pair.Right.Columns {
		columns = j.addColumn(s, g, columns, c)
	}
	return columns
}

func (j *join) addColumn(s *Stage, g *leg, columns link.Columns, c link.Column) link.Columns {
	key := slices.Index(g.pair.RightKeys.Names(), c.Name)
	switch {
	case key >= 0 && g.pair.LeftKeys[key].Name == c.Name:
		if !j.keepsRight() {
			return columns
		}
		left, u := g.left.columns[key], g.unmatched
		merged := s.newColumn(c.Name, left.Type.OrNull(c.Type.Nullable || left.Type.Nullable && j.keepsLeft()), left.ID, c.ID)
		u.Keys, u.JoinedKeys = append(u.Keys, merged), append(u.JoinedKeys, op.Rename{From: left.ID, To: merged.ID})
		u.Columns = append(u.Columns, op.Rename{From: g.right.columns[key].ID, To: merged.ID})
		return columns.With(merged)
	case columns.Has(c.Name):
		if !j.Select.Set || j.Select.Has(c.Name) {
			s.diags().Error(diag.DuplicateName, j.Inputs.At, "two inputs have a column called %s", c.Name).
				WithFix("Leave it out of one with select, rename one in a transformer, or make it a key.")
		}
		return columns
	case key >= 0 && j.kind() == "inner" && g.pair.LeftKeys[key].Type.Required() == c.Type.Required():
		// It equals the left key, so it shares that ID and whatever is known of it.
		return columns.With(link.Column{Name: c.Name, ID: g.pair.LeftKeys[key].ID, Type: c.Type})
	}
	taken := s.newColumn(c.Name, c.Type.OrNull(c.Type.Nullable || j.keepsLeft()), c.ID)
	if g.take = append(g.take, op.Rename{From: c.ID, To: taken.ID}); j.keepsRight() {
		g.unmatched.Columns = append(g.unmatched.Columns, op.Rename{From: c.ID, To: taken.ID})
	}
	return columns.With(taken)
}

var pairings = map[string]op.Pairing{"semi": op.FirstMatch, "anti": op.NoMatch}

func (j *join) Lower(l *Lowering) {
	rows := l.unordered(j.first)
	for _, g := range j.legs {
		right := g.pair.Right
		held := &op.Table{Keys: g.right.columns.IDs(), NullsMatch: j.nullsMatch(), Sliced: g.unmatched == nil && l.Spread.IsLarge(right.From.Address)}
		keyed := func(s physical.Stream, steps []op.Step, keys link.Columns) physical.Stream {
			if s = l.Define(s, steps, keysDetail); held.Sliced {
				return l.Sliced(s, keys)
			}
			return s
		}
		table := l.Table(keyed(l.unordered(right), g.right.steps, g.right.columns), held, fmt.Sprintf("of %s on %s", right.From.Address, g.pair.RightKeys))
		operator := &op.Join{Match: op.Match{Keys: g.left.columns.IDs(), Take: g.take}, Pairing: pairings[j.kind()], KeepUnmatched: j.keepsLeft() || j.kind() == "anti"}
		rows = l.Join(keyed(rows, g.left.steps, g.left.columns), operator, table, g.unmatched, fmt.Sprintf("%s with %s on %s", j.kind(), right.From.Address, g.condition()))
	}
	l.Streams[j.output] = rows
}

// unordered returns the rows of an input whose order cannot matter.
func (l *Lowering) unordered(in *link.Input) physical.Stream {
	return l.arranged(l.withoutSort(in, "rows are matched by hash; their order is made later, if anything needs it"), sharedTable)
}
