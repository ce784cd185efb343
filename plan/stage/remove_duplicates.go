package stage

import (
	"cmp"
	"fmt"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var removeDuplicatesKind = &Kind{
	Role: "stage", Name: "remove_duplicates", New: func() Spec { return &removeDuplicates{} },
	Doc: "Keeps one row for each key. The others leave by `.duplicates`. The input is partitioned on the keys, and its sort leads with them; " +
		"further sort keys choose the row that is kept.",
	Example: `stage "remove_duplicates" "latest" {
  input     = source.orders
  partition = hash("customer")
  sort      = ["customer", desc("day")]
  keys      = ["customer"]
}`,
}

const duplicatesOutput = "duplicates"

type removeDuplicates struct {
	OneInput
	Sortable
	Keys lang.Names  `hcl:"keys,required" doc:"The columns that make two rows duplicates. Nulls are equal."`
	Keep lang.Choice `hcl:"keep" choices:"first last" doc:"Which row of each key is kept; the first by default."`
	Described

	input            *link.Input
	groups           link.Columns
	kept, duplicates *link.Link
}

func (r *removeDuplicates) Derive(s *Stage) {
	r.input = s.takeStated(&r.OneInput, &r.Sort)
	if r.groups = s.keys(r.input, r.Keys.Items, r.Keys.Attr); r.Keys.Set {
		r.input.NeedTogether(r.groups, diag.WrongPartitioning)
		r.input.NeedAdjacent(r.groups)
	}
	rows := s.selected(r.input.Shape, &r.Select)
	r.kept, r.duplicates = s.give("", rows), s.giveOptional(duplicatesOutput, rows)
}

func (r *removeDuplicates) Lower(l *Lowering) {
	rows := l.Grouped(l.arranged(r.input, sortedAsWhole), r.input, r.groups)
	kept := l.IDs.New()
	level := op.Level{Keys: r.groups.IDs(), First: kept}
	if r.Keep.Value == "last" {
		level.First, level.Last = 0, kept
	}
	rows = l.Edges(rows, &op.Edges{Levels: []op.Level{level}, Groups: level.Keys})
	l.Streams[r.kept], l.Streams[r.duplicates] = l.Split(rows, kept, "keep", fmt.Sprintf("the %s row of each %s", cmp.Or(r.Keep.Value, "first"), r.groups))
}

func (r *removeDuplicates) Translate(q *sql.Script) {
	rows := q.Take(r.input)
	place := rows.Place(rows.ByID(r.groups.IDs()...), r.Keep.Value == "last")
	rows.Give(r.kept, place+" = 1")
	rows.Give(r.duplicates, place+" > 1")
}
