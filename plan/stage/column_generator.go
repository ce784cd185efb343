package stage

import (
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var columnGeneratorKind = &Kind{
	Role: "stage", Name: "column_generator", New: func() Spec { return &columnGenerator{} },
	Doc: "Adds columns of made-up values, which depend only on the seed and the row's place." + wholeOrderDoc,
	Example: `stage "column_generator" "assigned" {
  input = source.orders

  column "desk" {
    type   = string
    values = ["north", "south"]
  }
}`,
}

type columnGenerator struct {
	Counting
	Generating
	Described

	output *link.Link
}

func (g *columnGenerator) Derive(s *Stage) {
	rows := g.take(s)
	g.output = s.give("", s.selected(rows.With(g.derive(s, rows.Columns)), &g.Select))
}

func (g *columnGenerator) Lower(l *Lowering) {
	l.Streams[g.output] = g.lower(l, g.numbered(l), g.number)
}

func (g *columnGenerator) Translate(q *sql.Script) {
	rows := q.Take(g.input)
	g.translate(rows, rows.Number())
	rows.Give(g.output, "")
}
