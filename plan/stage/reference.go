package stage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// reference is a link that a lookup matches against.
type reference struct {
	lang.Block
	OneInput
	Sort     lang.SortKeys `hcl:"sort" doc:"Orders the reference, which decides the first and last match."`
	Keys     lang.KeyPairs `hcl:"keys" doc:"Names that both sides have, or a map from the row's names to the reference's. A range can do without."`
	NullKeys lang.Choice   `hcl:"null_keys" choices:"miss match" doc:"Whether a null key matches nothing (the default) or other nulls."`
	Caseless lang.Flag     `hcl:"caseless" doc:"Compares string keys in lower case."`
	Sparse   lang.Flag     `hcl:"sparse" doc:"Asks a database source only for the keys that the rows have, 1,000 at a time. The result is the same. It suits a table far larger than the input."`
	RangeSpec
	Where      lang.RowText `hcl:"where" doc:"A condition on the row. Where it is not true, nothing is looked up."`
	OnUnmet    lang.Choice  `hcl:"on_unmet" choices:"continue drop reject fail" doc:"What becomes of such a row; by default it goes on with nulls."`
	Take       lang.Names   `hcl:"take" doc:"The columns to add; by default, all but the keys."`
	OnMiss     lang.Choice  `hcl:"on_miss" choices:"reject continue drop fail" doc:"What becomes of a row with no match. It must be stated. continue gives nulls."`
	OnMultiple lang.Choice  `hcl:"on_multiple" choices:"fail reject first last all" doc:"What becomes of a row with several matches; fail by default. all gives a row for each, and only the last reference can have it."`

	matching Matching
	match    op.Match
	table    op.Table
	shown    link.Columns
	span     link.Columns     // at, from and any to
	stored   *lookupSetSource // if it reads one
}

// RangeSpec narrows a reference's matches to a range.
type RangeSpec struct {
	At      lang.Text   `hcl:"at" doc:"The row's column that must lie in a reference row's range. A null is in none."`
	From    lang.Text   `hcl:"from" doc:"The reference's column with a range's start. With no to, a range runs up to the next start: an as-of match."`
	To      lang.Text   `hcl:"to" doc:"The one with its end. A null start or end is no bound."`
	Bounds  lang.Choice `hcl:"bounds" choices:"[) [] (] ()" doc:"Which ends belong to a range; by default the start, and not the end."`
	RangeIn lang.Choice `hcl:"range_in" choices:"reference input" doc:"With input, from and to are the row's columns, and at is the reference's."`
}

var outcomes = map[string]op.Outcome{"drop": op.Drop, "reject": op.Reject, "fail": op.Fail}

func (r *reference) ranged() bool { return r.At.Set || r.From.Set || r.To.Set }

// derive resolves the match against the row as it then is, and reports whether the keys are sound.
func (r *reference) derive(s *Stage, primary *link.Input, row link.Shape) bool {
	in, m := s.take(&r.Input), &r.matching
	m.Keys, m.NullKeys, m.caseless = r.Keys, r.NullKeys, r.Caseless.Value
	sound := m.deriveKeys(s, primary, in, row, false) || !r.Keys.Set && r.ranged()
	in.State(&r.Partition, &r.Sort, m.rename)
	if !r.Keys.Set && !r.ranged() {
		s.diags().Error(diag.MissingAttribute, r.Head, "the reference has nothing to match on").WithFix("Add keys, or a range with at and from.")
	}
	r.match.Keys, r.shown = m.left.columns.IDs(), m.pair.LeftKeys
	r.table = op.Table{Keys: m.right.columns.IDs(), NullsMatch: m.nullsMatch(), LastFirst: r.OnMultiple.Value == "last"}
	if r.ranged() {
		r.deriveRange(s, row, in)
	}
	condition := s.scope(s.columnsOf(row)).Condition(&r.Where)
	r.match.Only = m.left.define("reference", r.Label, condition, 0).ID
	return sound
}

func (r *reference) deriveRange(s *Stage, row link.Shape, in *link.Input) {
	inInput := r.RangeIn.Value == "input"
	if !r.At.Set || !r.From.Set || !r.To.Set && inInput {
		s.diags().Error(diag.MissingAttribute, r.Head, "a range needs at, from and, unless it is an as-of match, to").WithFix("Add what is missing.")
		return
	}
	valueShape, boundShape, value, bounds := row, in.Shape, &r.matching.left, &r.matching.right
	if inInput {
		valueShape, boundShape, value, bounds = boundShape, valueShape, bounds, value
	}
	columns := link.Columns{valueShape.Named(&r.At, s.diags()), boundShape.Named(&r.From, s.diags())}
	if r.To.Set {
		columns = append(columns, boundShape.Named(&r.To, s.diags()))
	}
	r.span = columns
	s.origins.steer(columns.IDs()...)
	common := columns[0].Type
	for _, bound := range columns[1:] {
		if common = s.comparedAs(link.Column{Name: columns[0].Name, Type: common}, bound, r.At.At, in); common.Kind == schema.Null {
			return
		}
	}
	ids := []vector.ID{value.converted(columns[0], common, false).ID}
	for _, bound := range columns[1:] {
		ids = append(ids, bounds.converted(bound, common, false).ID)
	}
	ends := cmp.Or(r.Bounds.Value, "[)")
	r.table.Range = op.Range{LowExcluded: ends[0] == '(', HighIncluded: ends[1] == ']'}
	switch t := &r.table.Range; {
	case inInput:
		t.Kind, t.Low, r.match.Range, r.shown = op.RowBounds, ids[0], ids[1:], slices.Concat(r.shown, columns[1:])
	case r.To.Set:
		t.Kind, t.Low, t.High, r.match.Range, r.shown = op.TableBounds, ids[1], ids[2], ids[:1], slices.Concat(r.shown, columns[:1])
	default:
		t.Kind, t.Low, r.match.Range, r.shown = op.AsOf, ids[1], ids[:1], slices.Concat(r.shown, columns[:1])
	}
}

// deriveTake returns the row's columns with those that it takes.
func (r *reference) deriveTake(s *Stage, columns link.Columns) link.Columns {
	in, names := r.matching.pair.Right, r.Take.Items
	if r.Take.Bad || r.Keys.Bad {
		return columns
	}
	for _, c := range in.Columns {
		if !r.Take.Set && !r.matching.pair.RightKeys.Has(c.Name) {
			names = append(names, lang.Label{Name: c.Name, At: r.Head})
		}
	}
	mayMiss := r.OnMiss.Value == "continue" || r.Where.Set && outcomes[r.OnUnmet.Value] == op.Continue
	for _, name := range names {
		if columns.Has(name.Name) {
			s.diags().Error(diag.DuplicateName, name.At, "the row has a column called %s already", name.Name).
				WithFix("Leave it out of take, or drop or rename one of the two upstream.")
			continue
		}
		from := in.Column(name, s.diags())
		to := s.newColumn(name.Name, from.Type.OrNull(from.Type.Nullable || mayMiss), from.ID)
		columns, r.match.Take = columns.With(to), append(r.match.Take, op.Rename{From: from.ID, To: to.ID})
	}
	return columns
}

func (r *reference) describe() string {
	var terms []string
	if r.Keys.Set {
		terms = append(terms, r.matching.condition())
	}
	if ends := cmp.Or(r.Bounds.Value, "[)"); r.ranged() {
		terms = append(terms, fmt.Sprintf("%s in %c%s, %s%c", r.At.Value, ends[0], r.From.Value, cmp.Or(r.To.Value, "the next"), ends[1]))
	}
	text := fmt.Sprintf("%s on %s: no match, %s; several, %s", r.Name, strings.Join(terms, ", "), r.OnMiss.Value, cmp.Or(r.OnMultiple.Value, "fail"))
	if r.Where.Set {
		text += "; condition not met, " + cmp.Or(r.OnUnmet.Value, "continue")
	}
	return text
}

// lower builds the reference's table. With ordered, its rows keep their order whatever on_multiple says.
func (r *reference) lower(l *Lowering, ordered bool) (op.Reference, *physical.Table) {
	lowered := op.Reference{
		Match: r.match, Name: r.Name, Steps: r.matching.left.steps, Shown: r.shown.Fields(), ShownColumns: r.shown.IDs(),
		OnUnmet: outcomes[r.OnUnmet.Value], OnMiss: outcomes[r.OnMiss.Value], OnMultiple: outcomes[cmp.Or(r.OnMultiple.Value, "fail")],
	}
	if r.stored != nil && r.stored.file.stage.Source.Set != nil {
		return lowered, r.loadStored(l)
	}
	in := r.matching.pair.Right
	rows := l.arranged(in, sharedTable)
	if action := r.OnMultiple.Value; ordered || action == "first" || action == "last" || action == "all" {
		rows = l.InOrder(rows, in.Shape, "the order of these rows shows in the result")
	}
	return lowered, l.Table(l.Define(rows, r.matching.right.steps, keysDetail), &r.table, r.Name+", of "+in.From.Address)
}

// lookUp matches rows against references, and returns their tables too.
func (l *Lowering) lookUp(rows physical.Stream, references []reference, ordered bool, rejects *Rejects) (physical.Stream, []*physical.Table) {
	operator := &op.Lookup{Rejects: rejects.policy}
	var tables []*physical.Table
	var details []string
	for i := range references {
		lowered, table := references[i].lower(l, ordered)
		operator.References, tables, details = append(operator.References, lowered), append(tables, table), append(details, references[i].describe())
	}
	last := len(references) - 1
	all := references[last].OnMultiple.Value == "all"
	if all {
		operator.References[last].Take = nil
	}
	if rows, l.Streams[rejects.Link] = l.Lookup(rows, operator, tables, strings.Join(details, " | ")); all {
		rows = l.Expand(rows, &op.Join{Match: references[last].match, KeepUnmatched: true}, tables[last], "each row with all of its matches in "+references[last].Name)
	}
	return rows, tables
}
