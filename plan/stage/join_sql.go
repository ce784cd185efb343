package stage

import (
	"slices"
	"strings"

	"github.com/partita-etl/partita/plan/link"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

func (j *join) Translate(q *sql.Script) {
	rows, columns := q.Take(j.first), map[string]sql.Operand{}
	for _, c := range j.first.Columns {
		columns[c.Name] = rows.Of(c)
	}
	for _, g := range j.legs {
		other := q.Take(g.pair.Right)
		on := g.equalKeys(func(key link.Column) sql.Operand { return columns[key.Name] }, other)
		switch j.kind() {
		case "semi":
			rows = rows.Where(other.Exists(on...)).Costly()
		case "anti":
			rows = rows.Where("NOT " + other.Exists(on...)).Costly()
		default:
			rows = rows.Join(strings.ToUpper(j.kind()), other, on...)
			j.addValues(g, columns, other)
		}
	}
	values := sql.Values{}
	for name, value := range columns {
		values[name] = value.SQL
	}
	rows.GiveValues(j.output, "", values)
}

// addValues adds another input's columns. A key that has one name on both sides comes from whichever has a row.
func (j *join) addValues(g *leg, columns map[string]sql.Operand, other *sql.Rows) {
	for _, c := range g.pair.Right.Columns {
		own, shared := columns[c.Name]
		key := slices.Index(g.pair.RightKeys.Names(), c.Name)
		switch {
		case !shared:
			columns[c.Name] = other.Of(c)
		case j.keepsRight() && key >= 0 && g.pair.LeftKeys[key].Name == c.Name:
			t, _ := schema.Common(own.Type, c.Type)
			columns[c.Name] = sql.Operand{SQL: "coalesce(" + other.Cast(own.SQL, t) + ", " + other.Cast(other.Of(c).SQL, t) + ")", Type: t}
		}
	}
}
