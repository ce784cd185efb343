package stage

import (
	"cmp"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var mergeKind = &Kind{
	Role: "stage", Name: "merge", New: func() Spec { return &merge{} },
	Doc: "Adds the columns of updates, which are held in tables that spill if they must, to a master, and keeps the master's order. A key that repeats in the master fails the job. " +
		"One that repeats in an update gives a row for each if that is the only update, and otherwise fails the job. " +
		"An update's rows that reach no output are rejected as `missing_master`, by `stage.NAME.UPDATE_rejects`.",
	Example: `stage "merge" "with_orders" {
  master    = source.customers
  partition = hash("customer")
  sort      = ["customer"]
  keys      = ["customer"]

  update "orders" {
    input   = source.orders
    on_miss = "drop"
  }
}`,
}

type merge struct {
	Master    lang.LinkRef     `hcl:"master,required" doc:"The link with one row for each key."`
	Partition lang.Partitioner `hcl:"partition" doc:"How all inputs are partitioned."`
	Sort      lang.SortKeys    `hcl:"sort" doc:"Orders each partition of all inputs. It leads with the keys."`
	Keys      lang.Names       `hcl:"keys,required" doc:"The columns that all inputs are matched on."`
	NullKeys  lang.Choice      `hcl:"null_keys" choices:"miss match" doc:"Whether a null key matches nothing (the default) or other nulls."`
	Updates   []update         `hcl:"update,required" doc:"A link whose columns are added."`
	Unmatched lang.Choice      `hcl:"unmatched_master" choices:"keep drop reject fail" doc:"What becomes of a master row that some update lacks; by default it is kept, with nulls."`
	Rejecting
	Described

	stage      *Stage
	master     *link.Input
	keys       link.Columns
	references []reference
}

type update struct {
	lang.Block
	Input  lang.LinkRef `hcl:"input,required" doc:"The link to read."`
	Take   lang.Names   `hcl:"take" doc:"The columns to add; by default, all but the keys."`
	OnMiss lang.Choice  `hcl:"on_miss" choices:"reject drop fail" doc:"What becomes of a row with no master. It must be stated."`

	rejects *Rejects
}

func (m *merge) Derive(s *Stage) {
	m.stage, m.master = s, s.takeStated(&OneInput{Input: m.Master, Partition: m.Partition}, &m.Sort)
	m.master.RefuseCopies("each of its rows would be given once for every partition")
	m.keys = s.keys(m.master, m.Keys.Items, m.Keys.Attr)
	columns, broken := m.master.Columns, len(m.Updates) == 0 || !m.Keys.OK()
	m.references = make([]reference, len(m.Updates))
	for i := range m.Updates {
		r := &m.references[i]
		*r = m.asReference(&m.Updates[i])
		if r.derive(s, m.master, m.master.Shape) {
			pair := r.matching.pair
			pair.Right.RefuseCopies("each copy that meets no master would be rejected")
			pair.NeedTogether(s.Address())
			m.master.Settle()
			pair.NeedMergeOrder()
		}
		columns, broken = r.deriveTake(s, columns), broken || r.matching.pair.Right.From.Broken || r.Take.Bad
	}
	rows := m.master.With(columns)
	rows.Broken = rows.Broken || broken
	s.give("", s.selected(rows, &m.Select))
	for i := range m.Updates {
		u := &m.Updates[i]
		u.rejects = s.giveRejectsAs(u.Name+"_rejects", m.references[i].matching.pair.Right.Shape, &Rejecting{}, true)
		u.rejects.Dropped, u.rejects.policy.Fail = u.OnMiss.Value == "drop", u.OnMiss.Value == "fail"
		s.checkMissPolicy(&u.OnMiss, u.Block, `"reject", "drop" or "fail"`)
		s.checkRejectAction(&u.OnMiss, u.rejects)
		if u.rejects.Read && u.OnMiss.OK() && u.OnMiss.Value != "reject" {
			s.diags().Error(diag.InvalidValue, u.OnMiss.At, "on_miss says %q, but %s is read", u.OnMiss.Value, u.rejects.Link.Address).WithFix(`Write on_miss = "reject".`)
		}
	}
	s.checkRejectAction(&m.Unmatched, s.giveRejects(m.master.Shape, &m.Rejecting, false))
}

// asReference returns the lookup that an update amounts to.
func (m *merge) asReference(u *update) reference {
	r := reference{
		Block: u.Block, OneInput: OneInput{Input: u.Input, Partition: m.Partition}, Sort: m.Sort, NullKeys: m.NullKeys, Take: u.Take,
		Keys: lang.KeyPairs{Attr: lang.Attr{Set: true, Bad: !m.Keys.OK(), At: m.Keys.At}, First: m.Keys.Items, Other: m.Keys.Items},
	}
	if r.OnMiss.Value = m.Unmatched.Value; cmp.Or(m.Unmatched.Value, "keep") == "keep" {
		r.OnMiss.Value = "continue"
	}
	if len(m.Updates) == 1 {
		r.OnMultiple.Value = "all"
	}
	return r
}

func (m *merge) Lower(l *Lowering) {
	first := link.Column{ID: l.IDs.New(), Type: schema.Of(schema.Bool)}
	rows := l.Grouped(l.arranged(m.master, sortedAsWhole), m.master, m.keys)
	rows = l.Edges(rows, &op.Edges{Levels: []op.Level{{Keys: m.keys.IDs(), First: first.ID}}, Groups: m.keys.IDs()})
	rows, tables := l.lookUp(l.expectUnique(rows, first.Expr(), m.keys, "the master"), m.references, true, m.stage.Rejects)
	l.Streams[m.stage.Outputs[0]] = rows
	always := expr.BoolOf(true)
	always.Text = "no master row that was kept has this key"
	for i, u := range m.Updates {
		refusal := &op.Transform{Steps: []op.Step{{Action: op.Refuse, Expr: always, Label: "missing_master"}}, Rejects: u.rejects.policy}
		_, l.Streams[u.rejects.Link] = l.Transform(l.Unmatched(tables[i], rows), refusal, "reject", "the rows of "+u.Name)
	}
}

func (m *merge) Translate(q *sql.Script) {
	master := q.Take(m.master)
	master.ExpectUnique(m.keys)
	kept := lookUpSQL(master, m.references, m.stage.Rejects)
	kept.Give(m.stage.Outputs[0], "")
	for i, u := range m.Updates {
		matching := &m.references[i].matching
		update := q.Take(matching.pair.Right)
		update.Position()
		update.Reject(u.rejects.translated(), update.Mark(sql.Rejects("NOT "+kept.Exists(matching.equalKeys(kept.Of, update)...), "missing_master")))
	}
}
