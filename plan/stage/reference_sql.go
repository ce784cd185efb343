package stage

import (
	"cmp"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/plan/sql"
	"github.com/partita-etl/partita/schema"
)

// lookUpSQL matches rows against references, sends off those that are refused, and returns those that go on.
func lookUpSQL(rows *sql.Rows, references []reference, rejects *Rejects) (kept *sql.Rows) {
	var fate, match string
	for i := range references {
		rows, fate, match = references[i].translate(rows, fate)
	}
	rows.FailIf(fate+" = "+sql.Fatal, "a reference has no match, or several, and the job is to fail")
	rows.Reject(rejects.translated(), fate)
	if kept = rows.Where(sql.InPlay(fate)); references[len(references)-1].OnMultiple.Value == "all" {
		kept.Then(match)
	}
	return kept
}

// fateOf returns what an action makes of a row.
func fateOf(action, reason string) string {
	return sql.Values{"drop": sql.Filtered, "reject": "'" + reason + "'", "fail": sql.Fatal}[action]
}

// translate joins the reference to some rows with the fates that they have so far. match orders the matches of one row.
func (r *reference) translate(rows *sql.Rows, before string) (_ *sql.Rows, fate, match string) {
	table := rows.Take(r.matching.pair.Right)
	var groups []string
	for _, key := range r.matching.pair.RightKeys {
		groups = append(groups, r.matching.folded(table, table.Of(key)).SQL)
	}
	fate, wanted := rows.Mark(sql.First(before, rows.Run(r.matching.left.steps))), ""
	if r.Where.Set {
		wanted = "coalesce(" + rows.ByID(r.match.Only)[0] + ", FALSE)"
	}
	on := append(r.matching.equalKeys(rows.Of, table), sql.InPlay(fate), wanted)

	// Of several matches one is kept, and knows how many there were.
	var several string
	match = table.Position()
	choose := func(among *sql.Rows, groups []string) *sql.Rows {
		order := match
		if r.OnMultiple.Value == "last" {
			order += " DESC"
		}
		several = among.Mark(among.Window("count(*)", groups)) + " > 1"
		return among.Where(among.Window("row_number()", groups, order) + " = 1")
	}
	switch all := r.OnMultiple.Value == "all"; {
	case r.ranged():
		row := rows.Identity()
		if rows = rows.Join("LEFT", table, append(on, r.inRange(rows, table, groups)...)...); !all {
			rows = choose(rows, []string{row})
		}
	case all:
		rows = rows.Join("LEFT", table, on...)
	default:
		rows = rows.Join("LEFT", choose(table, groups), on...)
	}
	for _, take := range r.match.Take {
		rows.Define(take.To, table.ByID(take.From)[0])
	}
	missed := sql.Where(sql.All(match+" IS NULL", wanted), fateOf(r.OnMiss.Value, op.MissingReference))
	ambiguous := sql.Where(several, fateOf(cmp.Or(r.OnMultiple.Value, "fail"), op.AmbiguousReference))
	if r.Where.Set {
		fate = sql.First(fate, sql.Where("NOT "+wanted, fateOf(r.OnUnmet.Value, op.ConditionNotMet)))
	}
	return rows, rows.Mark(cmp.Or(sql.First(fate, missed, ambiguous), rows.Literal(schema.Of(schema.String), schema.Value{Null: true}))), match
}

// inRange returns the conditions of a range. A null bound is none, and a null value is in no range.
func (r *reference) inRange(rows, table *sql.Rows, groups []string) []string {
	valueSide, boundSide := rows, table
	if r.RangeIn.Value == "input" {
		valueSide, boundSide = table, rows
	}
	value, from := valueSide.Of(r.span[0]), boundSide.Of(r.span[1])
	ends := cmp.Or(r.Bounds.Value, "[)")
	above, below, to := map[byte]string{'[': ">=", '(': ">"}[ends[0]], map[byte]string{']': "<=", ')': "<"}[ends[1]], from
	if r.To.Set {
		to = boundSide.Of(r.span[2])
	} else { // up to where the next range starts
		below = map[byte]string{'[': "<", '(': "<="}[ends[0]]
		fromLast := table.Window("dense_rank()", groups, from.SQL+" DESC NULLS LAST")
		to.SQL = table.Window("min("+from.SQL+")", groups, fromLast+" RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING")
	}
	within := func(operator string, bound sql.Operand) string {
		return sql.Any(bound.SQL+" IS NULL", rows.Compare(value, operator, bound))
	}
	return []string{value.SQL + " IS NOT NULL", within(above, from), within(below, to)}
}
