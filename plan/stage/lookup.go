package stage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

var lookupKind = &Kind{
	Role: "stage", Name: "lookup", New: func() Spec { return &lookup{} },
	Doc: "Adds columns from references, which are held in memory, and keeps the input's order. " +
		"It rejects with the reasons `missing_reference` and `ambiguous_reference`.",
	Example: `stage "lookup" "with_region" {
  input = source.orders

  reference "customer" {
    input     = source.customers
    partition = entire
    keys      = ["customer"]
    take      = ["region"]
    on_miss   = "continue"
  }
}`,
}

type lookup struct {
	OneInput
	Sortable
	References []reference `hcl:"reference,required" doc:"A link to look rows up in. A later one may key on what an earlier one takes."`
	Rejecting
	Described

	stage *Stage
	input *link.Input
}

type reference struct {
	lang.Block
	OneInput
	Sort lang.SortKeys `hcl:"sort" doc:"Orders the reference, which decides the first and last match."`
	Matching
	Take       lang.Names  `hcl:"take" doc:"The columns to add; by default, all but the keys."`
	OnMiss     lang.Choice `hcl:"on_miss" choices:"reject continue drop fail" doc:"What becomes of a row with no match. It must be stated. continue gives nulls."`
	OnMultiple lang.Choice `hcl:"on_multiple" choices:"fail reject first last all" doc:"What becomes of a row with several matches; fail by default. all gives a row for each, and only the last reference can have it."`

	take []op.Rename
}

func (o *lookup) Derive(s *Stage) {
	o.stage, o.input = s, s.takeStated(&o.OneInput, &o.Sort)
	columns, broken := o.input.Columns, len(o.References) == 0
	for i := range o.References {
		r := &o.References[i]
		in := s.take(&r.Input)
		sound := r.deriveKeys(s, o.input, in, o.input.With(columns), false)
		if in.State(&r.Partition, &r.Sort, r.rename); sound {
			o.enforce(r)
		}
		if r.OnMultiple.Value == "all" && i < len(o.References)-1 {
			s.diags().Error(diag.InvalidValue, r.OnMultiple.At, "only the last reference can give all of its matches").WithFix("Move it down, or into a lookup of its own.")
		}
		columns, broken = r.deriveTake(s, in, columns), broken || in.From.Broken || r.Take.Bad || !r.Keys.OK()
	}
	rows := o.input.With(columns)
	rows.Broken = rows.Broken || broken
	s.give("", s.selected(rows, &o.Select))
	rejects := s.giveRejects(o.input.Shape, &o.Rejecting, false)
	for i := range o.References {
		o.checkPolicy(&o.References[i], rejects)
	}
}

func (o *lookup) enforce(r *reference) {
	in, where := r.pair.Right, fmt.Sprintf("the reference %q", r.Name)
	chained := !keys.Subset(r.pair.LeftKeys.IDs(), o.input.Columns.IDs())
	switch entire := in.Partitioning.Method == lang.Entire; {
	case in.Broken || o.input.Broken:
	case chained && len(r.left.steps) > 0:
		o.stage.diags().Error(diag.KeyTypeMismatch, r.Keys.At, "a key that an earlier reference supplies has fewer decimal places than its partner").
			WithFix("Give both the same scale upstream.")
	case entire:
	case in.Free() && !r.pair.Agrees():
		in.Insert(link.Partitioning{Method: lang.Entire}, where)
	case o.input.Partitioning.Method == lang.Entire:
		o.input.RefuseCopies("each copy would be looked up in only a part of the reference")
	case chained && !r.pair.Agrees():
		o.stage.diags().Error(diag.WrongPartitioning, r.Head, "the input cannot be partitioned on a key that an earlier reference supplies").
			WithFix("Write partition = entire in %s.", where)
	default:
		r.pair.NeedTogether(o.stage.Address())
		o.input.Settle()
	}
}

func (r *reference) deriveTake(s *Stage, in *link.Input, columns link.Columns) link.Columns {
	names := r.Take.Items
	if !r.Take.Set && r.Keys.OK() {
		for _, c := range in.Columns {
			if !slices.Contains(r.pair.RightKeys.Names(), c.Name) {
				names = append(names, lang.Label{Name: c.Name, At: r.Head})
			}
		}
	}
	for _, name := range names {
		if r.Take.Bad {
			break
		}
		if _, taken := columns.Find(name.Name); taken {
			s.diags().Error(diag.DuplicateName, name.At, "the row has a column called %s already", name.Name).
				WithFix("Leave it out of take, or drop or rename one of the two upstream.")
			continue
		}
		from := in.Column(name, s.diags())
		to := s.newColumn(name.Name, from.Type.OrNull(from.Type.Nullable || r.OnMiss.Value == "continue"))
		columns, r.take = columns.With(to), append(r.take, op.Rename{From: from.ID, To: to.ID})
	}
	return columns
}

func (o *lookup) checkPolicy(r *reference, rejects *Rejects) {
	diags := o.stage.diags()
	if !r.OnMiss.Set {
		diags.Error(diag.UnhandledRejects, r.Head, "the reference %q does not say what becomes of a row with no match", r.Name).
			WithFix(`Write on_miss = "reject", "continue", "drop" or "fail".`)
	}
	for _, choice := range []*lang.Choice{&r.OnMiss, &r.OnMultiple} {
		if choice.Value != "reject" {
			continue
		}
		if rejects.Possible = true; !rejects.Read && !o.OnReject.Set {
			diags.Error(diag.UnhandledRejects, choice.At, "rows are rejected to %s, which nothing reads", rejects.Link.Address).
				WithFix("Read %s with a target, or choose another action.", rejects.Link.Address)
		}
	}
}

var outcomes = map[string]op.Outcome{"drop": op.Drop, "reject": op.Reject, "fail": op.Fail}

func (o *lookup) Lower(l *Lowering) {
	rows := l.arranged(o.input, sharedTable)
	operator := &op.Lookup{Rejects: o.stage.Rejects.policy}
	var tables []*physical.Table
	var details []string
	for i := range o.References {
		r := &o.References[i]
		rows, tables = l.Define(rows, r.left.steps, keysDetail), append(tables, r.table(l))
		onMultiple := cmp.Or(r.OnMultiple.Value, "fail")
		lowered := op.Reference{Match: op.Match{Keys: r.left.columns.IDs(), Take: r.take}, Name: r.Name, OnMiss: outcomes[r.OnMiss.Value], OnMultiple: outcomes[onMultiple]}
		for _, key := range r.left.columns {
			lowered.KeyFields = append(lowered.KeyFields, schema.Field{Name: key.Name, Type: key.Type})
		}
		operator.References = append(operator.References, lowered)
		details = append(details, fmt.Sprintf("%s on %s: no match, %s; several, %s", r.Name, r.condition(), r.OnMiss.Value, onMultiple))
	}
	last := len(o.References) - 1
	expand := &op.Join{Match: operator.References[last].Match, KeepUnmatched: true}
	all := o.References[last].OnMultiple.Value == "all"
	if all {
		operator.References[last].Take = nil
	}
	rows, l.Streams[o.stage.Rejects.Link] = l.Lookup(rows, operator, tables, strings.Join(details, " | "))
	if all {
		rows = l.Expand(rows, expand, tables[last], "each row with all of its matches in "+o.References[last].Name)
	}
	l.Streams[o.stage.Outputs[0]] = rows
}

func (r *reference) table(l *Lowering) *physical.Table {
	in := r.pair.Right
	rows := l.arranged(in, sharedTable)
	if action := r.OnMultiple.Value; action == "first" || action == "last" || action == "all" {
		rows = l.InOrder(rows, in.Shape, fmt.Sprintf("on_multiple = %q depends on the reference's order", action))
	}
	table := &op.Table{Keys: r.right.columns.IDs(), NullsMatch: r.nullsMatch(), LastFirst: r.OnMultiple.Value == "last"}
	return l.Table(l.Define(rows, r.right.steps, keysDetail), table, fmt.Sprintf("%s, of %s on %s", r.Name, in.From.Address, r.pair.RightKeys))
}
