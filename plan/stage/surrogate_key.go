package stage

import (
	"cmp"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var surrogateKeyKind = &Kind{
	Role: "stage", Name: "surrogate_key", New: func() Spec { return &surrogateKey{} },
	Doc: "Adds a column of consecutive keys, with no gaps. To go on from earlier keys, read them with `reference`, or keep the highest with `state`. " +
		"A key that outgrows its type fails the job." + wholeOrderDoc,
	Example: `stage "surrogate_key" "keyed" {
  input     = source.customers
  column    = "customer_key"
  reference = source.orders
  after     = "max(id)"
}`,
}

type surrogateKey struct {
	Counting
	Column    lang.Text     `hcl:"column,required" doc:"The new column's name."`
	Type      lang.TypeSpec `hcl:"type" doc:"An integer, or a decimal with no places; int64 by default."`
	Start     lang.Number   `hcl:"start" doc:"The first key, unless after calls for a higher one; 1 by default."`
	Reference lang.LinkRef  `hcl:"reference" doc:"A link that has the keys which are taken."`
	After     lang.RowText  `hcl:"after" doc:"The highest key that is taken, as an aggregate of the reference, such as max(id). Null means none."`
	State     lang.Text     `hcl:"state" doc:"A name under which the ledger keeps the highest key. It advances only with the job's commit. Jobs that share it take turns."`
	Described

	keys    program
	highest *summary
	start   schema.Value
	key     link.Column
	output  *link.Link
}

func isWhole(t schema.Type) bool { return t.IsExact() && t.Scale == 0 }

func (k *surrogateKey) Derive(s *Stage) {
	k.keys.stage = s
	rows, name, t := k.take(s), s.newName(&k.Column, "key"), schema.Of(schema.Int64)
	if k.Type.OK() && !isWhole(k.Type.Type) {
		s.diags().Error(diag.TypeMismatch, k.Type.At, "a key cannot be %s", k.Type.Type).WithFix("Write an integer type, or decimal(DIGITS, 0).")
	} else if k.Type.OK() {
		t = k.Type.Type.Required()
	}
	start, stated := s.valueOf(&k.Start.Text, t)
	if !stated {
		start = schema.IntValue(1)
	}
	if highest, stored := s.job.HighestKeys[k.State.Value]; stored && k.State.Set && highest.Cmp(start.Int) >= 0 {
		start.Int = highest.Add(schema.Int128From(1))
	}
	if k.start, s.StoredKeys = start, k.State.Value; k.State.OK() && k.State.Value == "" {
		s.diags().Error(diag.InvalidValue, k.State.At, "the state has no name").WithFix(`Write one, such as "customer_key".`)
	}
	// The sum is made in the widest type, so that only the key itself can overflow.
	before := expr.ParameterOf("start - 1", schema.DecimalOf(schema.MaxPrecision, 0), schema.Value{Int: start.Int.Sub(schema.Int128From(1))}, true)
	if taken := k.deriveHighest(s); taken != nil {
		before = sure(expr.Choose(sureCall(">", taken, before), sure(expr.OrElse(taken, before)), before))
	}
	sum := sureCall("+", before, k.number.Expr())
	sum.Text = "the next key"
	key, _ := expr.Assign(sum, t)
	k.key = k.keys.define("column", name, key.Expr, 0)
	s.give("", s.selected(rows.With(s.adding(rows.Columns, k.key, name.At)), &k.Select))
	k.output = s.Outputs[0]
}

func (k *surrogateKey) deriveHighest(s *Stage) *expr.Expr {
	if k.Reference.Set != k.After.Set {
		at := cmp.Or(k.Reference.At, k.After.At)
		s.diags().Error(diag.MissingAttribute, at, "reference and after go together").WithFix(`Write both, as in reference = source.NAME and after = "max(id)".`)
	}
	if !k.Reference.Set {
		return nil
	}
	s.take(&k.Reference)
	k.highest = s.summarize(k.Reference, lang.Assignment{Label: lang.Label{Name: "the highest key", At: k.After.At}, Value: k.After})
	taken := k.highest.row.Columns[0]
	if taken.Sound() && !isWhole(taken.Type) {
		s.diags().Error(diag.TypeMismatch, k.After.At, "a key is a whole number, but this is %s", taken.Type.Required()).WithFix("Convert it, as in max(int64(x)).")
		return nil
	}
	return taken.Expr()
}

func (k *surrogateKey) Lower(l *Lowering) {
	rows := k.numbered(l)
	if k.highest != nil {
		taken := k.highest.row.Columns[0]
		rows = l.Broadcast(rows, k.highest.lower(l), vectorColumn(taken), taken.Name)
	}
	if rows = l.Define(rows, k.keys.steps, "the key "+k.Column.Value); k.State.Set {
		rows = l.NoteHighest(rows, k.key.ID, "the highest key, to be stored as "+k.State.Value)
	}
	l.Streams[k.output] = rows
}

func (k *surrogateKey) Translate(q *sql.Script) {
	rows, wide := q.Take(k.input), schema.DecimalOf(schema.MaxPrecision, 0)
	number := sql.Operand{SQL: rows.Number(), Type: schema.Of(schema.Int64)}
	before := q.Constant(wide, k.start).SQL + " - 1"
	if k.highest != nil {
		rows = k.highest.joinTo(rows)
		taken := q.Cast(rows.Of(k.highest.row.Columns[0]).SQL, wide)
		before = sql.Choose(taken+" > "+before, taken, before)
	}
	column := k.keys.steps[0]
	sum := rows.Call("+", wide, sql.Operand{SQL: rows.Let(before), Type: wide}, number)
	key := rows.Convert(sum.Operand, column.Expr.Type, nil)
	rows.Define(column.Column, key.SQL)
	rows.FailIf(sql.Refused(rows.Mark(sql.First(sum.Fault, key.Fault))), "a key outgrows its type")
	rows.Give(k.output, "")
}
