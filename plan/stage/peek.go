package stage

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var peekKind = &Kind{
	Role: "stage", Name: "peek", New: func() Spec { return &peek{} },
	Doc: "Hands its rows on unchanged, and shows the first few in the report of a run that succeeds. Its output need not be read." + wholeOrderDoc,
	Example: `stage "peek" "look" {
  input   = source.orders
  rows    = 5
  columns = ["id", "amount"]
}`,
}

type peek struct {
	Counting
	Rows    lang.Number `hcl:"rows" doc:"How many rows to show, up to 1,000; 10 by default."`
	Columns lang.Names  `hcl:"columns" doc:"The columns to show; all by default."`
	Described

	stage *Stage
	rows  int
}

// Peek is where apply finds the rows that a stage shows.
type Peek struct {
	Columns link.Columns
	Node    *flow.Node
}

const mostShownRows = 1000

func (p *peek) Derive(s *Stage) {
	p.take(s)
	p.stage, p.rows = s, s.whole(&p.Rows, usualRows, 0, mostShownRows)
	s.Peek, s.ForEffect = &Peek{Columns: s.selected(p.input.Shape, &p.Columns).Columns}, true
	s.give("", s.selected(p.input.Shape, &p.Select))
}

func (p *peek) Lower(l *Lowering) {
	rows, shown := l.arranged(p.input, countedAsWhole), p.stage.Peek
	l.Streams[p.stage.Outputs[0]] = rows
	l.Aside(func() {
		shown.Node = l.Show(l.Top(rows, p.input.Shape, &op.Top{Rows: p.rows}, "the first "+plural(p.rows, "row")), shown.Columns)
	})
}

func (p *peek) Translate(q *sql.Script) {
	q.Take(p.input).Give(p.stage.Outputs[0], "")
	q.Unverified("the rows that it shows in a run's report are not compared")
}
