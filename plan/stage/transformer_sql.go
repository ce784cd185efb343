package stage

import (
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/plan/sql"
)

func (t *transformer) Translate(q *sql.Script) {
	rows := t.withFacts(q.Take(t.input))
	turns, refused := rows, rows
	var fate, fault string
	if recurrence := (sql.Recurrence{Steps: t.steps, Carried: t.carried, Groups: rows.ByID(t.groups.IDs()...), Fails: t.stage.Rejects.policy.Fail}); t.loop != nil || len(t.carried) > 0 {
		if start := t.loopStart(); start >= 0 {
			loop := *t.loop
			loop.Steps, recurrence.Steps, recurrence.Loop = t.steps[start:], t.steps[:start], &loop
		}
		turns, fate, refused, fault = rows.Recur(recurrence)
	} else {
		fate = rows.Run(t.steps)
		fault = fate
	}
	turns.Hold()
	for _, r := range t.routes {
		admitted := sql.InPlay(fate)
		if r.admits != 0 {
			admitted = sql.All(admitted, turns.ByID(r.admits)[0])
		}
		leaving := turns.Where(admitted)
		if leaving.Shape = t.input.With(r.columns); r.number.ID != 0 {
			leaving.Define(r.number.ID, leaving.Number())
		}
		leaving.Give(r.link, "")
	}
	refused.Reject(t.stage.Rejects.translated(), fault)
	if t.status != 0 {
		q.Unverified("the user status is not compared")
	}
}

// withFacts adds what the expressions ask about a row's place and its group.
func (t *transformer) withFacts(rows *sql.Rows) *sql.Rows {
	if t.facts.number != 0 {
		rows.Define(t.facts.number, rows.Number())
	}
	for _, level := range t.facts.levels {
		for i, mark := range []vector.ID{level.First, level.Last} {
			if mark != 0 {
				rows.Define(mark, rows.Place(rows.ByID(level.Keys...), i == 1)+" = 1")
			}
		}
	}
	totals := &t.facts.totals
	if len(totals.calls) == 0 {
		return rows
	}
	counted := rows.Take(t.input)
	counted.Compute(totals.arguments.steps, "an aggregate's argument cannot be computed")
	groups := counted.Aggregate(t.groups, totals.calls)
	var on []string
	for _, key := range t.groups {
		on = append(on, rows.Compare(rows.Of(key), sql.Same, groups.Of(key)))
	}
	rows = rows.Join("INNER", groups, on...)
	for _, call := range totals.calls {
		rows.Define(call.Result.ID, groups.ByID(call.Result.ID)[0])
	}
	return rows
}
