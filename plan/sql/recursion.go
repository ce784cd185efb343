package sql

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/schema"
)

// Recurrence is steps that depend on the row before, or on the turn before.
type Recurrence struct {
	Steps   []op.Step // of the row
	Carried []op.Carried
	Groups  []string // within which values are carried
	Loop    *op.Loop // with its own steps
	Fails   bool     // a rejected row fails the job
}

// state is the columns of a recursive table, which has a row for each turn of each row: all that the steps need of what went before.
type state struct{ names, first, next []string }

func (s *state) add(name, first, next string) {
	s.names, s.first, s.next = append(s.names, name), append(s.first, first), append(s.next, next)
}

// Recur runs a recurrence. It returns a row for each turn, with its fate, and each row once, with the fault of any turn.
func (r *Rows) Recur(c Recurrence) (turns *Rows, fate string, rows *Rows, fault string) {
	if r.platform != nil {
		fate = r.carry(c)
		return r, fate, r, fate
	}
	group, place := "", "1"
	if len(c.Carried) == 0 {
		group = r.Identity()
	} else {
		group, place = r.Mark(r.Window("min("+r.Position()+")", c.Groups)), r.Place(c.Groups, false)
	}
	r.Hold()
	table, inGroup, atPlace, turn := r.NewName("state"), r.NewName("group"), r.NewName("place"), r.NewName("turn")
	joined := func(table string) string {
		return fmt.Sprintf("(SELECT * FROM %s JOIN %s ON %s = %s AND %s = %s)", table, r.from, inGroup, group, atPlace, place)
	}

	turns = r.Where("")
	turns.Mark(turn)
	previous := make([]string, len(c.Carried))
	for i, v := range c.Carried {
		previous[i] = r.NewName("previous")
		turns.Define(v.Previous, previous[i])
	}
	fate = turns.Run(c.Steps)
	var s state
	done := "TRUE"
	if c.Loop != nil {
		fate = turns.Mark(First(fate, turns.runTurn(c.Loop, turn, &s)))
		done = turns.Let(fmt.Sprintf("coalesce(%s <> %s, FALSE) OR %s > %d", fate, Filtered, turn, c.Loop.MaxTurns))
	}
	one := r.Cast("1", schema.Of(schema.Int64))
	s.add(inGroup, group, inGroup)
	s.add(atPlace, one, Choose(done, atPlace+" + 1", atPlace))
	s.add(turn, one, Choose(done, "1", turn+" + 1"))
	for i, v := range c.Carried {
		unchanged := Any("NOT "+done, cmp.Or(Refused(fate), "FALSE"))
		s.add(previous[i], r.Cast(r.Literal(v.Type, v.Initial), v.Type), Choose(unchanged, previous[i], turns.column(v.Current)))
	}

	turns.from = joined(table)
	states := r.Store(fmt.Sprintf("WITH RECURSIVE %s(%s) AS (\nSELECT %s FROM %s WHERE %s = 1\nUNION ALL\nSELECT %s FROM %s)\nSELECT * FROM %[1]s",
		table, strings.Join(s.names, ", "), strings.Join(s.first, ", "), r.from, place, strings.Join(s.next, ", "), turns.table()))
	turns.from, turns.costly = joined(states), true
	if c.Loop == nil {
		return turns, fate, turns, fate
	}
	fault = turns.Mark(turns.Window("max("+Where(Refused(fate), fate)+")", []string{inGroup, atPlace}))
	turns.FailIf(fmt.Sprintf("%s > %d AND coalesce(%s = %s, TRUE)", turn, c.Loop.MaxTurns, fate, Filtered), "the loop does not end")
	rows, turns = turns.Where(turn+" = 1"), turns.Where(fault+" IS NULL").Then(turn)
	return turns, fate, rows, fault
}

// runTurn runs a loop's steps for one turn, and adds its variables to the state.
func (r *Rows) runTurn(loop *op.Loop, turn string, s *state) (fate string) {
	r.Define(loop.Counter, turn)
	kept := make([]string, len(loop.Variables))
	for i, v := range loop.Variables {
		kept[i] = r.NewName("kept")
		r.Define(v.Previous, Choose(turn+" = 1", r.column(v.Initial), kept[i]))
	}
	fate = r.Run(loop.Steps)
	for i, v := range loop.Variables {
		s.add(kept[i], r.Literal(v.Type, schema.Value{Null: true}), r.column(v.Current))
	}
	return fate
}
