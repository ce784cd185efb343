package stage

import (
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
)

// dispatch is a program whose rows leave by some of a stage's outputs.
type dispatch struct {
	program
	routes  []vector.ID
	outputs []*link.Link
}

// route declares an output for the rows that meet a condition or, with none, for all. It returns the condition's column.
func (d *dispatch) route(name lang.Label, rows link.Shape, condition *expr.Expr) link.Column {
	admits := d.define("output", name, condition, 0)
	if output := d.stage.give(name.Name, rows); d.stage.isRead(output) {
		d.routes, d.outputs = append(d.routes, admits.ID), append(d.outputs, output)
	}
	return admits
}

// arranged returns the input's rows, partitioned as stated if the program could tell.
func (d *dispatch) arranged(l *Lowering, in *link.Input) physical.Stream {
	if d.readsPartition() {
		return l.arranged(in, "")
	}
	return l.arranged(in, rowWise)
}

func (d *dispatch) lower(l *Lowering, rows physical.Stream, action, detail string) {
	operator, rejects := &op.Transform{Steps: d.steps, Routes: d.routes}, d.stage.Rejects
	if operator.Rejects.Fail = true; rejects != nil {
		operator.Rejects = rejects.policy
	}
	routes, refused := l.Transform(rows, operator, action, detail)
	for i, output := range d.outputs {
		l.Streams[output] = routes[i]
	}
	if rejects != nil {
		l.Streams[rejects.Link] = refused
	}
}
