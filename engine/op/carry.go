package op

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Carried is a variable that keeps its value from row to row. A rejected row leaves it as it was.
type Carried struct {
	Type     schema.Type
	Initial  schema.Value
	Previous vector.ID // its value before the row, which steps may read
	Current  vector.ID // its value after the row, which a step defines
	BuildsOn vector.ID // a hint, which a step defines: true where Current is Previous plus something
}

// carrier runs steps that depend on the row before, a batch at a time. It
// guesses each row's previous values, runs the steps on all rows at once, and
// derives a better guess from the results. A guess that gives itself back is
// right. Running totals and copies of the last row settle in two or three
// rounds; anything else is worked out row by row, then checked the same way.
type carrier struct {
	*transformer
	variables []*variable
	groups    keys.Groups
	starts    []uint8
	rest      int // batches to go before guessing is tried again

	row     *vector.Window
	rows    []int32
	differs []uint8
}

type variable struct {
	Carried
	initial, before, after *vector.Vector // one row each; before and after the batch
	guess, next            *vector.Vector
	window                 vector.Vector // one row of guess
}

const restAfterFailedGuess = 16

func newCarrier(t *transformer) *carrier {
	c := &carrier{transformer: t, groups: keys.Groups{Columns: t.Groups}, row: t.lane.NewWindow(t.lane.Node.Inputs[0].Columns)}
	for _, carried := range t.Carried {
		v := &variable{Carried: carried, guess: vector.New(carried.Type), next: vector.New(carried.Type)}
		for _, single := range []**vector.Vector{&v.initial, &v.before, &v.after} {
			*single = vector.New(carried.Type)
			(*single).Fill(1, carried.Initial)
		}
		c.variables = append(c.variables, v)
	}
	return c
}

func (c *carrier) runSteps(b *vector.Batch) error {
	c.starts = c.groups.Starts(b)
	c.rows = vector.Sequence(c.rows, 0, b.Rows)
	settled := false
	if c.rest--; c.rest < 0 {
		for _, v := range c.variables {
			v.guess.Fill(b.Rows, v.Initial)
		}
		for round := 0; !settled && round < len(c.variables)+2; round++ {
			settled = c.tryGuess(b)
		}
		if !settled {
			c.rest = restAfterFailedGuess
		}
	}
	if !settled {
		if c.walk(b); !c.tryGuess(b) {
			return fmt.Errorf("%w: carried values did not settle", flow.ErrBug)
		}
	}
	for _, v := range c.variables {
		v.before, v.after = v.after, v.before
	}
	return nil
}

// tryGuess runs the steps on the guess and reports whether it was right. If not, it makes the next.
func (c *carrier) tryGuess(b *vector.Batch) bool {
	for _, v := range c.variables {
		b.Vectors[v.Previous] = v.guess
	}
	c.transformer.runSteps(b)
	c.differs = vector.Zeroed(c.differs, b.Rows)
	for _, v := range c.variables {
		v.next.Reset(b.Rows)
		v.after.Reset(1)
		if current := b.Vectors[v.Current]; plainWords(current, v.guess, v.before, v.initial) {
			c.followWords(v, current.Words, b.Vectors[v.BuildsOn].Words)
		} else {
			c.followValues(v, current, b.Vectors[v.BuildsOn].Words)
		}
		keys.MarkDifferent(c.differs, v.next, v.guess, c.rows)
	}
	if !slices.Contains(c.differs, 1) {
		return true
	}
	for _, v := range c.variables {
		v.guess, v.next = v.next, v.guess
	}
	return false
}

func plainWords(vectors ...*vector.Vector) bool {
	return !slices.ContainsFunc(vectors, func(v *vector.Vector) bool { return v.Class != vector.Int || v.IsWide() || v.HasNulls() })
}

// followWords chains the rows' results. Where a row built on its guess, only its change is taken.
func (c *carrier) followWords(v *variable, current, buildsOn []int64) {
	state, initial, guess, next := v.before.Words[0], v.initial.Words[0], v.guess.Words, v.next.Words
	for i, value := range current {
		if c.starts[i] != 0 {
			state = initial
		}
		next[i] = state
		if c.fates[i] != rejected {
			state = value + (state-guess[i])&-(buildsOn[i]&1)
		}
	}
	v.after.Words[0] = state
}

// followValues is followWords for any values: a row either keeps the state or replaces it.
func (c *carrier) followValues(v *variable, current *vector.Vector, buildsOn []int64) {
	state, at := v.before, 0
	for i := range current.Words {
		if c.starts[i] != 0 {
			state, at = v.initial, 0
		}
		v.next.CopyRow(i, state, at)
		if c.fates[i] != rejected && (buildsOn[i] == 0 || !keys.Equal(current, i, v.guess, i)) {
			state, at = current, i
		}
	}
	v.after.CopyRow(0, state, at)
}

// walk makes the guess right by running the steps on one row at a time.
func (c *carrier) walk(b *vector.Batch) {
	for _, v := range c.variables {
		v.guess.Reset(b.Rows)
		v.after.Reset(1)
		v.after.CopyRow(0, v.before, 0)
	}
	for i := range b.Rows {
		row := c.row.Of(b, i, i+1)
		for _, v := range c.variables {
			if c.starts[i] != 0 {
				v.after.Fill(1, v.Initial)
			}
			v.guess.CopyRow(i, v.after, 0)
			v.window.Window(v.guess, i, i+1)
			row.Vectors[v.Previous] = &v.window
		}
		if c.transformer.runSteps(row); c.fates[0] == rejected {
			continue
		}
		for _, v := range c.variables {
			v.after.Reset(1)
			v.after.CopyRow(0, row.Vectors[v.Current], 0)
		}
	}
}
