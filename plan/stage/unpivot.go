package stage

import (
	"fmt"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var unpivotKind = &Kind{
	Role: "stage", Name: "unpivot", New: func() Spec { return &unpivot{} },
	Doc: "Turns columns into rows: each row gives as many as the longest `from` has columns, in that order. Those columns go, and the others are repeated.",
	Example: `stage "unpivot" "texts" {
  input       = source.orders
  name_column = "field"
  nulls       = "drop"

  column "text" { from = ["customer", "note"] }
}`,
}

type unpivot struct {
	OneInput
	Sortable
	Columns     []stackSpec `hcl:"column,required" doc:"A new column. Its type holds the values of all that it is made from."`
	NameColumn  lang.Text   `hcl:"name_column" doc:"Adds a column of this name that says which column a row came from."`
	Names       lang.Values `hcl:"names" doc:"What that column holds for each row; by default, the names in the first of the longest from lists."`
	IndexColumn lang.Text   `hcl:"index_column" doc:"Adds a column of this name with the position in from, counted from 1."`
	Nulls       lang.Choice `hcl:"nulls" choices:"keep drop" doc:"Whether a row whose new columns are all null is kept, as it is by default."`
	Described

	widening program
	input    *link.Input
	output   *link.Link
	operator op.Unpivot
}

type stackSpec struct {
	lang.Block
	From lang.Names `hcl:"from,required" doc:"The column that gives the value in each row. After the last, the value is null."`
}

func (u *unpivot) Derive(s *Stage) {
	u.widening.stage, u.input = s, s.takeStated(&u.OneInput, &u.Sort)
	var names []lang.Label
	sources, columns := make([]link.Columns, len(u.Columns)), u.input.Columns
	for i, spec := range u.Columns {
		if sources[i] = s.keys(u.input, spec.From.Items, spec.From.Attr); len(sources[i]) > len(names) {
			names = spec.From.Items
		}
		columns = without(columns, sources[i])
	}
	u.operator.Slots, u.operator.DropNulls = len(names), u.Nulls.Value == "drop"
	columns = u.deriveCaptions(s, columns, names)
	for i := range u.Columns {
		columns = s.adding(columns, u.deriveStack(s, &u.Columns[i], sources[i]), u.Columns[i].At)
	}
	u.output = s.give("", s.selected(u.input.With(columns), &u.Select))
}

func (u *unpivot) deriveCaptions(s *Stage, columns link.Columns, names []lang.Label) link.Columns {
	if u.Names.OK() && !u.input.Broken {
		if !u.NameColumn.Set || len(u.Names.Items) != len(names) {
			s.diags().Error(diag.InvalidValue, u.Names.At, "names needs name_column, and a value for each of the %d rows that a row gives", len(names)).
				WithFix("Write both, with %s.", plural(len(names), "value"))
		}
		names = u.Names.Items
	}
	caption := func(written *lang.Text, kind schema.Kind, value func(slot int) schema.Value) {
		if !written.OK() {
			return
		}
		name := s.newName(written, "")
		c := s.newColumn(name.Name, schema.Of(kind))
		values := make([]schema.Value, len(names))
		for slot := range values {
			values[slot] = value(slot)
		}
		columns, u.operator.Captions = s.adding(columns, c, name.At), append(u.operator.Captions, op.Caption{Column: vectorColumn(c), Values: values})
	}
	caption(&u.IndexColumn, schema.Int32, func(slot int) schema.Value { return schema.IntValue(int64(slot + 1)) })
	caption(&u.NameColumn, schema.String, func(slot int) schema.Value { return schema.Value{Text: names[slot].Name} })
	return columns
}

func (u *unpivot) deriveStack(s *Stage, spec *stackSpec, sources link.Columns) link.Column {
	if u.input.Broken || len(sources) == 0 {
		return link.Column{Name: spec.Name}
	}
	t := sources[0].Type
	for i, c := range sources {
		common, lossless := holdingBoth(t, c.Type)
		if !lossless {
			s.diags().Error(diag.TypeMismatch, spec.From.Items[i].At, "%s is %s, but the columns before it are %s", c.Name, c.Type.Required(), t.Required()).
				WithFix("Convert one of them upstream, so that no value can be lost.")
			return link.Column{Name: spec.Name}
		}
		t = common
	}
	onlyValues := u.operator.DropNulls && len(u.Columns) == 1
	stacked := s.newColumn(spec.Name, t.OrNull(!onlyValues && (t.Nullable || len(sources) < u.operator.Slots)), sources.IDs()...)
	stack := op.Stack{Column: vectorColumn(stacked)}
	for _, c := range sources {
		a, _ := expr.Assign(c.Expr(), t)
		stack.From = append(stack.From, u.widening.define("column", lang.Label{Name: c.Name}, a.Expr, 0).ID)
	}
	u.operator.Stacks = append(u.operator.Stacks, stack)
	return stacked
}

func (u *unpivot) Lower(l *Lowering) {
	rows := l.Define(l.arranged(u.input, rowWise), u.widening.steps, "the columns in a common type")
	l.Streams[u.output] = l.Unpivot(rows, &u.operator, "each row into "+plural(u.operator.Slots, "row"))
}

func (u *unpivot) Translate(q *sql.Script) {
	input := q.Take(u.input)
	slots, slot := q.Counted(u.operator.Slots)
	rows := input.Join("INNER", slots)
	bySlot := func(id vector.ID, n int, value func(i int) string) string {
		var cases []string
		for i := range n {
			cases = append(cases, fmt.Sprintf("%s = %d", slot, i+1), value(i))
		}
		rows.Define(id, sql.Choose(cases...))
		return rows.ByID(id)[0]
	}
	var present []string
	for i, stack := range u.operator.Stacks {
		from := u.Columns[i].From.Items
		present = append(present, bySlot(stack.ID, len(from), func(i int) string { return q.Cast(input.Named(from[i].Name).SQL, stack.Type) })+" IS NOT NULL")
	}
	for _, caption := range u.operator.Captions {
		bySlot(caption.ID, len(caption.Values), func(i int) string { return q.Literal(caption.Type, caption.Values[i]) })
	}
	kept := ""
	if u.Nulls.Value == "drop" {
		kept = sql.Any(present...)
	}
	rows.Then(slot).Give(u.output, kept)
}
