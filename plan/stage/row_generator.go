package stage

import (
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var rowGeneratorKind = &Kind{
	Role: "source", Name: "row_generator", New: func() Spec { return &rowGenerator{} },
	Doc: "Makes rows of made-up values, which depend only on the seed and the row's number. All partitions share the work, and the rows are the same however many there are.",
	Example: `source "row_generator" "days" {
  rows = 365

  column "day" {
    type  = date
    start = "2026-01-01"
  }

  column "amount" {
    type   = decimal(8, 2)
    method = "random"
    limit  = 500
  }
}`,
}

type rowGenerator struct {
	Rows lang.Number `hcl:"rows" doc:"How many rows there are in all; 10 by default."`
	Generating
	AllowEmpty lang.Flag `hcl:"allow_empty" doc:"Lets rows = 0 replace a target's rows with nothing."`
	Described

	rows   int
	number link.Column
	output *link.Link
	file   *fileSource // if it is bound to one
}

const mostGeneratedRows = 1_000_000_000_000

func (g *rowGenerator) Derive(s *Stage) {
	if _, ok := s.bound(); ok {
		g.deriveBound(s)
		return
	}
	s.Source = &Source{AllowEmpty: g.AllowEmpty.Value}
	g.rows, g.number = s.whole(&g.Rows, usualRows, 0, mostGeneratedRows), s.newColumn("the row's number", schema.Of(schema.Int64))
	g.output = s.give("", s.selected(link.Shape{Columns: g.derive(s, nil), Sequenced: true, Broken: len(g.Columns) == 0}, &g.Select))
}

func (g *rowGenerator) deriveBound(s *Stage) {
	columns := lang.SchemaRef{Attr: lang.Attr{Set: true, At: s.Head}, Schema: &lang.Schema{Fields: g.derive(s, nil).Fields()}}
	g.file = &fileSource{Sourcing: Sourcing{Schema: columns, Intaking: Intaking{AllowEmpty: g.AllowEmpty}, Described: g.Described}}
	g.file.OnReject = lang.Choice{Attr: lang.Attr{Set: true}, Value: "fail"}
	g.file.Derive(s)
}

func (g *rowGenerator) Lower(l *Lowering) {
	if g.file != nil {
		g.file.Lower(l)
		return
	}
	l.Streams[g.output] = g.lower(l, l.Series(&op.Series{Rows: g.rows, Column: g.number.ID}, plural(g.rows, "row")), g.number)
}

func (g *rowGenerator) Translate(q *sql.Script) {
	if g.file != nil {
		g.file.Translate(q)
		return
	}
	rows, number := q.Counted(g.rows)
	g.translate(rows, number)
	rows.Give(g.output, "")
}
