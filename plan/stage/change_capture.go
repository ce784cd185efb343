package stage

import (
	"cmp"
	"math"
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var changeCaptureKind = &Kind{
	Role: "stage", Name: "change_capture", New: func() Spec { return &changeCapture{} },
	Doc: "Gives the changes that turn one link into another: the columns of `after`, and a `change_code` of 1 (insert), 2 (delete) or 3 (edit). " +
		"A deleted row has its values from `before`. The output is sorted on the keys.",
	Example: `stage "change_capture" "delta" {
  before    = source.customers
  after     = source.orders
  partition = hash("customer")
  sort      = ["customer"]
  keys      = ["customer"]
}`,
}

// ChangeCodes is embedded by the specs that write or read a change code.
type ChangeCodes struct {
	CodeColumn lang.Text  `hcl:"code_column" doc:"The name of the int8 column with the code; change_code by default."`
	CopyCode   lang.Count `hcl:"copy_code" doc:"0 by default."`
	InsertCode lang.Count `hcl:"insert_code" doc:"1 by default."`
	DeleteCode lang.Count `hcl:"delete_code" doc:"2 by default."`
	EditCode   lang.Count `hcl:"edit_code" doc:"3 by default."`
}

var changeNames = [...]string{op.Unchanged: "copy", op.Inserted: "insert", op.Deleted: "delete", op.Edited: "edit"}

const changeCodeColumn = "change_code"

func (c *ChangeCodes) codeName() lang.Label {
	return lang.Label{Name: cmp.Or(c.CodeColumn.Value, changeCodeColumn), At: c.CodeColumn.At}
}

// codes returns the code of each kind of change.
func (c *ChangeCodes) codes(s *Stage) (codes [len(changeNames)]*expr.Expr) {
	stated := [...]*lang.Count{op.Unchanged: &c.CopyCode, op.Inserted: &c.InsertCode, op.Deleted: &c.DeleteCode, op.Edited: &c.EditCode}
	values := []int{op.Unchanged, op.Inserted, op.Deleted, op.Edited}
	for kind, count := range stated {
		if count.OK() {
			values[kind] = count.Value
		}
	}
	for kind, count := range stated {
		codes[kind] = code(values[kind])
		if count.OK() && (count.Value > math.MaxInt8 || slices.Contains(slices.Delete(slices.Clone(values), kind, kind+1), count.Value)) {
			s.diags().Error(diag.InvalidValue, count.At, "%d cannot be the %s code", count.Value, changeNames[kind]).WithFix("Give each kind of change its own code, from 0 to 127.")
		}
	}
	return codes
}

// Comparing is embedded by the specs that find the changes between two links.
type Comparing struct {
	Before lang.LinkRef `hcl:"before,required" doc:"The link with the old rows."`
	After  lang.LinkRef `hcl:"after,required" doc:"The link with the new rows."`
	BothSorted
	Values      lang.Names  `hcl:"values" doc:"The columns whose difference makes an edit; by default, all others that both inputs have. Nulls are equal."`
	Ignore      lang.Names  `hcl:"ignore" doc:"Columns to leave out of those."`
	Keep        lang.Names  `hcl:"keep" doc:"The kinds of row to give, among \"insert\", \"delete\", \"edit\" and \"copy\", which is an unchanged one."`
	OnDuplicate lang.Choice `hcl:"on_duplicate" choices:"fail pair" doc:"A key that repeats in an input fails the job, unless its rows are to be paired off in order."`
	ChangeCodes
	Described

	pairs
	output *link.Link
}

// derive finds each pair's code. columns returns the output's other columns, and kept is the default of keep.
func (c *Comparing) derive(s *Stage, columns func() link.Columns, kept ...string) {
	if !c.takeSides(s, &c.Before, &c.After, &c.BothSorted, true) || !c.pairUp(c.left.Columns, c.right.Columns, c.Keys.Items) {
		s.give("", link.Shape{Broken: true})
		return
	}
	codes := c.codes(s)
	change := c.define("column", c.codeName(), choose(
		sureCall("not", c.hasLeft), codes[op.Inserted],
		sureCall("not", c.hasRight), codes[op.Deleted],
		c.differ(c.valueNames(s, &c.Values, &c.Ignore)), codes[op.Edited], codes[op.Unchanged]), 0)
	if c.Keep.Set {
		kept = c.keptNames(s)
	}
	wanted := expr.BoolOf(true)
	for kind, name := range changeNames {
		if !slices.Contains(kept, name) {
			wanted = allOf(wanted, sureCall("!=", change.Expr(), codes[kind]))
		}
	}
	c.steps = append(c.steps, op.Step{Action: op.Keep, Expr: wanted})
	rows := columns()
	c.output = s.give("", s.selected(c.shape.With(s.withCode(rows, change)), &c.Select))
}

func (s *Stage) withCode(columns link.Columns, code link.Column) link.Columns {
	if columns.Has(code.Name) {
		s.diags().Error(diag.DuplicateName, s.Head, "the rows have a column called %s already", code.Name).WithFix("Give the code another name with code_column.")
	}
	return columns.With(code)
}

func (c *Comparing) keptNames(s *Stage) (kept []string) {
	for _, name := range c.Keep.Items {
		if kept = append(kept, name.Name); !c.Keep.Bad && !slices.Contains(changeNames[:], name.Name) {
			s.diags().Error(diag.InvalidValue, name.At, "%q is not a kind of change", name.Name).Suggest(name.Name, changeNames[:])
		}
	}
	return kept
}

// valueNames returns the columns, other than keys, that the sides are compared on.
func (p *pairs) valueNames(s *Stage, values, ignore *lang.Names) (names []string) {
	if values.Bad || ignore.Bad {
		return nil
	}
	p.shape.Resolve(ignore.Items, s.diags())
	p.left.Resolve(values.Items, s.diags())
	p.right.Resolve(values.Items, s.diags())
	for _, c := range p.left.Columns {
		if p.right.Columns.Has(c.Name) && p.columns.Has(c.Name) && !p.isKey(c.Name) && (!values.Set || values.Has(c.Name)) && !ignore.Has(c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// Lower implements Spec.
func (c *Comparing) Lower(l *Lowering) {
	left, right := c.inputs(l)
	routes, _ := l.Transform(c.paired(l, left, right, c.OnDuplicate.Value != "pair"), &op.Transform{Steps: c.steps, Routes: []vector.ID{0}}, "compare", "each pair, and code the change")
	l.Streams[c.output] = routes[0]
}

type changeCapture struct{ Comparing }

func (c *changeCapture) Derive(s *Stage) {
	c.derive(s, func() (columns link.Columns) {
		for _, column := range c.right.Columns {
			columns = append(columns, c.onEither(column.Name))
		}
		return columns
	}, "insert", "delete", "edit")
}

func (c *changeCapture) Translate(q *sql.Script) {
	c.translate(q, func(rows *sideBySideSQL) {
		for _, column := range without(c.right.Columns, c.keys) {
			rows.values[column.Name] = rows.either(rows.hasRight, c.column(column.Name))
		}
	}, "insert", "delete", "edit")
}
