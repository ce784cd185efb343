package stage

import (
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/schema"
)

// wholeOrderDoc is what the stages that embed Counting say of the order.
const wholeOrderDoc = " The order is that of the whole link, at any partition count: its sort, then source order or, after a join or an aggregator, the columns' values."

// Counting is embedded by the spec of a stage whose result depends on each row's place in the whole link.
type Counting struct {
	OneInput
	Sortable

	input  *link.Input
	number link.Column
}

// take adds the input, and returns the shape of its rows once they are in order.
func (c *Counting) take(s *Stage) link.Shape {
	c.input, c.number = s.takeStated(&c.OneInput, &c.Sort), s.newColumn("the row's number", schema.Of(schema.Int64))
	c.input.RefuseCopies("each row would be counted once for every partition")
	rows := c.input.Shape
	rows.Sequenced = true
	return rows
}

const countedAsWhole = "the rows are counted across all partitions"

// numbered returns the input's rows with their numbers.
func (c *Counting) numbered(l *Lowering) physical.Stream {
	return l.Number(l.arranged(c.input, countedAsWhole), c.input.Shape, c.number.ID)
}

// top returns the rows at one end of the input. It needs no sort of the others, stated or not.
func (c *Counting) top(l *Lowering, top *op.Top) physical.Stream {
	detail := "the first " + plural(top.Rows, "row")
	if top.Last {
		detail = "the last " + plural(top.Rows, "row")
	}
	unsorted := l.withoutSort(c.input, "only "+detail+" must be put in order")
	if c.input.Sort != nil {
		detail += " by " + c.input.Sort.String()
	}
	return l.Top(l.arranged(unsorted, countedAsWhole), c.input.Shape, top, detail)
}

// The defaults and limits of a count of rows.
const (
	usualRows = 10
	mostRows  = 1_000_000_000
)
