package stage

import (
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var copyKind = &Kind{
	Role: "stage", Name: "copy", New: func() Spec { return &copier{} },
	Doc: "Hands every row to each of its outputs, with the columns that each chooses. It costs nothing at run time. " +
		"Any link can feed several stages, so a copy is needed only to choose or rename columns, or to state a partitioning once.",
	Example: `stage "copy" "shared" {
  input = source.orders

  output "amounts" {
    rename = { order_id = "id" }
    select = ["order_id", "amount"]
  }
}`,
}

type copier struct {
	OneInput
	Sortable
	Reshaping
	Outputs []copySpec `hcl:"output" doc:"A further output, read as stage.NAME.OUTPUT. It starts from the input's columns."`
	Described

	stage *Stage
	input *link.Input
}

type copySpec struct {
	lang.Block
	Reshaping
	Select lang.Names `hcl:"select" doc:"Narrows and orders this output's columns."`
}

func (c *copier) Derive(s *Stage) {
	c.stage, c.input = s, s.takeStated(&c.OneInput, &c.Sort)
	s.give("", s.selected(c.apply(s, c.input.Shape), &c.Select))
	for i := range c.Outputs {
		output := &c.Outputs[i]
		s.refuseRejectsName(output.Label)
		s.give(output.Name, s.selected(output.apply(s, c.input.Shape), &output.Select))
	}
}

func (c *copier) Lower(l *Lowering) {
	rows := l.arranged(c.input, rowWise)
	for _, output := range c.stage.Outputs {
		if c.stage.isRead(output) || len(c.stage.Outputs) == 1 {
			l.Streams[output] = rows
		}
	}
}

func (c *copier) Translate(q *sql.Script) {
	rows := q.Take(c.input)
	for _, output := range c.stage.Outputs {
		rows.Give(output, "")
	}
}
