package stage

import (
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
)

var differenceKind = &Kind{
	Role: "stage", Name: "difference", New: func() Spec { return &difference{} },
	Doc: "Is a change capture that shows both sides: the keys, each other column as `before_NAME` and `after_NAME`, and the code. " +
		"A side with no row is null. It gives copies too, unless `keep` says otherwise.",
	Example: `stage "difference" "side_by_side" {
  before    = source.orders
  after     = source.orders
  partition = hash("id")
  sort      = ["id"]
  keys      = ["id"]
  values    = ["amount"]
}`,
}

type difference struct{ Comparing }

func (d *difference) Derive(s *Stage) {
	d.derive(s, func() link.Columns { return d.sideBySide(d.keys, "before_", "after_") }, changeNames[:]...)
}

// sideBySide returns columns, and then each side's other columns under a prefix.
func (p *pairs) sideBySide(columns link.Columns, leftPrefix, rightPrefix string) link.Columns {
	add := func(prefix string, c link.Column) {
		if c.Name = prefix + c.Name; columns.Has(c.Name) {
			p.sides.stage.diags().Error(diag.DuplicateName, p.sides.stage.Head, "the output would have two columns called %s", c.Name).WithFix("Rename the key upstream.")
		}
		columns = columns.With(c)
	}
	for _, c := range p.columns {
		if p.left.Columns.Has(c.Name) && !p.isKey(c.Name) {
			add(leftPrefix, p.onLeft(c.Name))
		}
		if p.right.Columns.Has(c.Name) && !p.isKey(c.Name) {
			add(rightPrefix, p.onRight(c.Name))
		}
	}
	return columns
}

func (d *difference) Translate(q *sql.Script) {
	d.translate(q, func(rows *sideBySideSQL) { rows.showBoth(d.keys, "before_", "after_") }, "copy", "insert", "delete", "edit")
}
