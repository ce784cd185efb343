package stage

import (
	"fmt"
	"strconv"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var pivotKind = &Kind{
	Role: "stage", Name: "pivot", New: func() Spec { return &pivot{} },
	Doc: "Turns rows into columns: each group of keys becomes one row, with a set of the columns for each of `values`, or for each of the group's first `size` rows. " +
		"They are named COLUMN_VALUE, or COLUMN_1 and so on, and are null where the group has no such row. " +
		"A row that has no place is rejected, as `unlisted_value`, `repeated_value` or `group_too_long`; to add rows up, put an aggregator first.",
	Example: `stage "pivot" "by_channel" {
  input     = source.orders
  partition = hash("customer")
  sort      = ["customer"]
  keys      = ["customer"]
  columns   = ["amount"]
  on        = "note"
  values    = ["web", "shop"]
}`,
}

type pivot struct {
	OneInput
	Sortable
	Keys    lang.Names  `hcl:"keys,required" doc:"The columns to group by. Nulls are equal. The input is partitioned on them, and its sort leads with them."`
	Columns lang.Names  `hcl:"columns,required" doc:"The columns to spread out."`
	On      lang.Text   `hcl:"on" doc:"The column whose value says which set a row fills."`
	Values  lang.Values `hcl:"values" doc:"The values of that column, up to 1,000."`
	Size    lang.Count  `hcl:"size" doc:"In place of on and values: how many sets there are, up to 1,000. A group's rows fill them in their order."`
	Rejecting
	Described

	stage           *Stage
	input           *link.Input
	groups, columns link.Columns
	operator        op.Pivot
}

const mostSlots = 1000

func (p *pivot) Derive(s *Stage) {
	p.stage, p.input = s, s.takeStated(&p.OneInput, &p.Sort)
	p.input.RefuseCopies("each group would give a row in every partition")
	if p.groups = s.keys(p.input, p.Keys.Items, p.Keys.Attr); p.Keys.Set {
		p.input.NeedTogether(p.groups, diag.WrongPartitioning)
		p.input.NeedAdjacent(p.groups)
	}
	spread, suffixes := s.keys(p.input, p.Columns.Items, p.Columns.Attr), p.deriveSlots(s)
	p.columns, p.operator.Keys, p.operator.Slots = p.groups, p.groups.IDs(), make([][]op.Rename, len(suffixes))
	for i, from := range spread {
		for slot, suffix := range suffixes {
			to := s.newColumn(from.Name+"_"+suffix, from.Type.OrNull(true), from.ID)
			p.columns = s.adding(p.columns, to, p.Columns.Items[i].At)
			p.operator.Slots[slot] = append(p.operator.Slots[slot], op.Rename{From: from.ID, To: to.ID})
		}
	}
	rows := p.input.Unsorted().With(p.columns)
	n, _ := keys.LeadingKeys(p.input.Sort.Keys(), p.groups.IDs())
	rows.Sort, rows.SortedBy, rows.Sequenced, rows.Broken = p.input.Sort[:n], p.input.SortedBy, true, rows.Broken || len(suffixes) == 0
	s.give("", s.selected(rows, &p.Select))
	p.operator.Rejects = s.giveRejects(p.input.Shape, &p.Rejecting, true).policy
}

// deriveSlots returns what the columns of each set are named by.
func (p *pivot) deriveSlots(s *Stage) (suffixes []string) {
	n, at := len(p.Values.Items), p.Values.At
	if p.Size.Set {
		n, at = p.Size.Value, p.Size.At
	}
	switch {
	case p.On.Set != p.Values.Set || p.On.Set == p.Size.Set:
		s.diags().Error(diag.MissingAttribute, s.Head, "a pivot takes either on and values, or size").WithFix("Write one of the two.")
	case p.Values.Bad || p.Size.Bad:
	case n < 1 || n > mostSlots:
		s.diags().Error(diag.InvalidValue, at, "this makes %d sets of columns", n).WithFix("Make from 1 to %d.", mostSlots)
	case p.Size.Set:
		for i := range n {
			suffixes = append(suffixes, strconv.Itoa(i+1))
		}
	default:
		on := p.input.Named(&p.On, s.diags())
		p.operator.On, p.operator.OnName = vectorColumn(on), on.Name
		if p.operator.Values = (valueSet{}).add(s, &p.Values, on.Type); len(p.operator.Values) == n {
			for _, item := range p.Values.Items {
				suffixes = append(suffixes, item.Name)
			}
		}
	}
	return suffixes
}

func (p *pivot) Lower(l *Lowering) {
	rows := l.Grouped(l.arranged(p.input, sortedAsWhole), p.input, p.groups)
	detail := "the rows of each " + p.groups.String() + " into " + plural(len(p.columns)-len(p.groups), "column")
	l.Streams[p.stage.Outputs[0]], l.Streams[p.stage.Rejects.Link] = l.Pivot(rows, &p.operator, p.columns, detail)
}

func (p *pivot) Translate(q *sql.Script) {
	rows := q.Take(p.input)
	groups := rows.ByID(p.groups.IDs()...)
	var slot, fate string
	if p.Size.Set {
		slot = rows.Place(groups, false)
		fate = sql.Rejects(fmt.Sprintf("%s > %d", slot, p.Size.Value), op.GroupTooLong)
	} else {
		var slots []string
		for i, v := range p.operator.Values {
			on := rows.Named(p.On.Value)
			slots = append(slots, on.SQL+" = "+q.Literal(on.Type, v), strconv.Itoa(i+1))
		}
		slot = rows.Mark(sql.Choose(slots...))
		fate = sql.Rejects(slot+" IS NULL", op.UnlistedValue, rows.Place(append(groups, slot), false)+" > 1", op.RepeatedValue)
	}
	fate = rows.Mark(fate)
	rows.Reject(p.stage.Rejects.translated(), fate)
	spread := rows.Where(sql.InPlay(fate)).Group(p.groups, func(spread *sql.Rows, total func(string) string) {
		for i, set := range p.operator.Slots {
			for _, c := range set {
				spread.Define(c.To, total("max("+sql.Where(fmt.Sprintf("%s = %d", slot, i+1), rows.ByID(c.From)[0])+")"))
			}
		}
	})
	spread.OrderBy(spread.Terms(p.stage.Outputs[0].Sort)...).Give(p.stage.Outputs[0], "")
}
