package stage

import (
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var changeApplyKind = &Kind{
	Role: "stage", Name: "change_apply", New: func() Spec { return &changeApply{} },
	Doc: "Applies a change capture's rows to `before`, and gives the result with its columns, sorted on the keys. A key that repeats in an input fails the job. " +
		"A change that does not fit is rejected, and leaves the row as it was: `key_exists` for an insert, `missing_key` for any other, " +
		"`stale_delete` for a delete whose values differ, and `unknown_change_code`.",
	Example: `stage "transformer" "inserts" {
  input = source.orders
  columns {
    region      = "'new'"
    change_code = "1"
  }
}

stage "change_apply" "updated" {
  before    = source.customers
  changes   = stage.inserts
  partition = hash("customer")
  sort      = ["customer"]
  keys      = ["customer"]
}`,
}

type changeApply struct {
	Before  lang.LinkRef `hcl:"before,required" doc:"The link with the old rows."`
	Changes lang.LinkRef `hcl:"changes,required" doc:"The link with the changes: every column of before, and the code."`
	BothSorted
	CheckDeletes lang.Flag `hcl:"check_deletes" doc:"Whether a delete must have the values of the row that it deletes; true by default."`
	ChangeCodes
	Rejecting
	Described

	pairs
	kept, misfit vector.ID
	refusals     []op.Step
	output       *link.Link
}

func (c *changeApply) Derive(s *Stage) {
	if !c.takeSides(s, &c.Before, &c.Changes, &c.BothSorted, true) || !c.checkChanges(s) || !c.pairUp(c.left.Columns, c.right.Columns, c.Keys.Items) {
		s.give("", link.Shape{Broken: true})
		s.giveRejects(link.Shape{Broken: true}, &c.Rejecting, true)
		return
	}
	codes, given := c.codes(s), c.onRight(c.codeName().Name).Expr()
	var is [len(codes)]*expr.Expr
	known := expr.BoolOf(false)
	for kind := range codes {
		is[kind] = c.define("change", lang.Label{Name: changeNames[kind]}, isTrue(sureCall("==", given, codes[kind])), 0).Expr()
		known = sure(expr.EitherOf(known, is[kind]))
	}
	misfit := expr.BoolOf(false)
	refuse := func(reason, detail string, when ...*expr.Expr) {
		condition := c.define("check", lang.Label{Name: reason}, allOf(when...), 0).Expr()
		condition.Text = detail
		c.refusals, misfit = append(c.refusals, op.Step{Action: op.Refuse, Expr: condition, Label: reason}), sure(expr.EitherOf(misfit, condition))
	}
	refuse("unknown_change_code", "the change has none of the four codes", c.hasRight, sureCall("not", known))
	refuse("key_exists", "an insert has the key of an existing row", is[op.Inserted], c.hasLeft)
	refuse("missing_key", "no row has the key of this change", sureCall("not", is[op.Inserted]), sureCall("not", c.hasLeft))
	if c.CheckDeletes.Value || !c.CheckDeletes.Set {
		refuse("stale_delete", "a delete has other values than the row", is[op.Deleted], c.differ(c.valueNames(s, &lang.Names{}, &lang.Names{})))
	}
	misfits := c.define("check", lang.Label{Name: "misfit"}, misfit, 0)
	c.misfit = misfits.ID
	c.kept = c.define("output", lang.Label{Name: "kept"}, choose(misfits.Expr(), c.hasLeft, sureCall("not", is[op.Deleted])), 0).ID
	c.giveRows(s, allOf(sureCall("not", misfits.Expr()), sure(expr.EitherOf(is[op.Inserted], is[op.Edited]))))
}

func (c *changeApply) checkChanges(s *Stage) bool {
	at, sound := c.right.At(), true
	for _, column := range c.left.Columns {
		sound = c.right.Column(lang.Label{Name: column.Name, At: at}, s.diags()).Sound() && sound
	}
	given := c.right.Column(lang.Label{Name: c.codeName().Name, At: at}, s.diags())
	if given.Sound() && (!given.Type.IsInteger() || c.left.Columns.Has(given.Name)) {
		s.diags().Error(diag.TypeMismatch, at, "%s must be an integer that only the changes have", given.Name).WithFix("Convert it with int8(x), or name the right column with code_column.")
		return false
	}
	return sound && given.Sound()
}

// giveRows declares the outputs. Where replaced is true, a row has the change's values.
func (c *changeApply) giveRows(s *Stage, replaced *expr.Expr) {
	replaced = c.define("output", lang.Label{Name: "replaced"}, replaced, 0).Expr()
	var rows, changes link.Columns
	for _, column := range c.left.Columns {
		result := c.column(column.Name)
		if !c.isKey(column.Name) {
			result.ID = c.define("column", lang.Label{Name: column.Name}, choose(replaced, c.onRight(column.Name).Expr(), c.onLeft(column.Name).Expr()), 0).ID
		}
		rows = append(rows, result)
	}
	for _, column := range c.right.Columns {
		changes = append(changes, link.Column{Name: column.Name, ID: c.onRight(column.Name).ID, Type: c.column(column.Name).Type})
	}
	c.output = s.give("", s.selected(c.shape.With(rows), &c.Select))
	s.giveRejects(c.shape.With(changes), &c.Rejecting, true)
}

func (c *changeApply) Lower(l *Lowering) {
	left, right := c.inputs(l)
	routes, _ := l.Transform(c.paired(l, left, right, true), &op.Transform{Steps: c.steps, Routes: []vector.ID{c.kept, c.misfit}}, "apply", "each change")
	rejects := c.sides.stage.Rejects
	_, l.Streams[rejects.Link] = l.Transform(routes[1], &op.Transform{Steps: c.refusals, Rejects: rejects.policy}, "reject", "the changes that do not fit")
	l.Streams[c.output] = routes[0]
}

func (c *changeApply) Translate(q *sql.Script) {
	rows := c.pairSQL(q, c.keys, true)
	given := rows.right.Named(c.codeName().Name).SQL
	is := func(codes ...string) string {
		return "coalesce(" + given + " IN (" + strings.Join(codes, ", ") + "), FALSE)"
	}
	copied, inserted, deleted, edited := c.written()
	stale := "FALSE"
	if c.CheckDeletes.Value || !c.CheckDeletes.Set {
		stale = sql.All(is(deleted), rows.differ(without(c.left.Columns, c.keys).Names()...))
	}
	fate := rows.Mark(sql.Where(rows.hasRight, sql.Rejects(
		"NOT "+is(copied, inserted, deleted, edited), "unknown_change_code",
		sql.All(is(inserted), rows.hasLeft), "key_exists",
		sql.All("NOT "+is(inserted), "NOT "+rows.hasLeft), "missing_key",
		stale, "stale_delete")))
	for _, column := range without(c.left.Columns, c.keys) {
		rows.values[column.Name] = rows.either(sql.All(sql.InPlay(fate), is(inserted, edited)), c.column(column.Name))
	}
	rows.GiveValues(c.output, sql.Choose(sql.InPlay(fate), "NOT "+is(deleted), rows.hasLeft), rows.values)

	rejects := c.sides.stage.Rejects
	for _, column := range c.right.Columns {
		rows.Define(c.onRight(column.Name).ID, q.Cast(rows.right.Of(column).SQL, c.column(column.Name).Type))
	}
	rows.Reject(rejects.translated(), fate)
}
