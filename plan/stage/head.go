package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
)

var headKind = &Kind{
	Role: "stage", Name: "head", New: func() Spec { return &head{} },
	Doc: "Keeps the first rows. The rest of the input is still read and checked." + wholeOrderDoc,
	Example: `stage "head" "largest" {
  input = source.orders
  sort  = [desc("amount")]
  rows  = 3
}`,
}

type head struct {
	Counting
	Rows  lang.Number `hcl:"rows" doc:"How many rows to keep; 10 by default."`
	Skip  lang.Number `hcl:"skip" doc:"How many rows to pass over first."`
	Every lang.Number `hcl:"every" doc:"Keeps the first of each so many rows after those skipped."`
	Described

	dispatch
	rows, skip, every int
}

func (h *head) Derive(s *Stage) {
	h.stage = s
	rows := h.take(s)
	h.rows, h.skip, h.every = s.whole(&h.Rows, usualRows, 0, mostRows), s.whole(&h.Skip, 0, 0, mostRows), s.whole(&h.Every, 1, 1, mostRows)
	n := h.number.Expr()
	kept := sure(expr.BothOf(sureCall(">", n, wholeLiteral(h.skip)), sureCall("<=", n, wholeLiteral(h.reach()))))
	if h.every > 1 {
		kept = sure(expr.BothOf(kept, remainderIs(n, h.every, (h.skip+1)%h.every)))
	}
	h.route(lang.Label{}, s.selected(rows, &h.Select), kept)
}

// reach returns the number of the last row that is kept.
func (h *head) reach() int { return max(h.skip+(h.rows-1)*h.every+1, 0) }

func remainderIs(n *expr.Expr, divisor, remainder int) *expr.Expr {
	return sureCall("==", sureCall("%", n, wholeLiteral(divisor)), wholeLiteral(remainder))
}

// mostRanked is the most rows that are picked out by each worker; for more, one shared sort costs less.
const mostRanked = 1 << 20

func (h *head) Lower(l *Lowering) {
	var rows physical.Stream
	if l.Streams[h.input.From].ComesInOrder(h.input.Shape) || h.reach() > mostRanked || !l.Optimize {
		rows = h.numbered(l)
	} else {
		rows = l.Number(h.top(l, &op.Top{Rows: h.reach()}), h.input.Shape, h.number.ID)
	}
	detail := fmt.Sprintf("%s from row %d", plural(h.rows, "row"), h.skip+1)
	if h.every > 1 {
		detail += fmt.Sprintf(", one in %d", h.every)
	}
	h.lower(l, rows, "keep", detail)
}

func (h *head) Translate(q *sql.Script) {
	rows := q.Take(h.input)
	after := fmt.Sprintf("(%s - %d - 1)", rows.Number(), h.skip)
	rows.Give(h.stage.Outputs[0], fmt.Sprintf("%s >= 0 AND %[1]s %% %d = 0 AND %[1]s < %[3]d", after, h.every, h.rows*h.every))
}
