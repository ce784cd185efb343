package stage

import (
	"strings"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

var modifyKind = &Kind{
	Role: "stage", Name: "modify", New: func() Spec { return &modify{} },
	Doc: "Drops, renames and then converts columns. A value that does not convert exactly rejects the row; round or cut it in a transformer.",
	Example: `stage "modify" "typed" {
  input  = source.orders
  drop   = ["customer"]
  rename = { shipped = "note" }

  column "shipped" {
    null_if = ["", "n/a"]
    type    = date
    format  = "%dd/%mm/%yyyy"
    if_null = "day"
  }
}`,
}

type modify struct {
	OneInput
	Sortable
	Reshaping
	Columns []changeSpec `hcl:"column" doc:"Changes a column, under its new name: first null_if, then type, then if_null."`
	Rejecting
	Described

	dispatch
	input *link.Input
}

type changeSpec struct {
	lang.Block
	NullIf lang.Values   `hcl:"null_if" doc:"Values that stand for null."`
	Type   lang.TypeSpec `hcl:"type" doc:"The new type. The value is converted as by the function of that name."`
	Format lang.Text     `hcl:"format" doc:"How the text of a date, time or timestamp is spelled."`
	IfNull lang.RowText  `hcl:"if_null" doc:"What takes the place of a null."`
}

func (m *modify) Derive(s *Stage) {
	m.stage, m.input = s, s.takeStated(&m.OneInput, &m.Sort)
	rows := m.apply(s, m.input.Shape)
	changed := rows.Columns
	for i := range m.Columns {
		spec := &m.Columns[i]
		c := m.define("column", spec.Label, m.change(spec, rows), 0)
		c.Type.Nullable = c.Type.Nullable || spec.Type.Type.Nullable
		changed = changed.With(c)
	}
	m.route(lang.Label{}, s.selected(rows.With(changed), &m.Select), nil)
	s.giveRejects(m.input.Shape, &m.Rejecting, m.mayReject())
}

func (m *modify) change(spec *changeSpec, rows link.Shape) *expr.Expr {
	s := m.stage
	value := rows.Column(spec.Label, s.diags()).Expr()
	if value == nil || spec.Type.Bad || spec.Format.Bad {
		return nil
	}
	if spec.NullIf.Set {
		value = sure(expr.Choose(among(value, valueSet{}.add(s, &spec.NullIf, value.Type)), expr.Nil(), value))
		value.Text = spec.Name
	}
	to := value.Type.OrNull(value.Type.Nullable && !spec.IfNull.Set)
	if spec.Type.Set {
		to = spec.Type.Type
	}
	if to.Required() != value.Type.Required() || spec.Format.Set {
		value = m.convert(spec, value, to)
	}
	if spec.IfNull.Set && value != nil {
		fallback := s.assign(s.scope(s.columnsOf(rows)).Compile(&spec.IfNull), to.OrNull(true), lang.Label{Name: spec.Name, At: spec.IfNull.At}, false)
		if fallback == nil {
			return nil
		}
		value = sure(expr.OrElse(value, fallback))
		value.Text, to.Nullable = spec.Name, to.Nullable || !spec.Type.Set
	}
	return s.assign(value, to, spec.Label, false)
}

func (m *modify) convert(spec *changeSpec, value *expr.Expr, to schema.Type) *expr.Expr {
	args, at := []*expr.Expr{value}, spec.Type.At
	switch {
	case spec.Format.Set && !to.IsTemporal():
		m.stage.diags().Error(diag.InvalidValue, spec.Format.At, "a format reads a date, a time or a timestamp, but %s is to be %s", spec.Name, to.Required()).
			WithFix("Remove format, or change the type.")
		return nil
	case spec.Format.Set:
		at = spec.Format.At
		args = append(args, expr.ParameterOf("format", schema.Of(schema.String), schema.Value{Text: spec.Format.Value}, !spec.Format.Unknown))
	case to.Kind == schema.Decimal:
		args = append(args, wholeLiteral(to.Precision), wholeLiteral(to.Scale))
	case to.Length > 0:
		args = append(args, wholeLiteral(to.Length))
	}
	converted, err := expr.Lookup(to.Kind.String()).Call(spec.Name, args...)
	if err != nil {
		message, _, _ := strings.Cut(err.Error(), "; ")
		m.stage.diags().Error(diag.TypeMismatch, at, "%s: %s", spec.Name, message).WithFix("Correct the type or the format, or compute the value in a transformer.")
	}
	return converted
}

func (m *modify) Lower(l *Lowering) {
	var names []string
	for _, c := range m.Columns {
		names = append(names, c.Name)
	}
	if len(names) == 0 {
		names = []string{"only the columns' names"}
	}
	m.lower(l, m.arranged(l, m.input), "change", strings.Join(names, ", "))
}

func (m *modify) Translate(q *sql.Script) {
	rows := q.Take(m.input)
	fate := rows.Run(m.steps)
	rows.Give(m.stage.Outputs[0], sql.InPlay(fate))
	rows.Reject(m.stage.Rejects.translated(), fate)
}
