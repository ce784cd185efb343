package stage

import (
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var compareKind = &Kind{
	Role: "stage", Name: "compare", New: func() Spec { return &compare{} },
	Doc: "Compares two links row by row, by position in each one's whole order. It gives the `position`, each column as `first_NAME` and `second_NAME`, and a `result`: " +
		"0 if the rows are equal, -1 if the first is less, 1 if it is greater, -2 if the first has run out, and 2 if the second has. Null is less than any value.",
	Example: `stage "compare" "same_customers" {
  first  = source.orders
  second = source.customers
  sort   = ["customer"]
}`,
}

type compare struct {
	First        lang.LinkRef  `hcl:"first,required" doc:"One link."`
	Second       lang.LinkRef  `hcl:"second,required" doc:"The other."`
	Sort         lang.SortKeys `hcl:"sort" doc:"Orders both inputs. It is required for one that has no order."`
	Values       lang.Names    `hcl:"values" doc:"The columns to compare, in the first input's order; by default, all that both have."`
	Ignore       lang.Names    `hcl:"ignore" doc:"Columns to leave out of those."`
	OnDifference lang.Choice   `hcl:"on_difference" choices:"continue fail" doc:"Whether the first result that is not 0 fails the job; by default it does not."`
	Described

	pairs
	positions [2]link.Column
	result    link.Column
	output    *link.Link
}

// positionName cannot be written, so no column has it.
const positionName = "#"

func (c *compare) Derive(s *Stage) {
	c.sides.stage, c.left, c.right = s, s.take(&c.First), s.take(&c.Second)
	var columns [2]link.Columns
	for i, in := range s.Inputs {
		in.State(&lang.Partitioner{}, &c.Sort, link.AsWritten)
		if in.RefuseCopies("its rows would have no one position"); !in.Sequenced && !in.Broken {
			s.diags().Error(diag.UnsortedInput, in.At(), "the rows of %s have no order, so they have no positions", in.From.Address).WithFix("Write sort = [...] in %s.", s.Address())
		}
		c.positions[i] = s.newColumn(positionName, schema.Of(schema.Int64))
		columns[i] = in.Columns.With(c.positions[i])
	}
	if c.left.Broken || c.right.Broken || !c.pairUp(columns[0], columns[1], []lang.Label{{Name: positionName}}) {
		s.give("", link.Shape{Broken: true})
		return
	}
	order := code(0)
	for _, name := range slices.Backward(c.valueNames(s, &c.Values, &c.Ignore)) {
		first, second := c.onLeft(name).Expr(), c.onRight(name).Expr()
		less := sure(expr.OrElse(sureCall("<", first, second), sureCall("is_null", first)))
		order = choose(c.differ([]string{name}), choose(less, code(-1), code(1)), order)
	}
	c.result = c.define("column", lang.Label{Name: "result"}, choose(sureCall("not", c.hasLeft), code(-2), sureCall("not", c.hasRight), code(2), order), 0)
	position := c.keys[0]
	position.Name, c.shape.Sort[0].Name, c.shape.Partitioning = "position", "position", link.Partitioning{}
	s.ForEffect = c.OnDifference.Value == "fail"
	c.output = s.give("", s.selected(c.shape.With(c.sideBySide(link.Columns{position, c.result}, "first_", "second_")), &c.Select))
}

func (c *compare) Lower(l *Lowering) {
	var inputs [2]physical.Stream
	for i, in := range c.sides.stage.Inputs {
		inputs[i] = l.Number(c.rows(l, i, in, nil), in.Shape, c.positions[i].ID)
	}
	rows := l.Define(c.paired(l, inputs[0], inputs[1], false), c.steps, "the result of each pair")
	if c.OnDifference.Value == "fail" {
		message := []op.Phrase{phrase("the inputs differ at position ", c.keys[0])}
		rows = l.Expect(rows, sureCall("==", c.result.Expr(), code(0)), message, "that each pair is equal")
	}
	l.Streams[c.output] = rows
}

func (c *compare) Translate(q *sql.Script) {
	rows := c.pairSQL(q, nil, false)
	results := []string{"NOT " + rows.hasLeft, "-2", "NOT " + rows.hasRight, "2"}
	for _, name := range c.valueNames(c.sides.stage, &c.Values, &c.Ignore) {
		first, second := rows.left.Named(name), rows.right.Named(name)
		results = append(results, rows.differ(name), sql.Choose(sql.Any(first.SQL+" IS NULL", q.Compare(first, "<", second)), "-1", "1"))
	}
	result := rows.Mark(sql.Choose(append(results, "0")...))
	if c.OnDifference.Value == "fail" {
		rows.FailIf(result+" <> 0", "the inputs differ")
	}
	rows.showBoth(nil, "first_", "second_")
	rows.values["position"], rows.values["result"] = rows.Number(), result
	rows.GiveValues(c.output, "", rows.values)
}
