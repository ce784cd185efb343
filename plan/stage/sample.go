package stage

import (
	"fmt"
	"math"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var sampleKind = &Kind{
	Role: "stage", Name: "sample", New: func() Spec { return &sample{} },
	Doc: "Keeps a share of the rows at random, or one in so many. The draw depends only on the seed and the row's place, so every run takes the same rows. " +
		"No row goes to two outputs." + wholeOrderDoc,
	Example: `stage "sample" "split" {
  input = source.orders
  seed  = 7

  output "train" { percent = 80 }
  output "test" { percent = 20 }
}`,
}

type sample struct {
	Counting
	Percent lang.Number `hcl:"percent" doc:"Each row's chance of leaving by the main output."`
	Outputs []shareSpec `hcl:"output" doc:"A further output, read as stage.NAME.OUTPUT."`
	Every   lang.Number `hcl:"every" doc:"Keeps the last of each so many rows, in place of a percentage."`
	Seeded
	Described

	dispatch
	draw  link.Column
	seed  uint64
	every int
}

type shareSpec struct {
	lang.Block
	Percent lang.Number `hcl:"percent,required" doc:"Each row's chance of leaving by this output."`
}

// Seeded is embedded by the spec of a stage that draws at random.
type Seeded struct {
	Seed lang.Number `hcl:"seed" doc:"Another seed gives other draws; 0 by default."`
}

func (d *Seeded) read(s *Stage) uint64 { return uint64(s.whole(&d.Seed, 0, 0, math.MaxInt)) }

func (m *sample) Derive(s *Stage) {
	m.stage, m.seed = s, m.read(s)
	rows := s.selected(m.take(s), &m.Select)
	if byChance := m.Percent.Set || len(m.Outputs) > 0; byChance == m.Every.Set {
		s.diags().Error(diag.MissingAttribute, s.Head, "a sample is taken either by percent or with every").WithFix("Write one of the two.")
		s.give("", rows)
		return
	}
	if m.every = s.whole(&m.Every, 1, 1, mostRows); m.Every.Set {
		m.route(lang.Label{}, rows, remainderIs(m.number.Expr(), m.every, 0))
		return
	}
	m.draw = s.newColumn("the draw", schema.Of(schema.Int64))
	low := 0
	for _, share := range m.shares() {
		high := low + int(s.share(&share.Percent))
		if low <= op.WholeShare && high > op.WholeShare {
			s.diags().Error(diag.InvalidValue, share.Percent.At, "the outputs' shares come to more than 100%%").WithFix("Lower one; no row goes to two outputs.")
		}
		s.refuseRejectsName(share.Label)
		m.route(share.Label, rows, sure(expr.BothOf(sureCall(">=", m.draw.Expr(), wholeLiteral(low)), sureCall("<", m.draw.Expr(), wholeLiteral(high)))))
		low = high
	}
}

// shares returns the outputs that are drawn, the main one first.
func (m *sample) shares() []shareSpec {
	if m.Percent.Set {
		return append([]shareSpec{{Percent: m.Percent}}, m.Outputs...)
	}
	return m.Outputs
}

func (m *sample) Lower(l *Lowering) {
	rows := m.numbered(l)
	if m.Every.Set {
		m.lower(l, rows, "keep", fmt.Sprintf("one row in %d", m.every))
		return
	}
	draw := op.Generated{Column: vectorColumn(m.draw), Choosing: op.Draw, Step: schema.Int128From(1), Count: op.WholeShare, Seed: m.seed}
	rows = l.Generate(rows, &op.Generate{Number: m.number.ID, Columns: []op.Generated{draw}}, fmt.Sprintf("a draw from the seed %d", m.seed))
	m.lower(l, rows, "keep", "each output's share")
}

func (m *sample) Translate(q *sql.Script) {
	rows := q.Take(m.input)
	if m.Every.Set {
		rows.Give(m.stage.Outputs[0], fmt.Sprintf("%s %% %d = 0", rows.Number(), m.every))
		return
	}
	draw, low := rows.Mark(q.Draw(rows.Scope, m.seed, rows.Number(), op.WholeShare)), int64(0)
	for i, share := range m.shares() {
		high := low + m.stage.share(&share.Percent)
		rows.Give(m.stage.Outputs[i], fmt.Sprintf("%s BETWEEN %d AND %d", draw, low, high-1))
		low = high
	}
}
