package stage

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

// summary is one row of aggregates over a whole link, which a stage works out for its own use.
type summary struct {
	aggregator aggregator
	row        *link.Link
}

// summarize derives an aggregator with no keys inside the stage.
func (s *Stage) summarize(of lang.LinkRef, columns ...lang.Assignment) *summary {
	inner := *s
	inner.Inputs, inner.Outputs = nil, nil
	m := &summary{aggregator: aggregator{OneInput: OneInput{Input: of}, Columns: columns}}
	m.aggregator.Derive(&inner)
	m.row = inner.Outputs[0]
	return m
}

func (m *summary) lower(l *Lowering) (row physical.Stream) {
	l.Aside(func() { m.aggregator.Lower(l) })
	return l.Streams[m.row]
}

// implied returns a row expression that the planner writes in place of what the author wrote somewhere.
func implied(text string, by lang.Attr) lang.RowText { return lang.RowText{Attr: by, Text: text} }

// sure returns an expression that the planner builds from operands whose types it has checked.
func sure(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		panic(err)
	}
	return e
}

// sureCall is sure for a call of a function or an operator.
func sureCall(name string, args ...*expr.Expr) *expr.Expr {
	return sure(expr.Lookup(name).Call(name, args...))
}

// joinTo gives each of some rows the summary's columns.
func (m *summary) joinTo(rows *sql.Rows) *sql.Rows {
	row := m.aggregator.translated(rows.Script)
	rows = rows.Join("INNER", row)
	for _, c := range m.row.Columns {
		rows.Define(c.ID, row.Of(c).SQL)
	}
	return rows
}
