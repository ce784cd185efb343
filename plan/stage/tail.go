package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var tailKind = &Kind{
	Role: "stage", Name: "tail", New: func() Spec { return &tail{} },
	Doc: "Keeps the last rows, in their order. It holds about twice their number, and spills if that does not fit." + wholeOrderDoc,
	Example: `stage "tail" "last" {
  input = source.orders
  rows  = 1
}`,
}

type tail struct {
	Counting
	Rows lang.Number `hcl:"rows" doc:"How many rows to keep, up to 100 million; 10 by default."`
	Described

	rows   int
	output *link.Link
}

const mostTailRows = 100_000_000

func (t *tail) Derive(s *Stage) {
	t.output, t.rows = s.give("", s.selected(t.take(s), &t.Select)), s.whole(&t.Rows, usualRows, 0, mostTailRows)
}

func (t *tail) Lower(l *Lowering) { l.Streams[t.output] = t.top(l, &op.Top{Rows: t.rows, Last: true}) }

func (t *tail) Translate(q *sql.Script) {
	rows := q.Take(t.input)
	rows.Give(t.output, fmt.Sprintf("%s <= %d", rows.Place(nil, true), t.rows))
}
