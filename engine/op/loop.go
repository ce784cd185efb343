package op

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Loop runs steps again and again for each row, until a While step ends it. A fault in any turn rejects the whole row.
type Loop struct {
	Steps     []Step
	Counter   vector.ID // the turn, from 1
	Variables []LoopVariable
	MaxTurns  int             // more fail the job
	Row       []vector.Column // those of the row that the steps or the outputs need
}

// LoopVariable keeps its value from turn to turn.
type LoopVariable struct {
	Type                       schema.Type
	Initial, Previous, Current vector.ID // Initial is a column of the row
}

// looper runs a turn for all of a batch's rows at once, and then puts the turns in the order of their rows.
type looper struct {
	*transformer
	stepper *stepper
	turn    verdicts
	gauge   memory.Gauge
	err     error

	slice   *vector.Window
	stride  int // rows to a slice, so that their turns stay few
	active  []int32
	rows    *vector.Table
	counter vector.Vector
	state   [][2]*vector.Vector // of each variable: for this turn, and the next
	taken   vector.Vector

	turns       *vector.Table // what the steps defined, for each turn that is in play
	turnSources []int32
	chosen      []int32
	out, outRow *vector.Table
	inPlay      []fate
}

func newLooper(t *transformer) *looper {
	l := &looper{transformer: t, stepper: newStepper(t.Loop.Steps, t.lane), gauge: t.lane.NewGauge(), stride: 1}
	wanted := append(slices.Clone(t.Routes), t.Status)
	for port := range t.Routes {
		wanted = append(wanted, vector.IDs(t.lane.Node.Outputs[port].Columns)...)
	}
	read, defined := StepColumns(t.Loop.Steps)
	defined = append(defined, vector.Column{ID: t.Loop.Counter, Type: schema.Of(schema.Int64)})
	for _, v := range t.Loop.Variables {
		l.state = append(l.state, [2]*vector.Vector{vector.New(v.Type), vector.New(v.Type)})
		defined = append(defined, vector.Column{ID: v.Previous, Type: v.Type})
	}
	l.slice = t.lane.NewWindow(t.lane.Node.Inputs[0].Columns)
	l.rows, l.outRow = t.lane.NewTable(vector.Having(t.Loop.Row, read)), t.lane.NewTable(vector.Having(t.Loop.Row, wanted))
	l.turns, l.out = t.lane.NewTable(vector.Having(defined, wanted)), t.lane.NewTable(vector.Having(defined, wanted))
	return l
}

const batchesPerSlice = 16

func (l *looper) inSlices(b *vector.Batch) error {
	for low := 0; low < b.Rows; {
		slice := l.slice.Of(b, low, min(low+l.stride, b.Rows))
		if err := cmp.Or(l.settle(slice), l.err); err != nil {
			return err
		}
		if err := l.routeTurns(slice); err != nil {
			return err
		}
		l.countFiltered()
		low += slice.Rows
		l.stride = max(min(2*l.stride, l.lane.BatchRows, slice.Rows*batchesPerSlice*l.lane.BatchRows/max(l.turns.Rows, 1)), 1)
	}
	return nil
}

// run runs every turn of the rows of b that are in play.
func (l *looper) run(b *vector.Batch) {
	l.turns.Clear()
	l.err, l.turnSources, l.active = nil, l.turnSources[:0], vector.Select(l.active, l.fates, inPlay)
	l.keepState(b, l.active, func(v LoopVariable) vector.ID { return v.Initial })
	for turn := 1; len(l.active) > 0 && l.err == nil; turn++ {
		rows := l.rows.Take(b, l.active)
		l.counter.Fill(rows.Rows, schema.IntValue(int64(turn)))
		rows.Vectors[l.Loop.Counter] = &l.counter
		for i, v := range l.Loop.Variables {
			rows.Vectors[v.Previous] = l.state[i][0]
		}
		l.turn.reset(rows.Rows)
		l.stepper.run(rows, &l.turn)
		for _, r := range l.turn.refusals {
			l.refuse(l.active[r.row], r.reason, l.turn.describer(r))
		}
		l.chosen = vector.Select(l.chosen, l.turn.fates, inPlay)
		l.turns.AppendRows(rows, l.chosen)
		for _, row := range l.chosen {
			l.turnSources = append(l.turnSources, l.active[row])
		}
		l.advance(rows)
		l.err = cmp.Or(l.lane.Context().Err(), l.gauge.Set(l.turns.Size()+l.stepper.size()))
		if turn > l.Loop.MaxTurns && len(l.active) > 0 {
			r := &flow.Rejection{Reason: "endless_loop", Detail: fmt.Sprintf("the loop has not ended after %d turns; max_turns sets this limit", l.Loop.MaxTurns)}
			r.File, r.Line = l.lane.LocateRow(b.Vectors[l.Rejects.Origin], int(l.active[0]))
			l.err = r
		}
	}
}

// advance keeps the rows that go round again, with their variables.
func (l *looper) advance(rows *vector.Batch) {
	l.chosen = l.chosen[:0]
	for row, f := range l.turn.fates {
		if f == inPlay || f == filtered {
			l.active[len(l.chosen)], l.chosen = l.active[row], append(l.chosen, int32(row))
		}
	}
	l.active = l.active[:len(l.chosen)]
	l.keepState(rows, l.chosen, func(v LoopVariable) vector.ID { return v.Current })
}

func (l *looper) keepState(b *vector.Batch, rows []int32, from func(LoopVariable) vector.ID) {
	for i, v := range l.Loop.Variables {
		next := l.state[i][1]
		l.taken.Take(b.Vectors[from(v)], rows)
		next.Reset(0)
		next.Append(&l.taken)
		l.state[i] = [2]*vector.Vector{next, l.state[i][0]}
	}
}

// routeTurns emits the turns of the rows that were not rejected, row by row.
func (l *looper) routeTurns(b *vector.Batch) error {
	starts := make([]int32, b.Rows+1)
	for _, source := range l.turnSources {
		starts[source+1] += int32(vector.Bit(l.fates[source] != rejected))
	}
	for row := range b.Rows {
		starts[row+1] += starts[row]
	}
	n := int(starts[b.Rows])
	order, sources := vector.Resize(l.chosen, n), vector.Resize(l.active, n)
	l.chosen, l.active = order, sources
	for turn, source := range l.turnSources {
		if at := &starts[source]; l.fates[source] != rejected {
			order[*at], sources[*at] = int32(turn), source
			*at++
		}
	}
	return l.lane.InBatches(n, func(low, high int) error {
		out := l.out.Take(&l.turns.Batch, order[low:high])
		row := l.outRow.Take(b, sources[low:high])
		for _, c := range l.outRow.Columns {
			out.Vectors[c.ID] = row.Vectors[c.ID]
		}
		l.inPlay = vector.Zeroed(l.inPlay, out.Rows)
		return l.route(out, l.inPlay, sources[low:high])
	})
}
