package stage

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var lookupKind = &Kind{
	Role: "stage", Name: "lookup", New: func() Spec { return &lookup{} },
	Doc: "Adds columns from references, which are held in tables that spill if they must, and keeps the input's order. " +
		"It rejects with the reasons `missing_reference`, `ambiguous_reference` and `condition_not_met`. " +
		"A range is found by searching, not by trying each row.",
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
	References []reference `hcl:"reference,required" doc:"A link to look rows up in. A later one may use what an earlier one takes."`
	Rejecting
	Described

	stage *Stage
	input *link.Input
}

func (o *lookup) Derive(s *Stage) {
	o.stage, o.input = s, s.takeStated(&o.OneInput, &o.Sort)
	columns, broken := o.input.Columns, len(o.References) == 0
	for i := range o.References {
		r := &o.References[i]
		if r.derive(s, o.input, o.input.With(columns)) {
			o.enforce(r)
		}
		if r.stored != nil {
			r.checkStored(s)
		}
		if r.OnMultiple.Value == "all" && i < len(o.References)-1 {
			s.diags().Error(diag.InvalidValue, r.OnMultiple.At, "only the last reference can give all of its matches").WithFix("Move it down, or into a lookup of its own.")
		}
		columns, broken = r.deriveTake(s, columns), broken || r.matching.pair.Right.From.Broken || r.Take.Bad || r.Keys.Bad
	}
	rows := o.input.With(columns)
	rows.Broken = rows.Broken || broken
	s.give("", s.selected(rows, &o.Select))
	rejects := s.giveRejects(o.input.Shape, &o.Rejecting, slices.ContainsFunc(o.References, func(r reference) bool { return r.matching.left.mayReject() }))
	for i := range o.References {
		r := &o.References[i]
		s.checkMissPolicy(&r.OnMiss, r.Block, `"reject", "continue", "drop" or "fail"`)
		for _, action := range []*lang.Choice{&r.OnUnmet, &r.OnMiss, &r.OnMultiple} {
			s.checkRejectAction(action, rejects)
		}
	}
}

func (o *lookup) enforce(r *reference) {
	pair, where := r.matching.pair, fmt.Sprintf("the reference %q", r.Name)
	in := pair.Right
	// A partitioner sees neither through case nor what an earlier reference will supply.
	pair = pair.Only(func(key link.Column) bool {
		return slices.Contains(o.input.Columns.IDs(), key.ID) && (!r.Caseless.Value || !key.Type.IsString())
	})
	switch {
	case in.Broken || o.input.Broken || in.Partitioning.Method == lang.Entire:
	case in.Free() && !pair.Agrees():
		in.Insert(link.Partitioning{Method: lang.Entire}, where)
	case o.input.Partitioning.Method == lang.Entire:
		o.input.RefuseCopies("each copy would be looked up in only a part of the reference")
	case len(pair.LeftKeys) == 0 && in.Partitioning.Method != lang.Single:
		o.stage.diags().Error(diag.WrongPartitioning, r.Head, "no key of this reference can say which partition a row's matches are in").
			WithFix("Write partition = entire in %s.", where)
	default:
		pair.NeedTogether(o.stage.Address())
		o.input.Settle()
	}
}

func (o *lookup) Lower(l *Lowering) {
	instead := sharedTable
	if slices.ContainsFunc(o.References, func(r reference) bool { return r.matching.left.readsPartition() }) {
		instead = ""
	}
	l.Streams[o.stage.Outputs[0]], _ = l.lookUp(l.arranged(o.input, instead), o.References, false, o.stage.Rejects)
}

func (o *lookup) Translate(q *sql.Script) {
	lookUpSQL(q.Take(o.input), o.References, o.stage.Rejects).Give(o.stage.Outputs[0], "")
}
