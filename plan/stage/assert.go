package stage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/rowexpr"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var assertKind = &Kind{
	Role: "stage", Name: "assert", New: func() Spec { return &assert{} },
	Doc: "Hands its rows on unchanged, and fails the job unless every check holds for the whole link; no target is then changed. " +
		"The failure names the check and the first offending values. Its output need not be read.",
	Example: `stage "assert" "sound" {
  input    = source.orders
  unique   = ["id"]
  not_null = ["note"]
  min_rows = 1

  total "one_for_each_customer" {
    value   = "count()"
    against = source.customers
    equals  = "count()"
  }
}`,
}

type assert struct {
	OneInput
	Unique  lang.Names   `hcl:"unique" doc:"No two rows may be equal in all of these columns. Nulls are equal."`
	NotNull lang.Names   `hcl:"not_null" doc:"These columns may hold no null, and are not nullable afterwards."`
	Rows    lang.RowText `hcl:"rows" doc:"The exact number of rows: a number, or an expression over parameters."`
	MinRows lang.RowText `hcl:"min_rows" doc:"The fewest rows."`
	MaxRows lang.RowText `hcl:"max_rows" doc:"The most rows."`
	Totals  []totalSpec  `hcl:"total" doc:"A control total. Its two sides must be exactly equal, or both null."`
	Described

	stage           *Stage
	input           *link.Input
	unique, notNull link.Columns
	comparisons     []comparedTotal
}

type totalSpec struct {
	lang.Block
	Value   lang.RowText `hcl:"value,required" doc:"An expression over aggregate functions of the input. The sum of no rows is null, so write sum(x) ?? 0 where there may be none."`
	Against lang.LinkRef `hcl:"against" doc:"The link that equals is computed over, such as a trailer; by default, the input."`
	Equals  lang.RowText `hcl:"equals,required" doc:"An expression over aggregate functions and parameters."`
}

// comparedTotal is a check on one row of aggregates.
type comparedTotal struct {
	name         string
	must         relation
	own, against *summary // against may be nil
	expected     link.Column
	condition    *expr.Expr
	message      []op.Phrase
}

// relation is how a total must compare with what is expected.
type relation struct{ operator, words string }

var (
	exactly = relation{"==", "be"}
	atLeast = relation{">=", "be at least"}
	atMost  = relation{"<=", "be at most"}
)

func (a *assert) Derive(s *Stage) {
	a.stage, a.input, s.ForEffect = s, s.takeStated(&a.OneInput, &lang.SortKeys{}), true
	a.input.RefuseCopies("each row would be checked once for every partition")
	a.unique, a.notNull = s.keys(a.input, a.Unique.Items, a.Unique.Attr), s.keys(a.input, a.NotNull.Items, a.NotNull.Attr)
	a.countRows("rows", exactly, a.Rows)
	a.countRows("min_rows", atLeast, a.MinRows)
	a.countRows("max_rows", atMost, a.MaxRows)
	for _, total := range a.Totals {
		a.compare(total, exactly)
	}
	if len(a.unique)+len(a.notNull)+len(a.Totals) == 0 && !a.Rows.Set && !a.MinRows.Set && !a.MaxRows.Set && !a.input.Broken {
		s.diags().Error(diag.MissingAttribute, s.Head, "%s checks nothing", s.Address()).WithFix("Add unique, not_null, rows, min_rows, max_rows or a total block.")
	}
	columns := a.input.Columns
	for _, c := range a.notNull {
		c.Type = c.Type.Required()
		columns = columns.With(c)
	}
	s.give("", s.selected(a.input.With(columns), &a.Select))
}

func (a *assert) countRows(name string, must relation, limit lang.RowText) {
	if limit.OK() {
		a.compare(totalSpec{Block: lang.Block{Label: lang.Label{Name: name, At: limit.At}}, Value: implied("count()", limit.Attr), Equals: limit}, must)
	}
}

func (a *assert) compare(spec totalSpec, must relation) {
	s, c := a.stage, comparedTotal{name: spec.Name, must: must}
	side := func(role string, value lang.RowText) lang.Assignment {
		return lang.Assignment{Label: lang.Label{Name: role + " of " + spec.Name, At: value.At}, Value: value}
	}
	source := ""
	if actual, expected := side("the value", spec.Value), side("what is expected", spec.Equals); spec.Against.Set {
		source = fmt.Sprintf(", the %s of %s", spec.Equals.Text, s.take(&spec.Against).From.Address)
		c.own, c.against = s.summarize(a.Input, actual), s.summarize(spec.Against, expected)
		c.expected = c.against.row.Columns[0]
	} else {
		c.own = s.summarize(a.Input, actual, expected)
		c.expected = c.own.row.Columns[1]
	}
	actual := c.own.row.Columns[0]
	if !actual.Sound() || !c.expected.Sound() {
		return
	}
	compared, err := expr.Lookup(must.operator).Call(spec.Name, actual.Expr(), c.expected.Expr())
	if err != nil {
		s.diags().Error(diag.TypeMismatch, spec.Equals.At, "this is %s, but %s is %s", c.expected.Type.Required(), spec.Value.Text, actual.Type.Required()).
			WithFix("Convert one side, as with %s.", rowexpr.ConversionTo(actual.Type))
		return
	}
	c.condition = sure(expr.OrElse(compared, sure(expr.BothOf(sureCall("is_null", actual.Expr()), sureCall("is_null", c.expected.Expr())))))
	c.message = []op.Phrase{
		phrase(checkFailed(spec.Name)+spec.Value.Text+" is ", actual),
		phrase(", but must "+must.words+" ", c.expected),
		{Text: source},
	}
	a.comparisons = append(a.comparisons, c)
}

func checkFailed(name string) string { return fmt.Sprintf("the check %q failed: ", name) }

func phrase(text string, c link.Column) op.Phrase {
	return op.Phrase{Text: text, Column: vectorColumn(c)}
}

// valuesOf lists a row's values of some columns, after a lead.
func valuesOf(lead string, columns link.Columns) (phrases []op.Phrase) {
	for _, c := range columns {
		phrases, lead = append(phrases, phrase(lead+c.Name+" = ", c)), ", "
	}
	return phrases
}

func (a *assert) Lower(l *Lowering) {
	rows := l.arranged(a.input, "the checks hold for the whole link, wherever its rows are")
	for _, c := range a.notNull {
		rows = a.lowerNotNull(l, rows, c)
	}
	l.Streams[a.stage.Outputs[0]] = rows
	if len(a.unique) > 0 {
		l.Aside(func() { a.lowerUnique(l, rows) })
	}
	for _, c := range a.comparisons {
		row := c.own.lower(l)
		if c.against != nil {
			row = l.Broadcast(row, c.against.lower(l), vectorColumn(c.expected), c.expected.Name)
		}
		l.Expect(row, c.condition, c.message, c.name)
	}
}

// identifyingColumns is how many of a row's first columns a message shows.
const identifyingColumns = 3

func (a *assert) lowerNotNull(l *Lowering, rows physical.Stream, c link.Column) physical.Stream {
	others := slices.DeleteFunc(slices.Clone(a.input.Columns), func(other link.Column) bool { return other.ID == c.ID })
	message := append([]op.Phrase{{Text: checkFailed("not_null") + c.Name + " is null"}}, valuesOf(" in the row with ", others[:min(len(others), identifyingColumns)])...)
	return l.Expect(rows, sureCall("is_not_null", c.Expr()), message, "that "+c.Name+" is not null")
}

// lowerUnique sorts the repeated keys, so that the one reported is the same at any partition count.
func (a *assert) lowerUnique(l *Lowering, rows physical.Stream) {
	count := a.stage.newColumn("count()", schema.Of(schema.Int64))
	measure := op.Measure{Function: aggregate.Lookup("count"), Text: count.Name, Result: vectorColumn(count)}
	counts := l.Aggregate(rows, &op.Aggregate{Keys: a.unique.IDs(), Measures: []op.Measure{measure}}, a.unique, "the rows of each "+a.unique.String())
	once := sureCall("==", count.Expr(), wholeLiteral(1))
	filter := &op.Transform{Steps: []op.Step{{Action: op.Keep, Expr: sureCall("not", once)}}, Routes: []vector.ID{0}}
	repeated, _ := l.Transform(counts, filter, "filter", "the keys that repeat")
	sorted := l.Sort(repeated[0], link.Ascending(a.unique), a.unique, "the lowest is reported")
	l.Expect(sorted, once, append([]op.Phrase{phrase(checkFailed("unique"), count)}, valuesOf(" rows have ", a.unique)...), "that "+a.unique.String()+" is unique")
}

func (a *assert) Translate(q *sql.Script) {
	rows := q.Take(a.input)
	for _, c := range a.notNull {
		rows.FailIf(rows.Of(c).SQL+" IS NULL", checkFailed("not_null")+c.Name)
	}
	if len(a.unique) > 0 {
		rows.Where("").ExpectUnique(a.unique)
	}
	for _, c := range a.comparisons {
		row := c.own.aggregator.translated(q)
		if c.against != nil {
			row = c.against.joinTo(row)
		}
		actual, expected := row.Of(c.own.row.Columns[0]), row.Of(c.expected)
		holds := row.Call(c.must.operator, schema.Of(schema.Bool), actual, expected)
		row.FailIf(row.Mark(fmt.Sprintf("NOT coalesce(%s, %s IS NULL AND %s IS NULL)", holds, actual, expected)), strings.TrimSuffix(checkFailed(c.name), ": "))
	}
	rows.Give(a.stage.Outputs[0], "")
}
