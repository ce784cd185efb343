package aggregate

import (
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Shedder is an accumulator that keeps each pair of a group and a value, so that even one group can outgrow memory.
type Shedder interface {
	Accumulator
	// OnGrowth sets a function to call between batches of new pairs. It may call Shed.
	OnGrowth(func())
	// Shed hands over the pairs so far, and forgets them.
	Shed() (groups, values *vector.Vector)
	// Restore takes back one different pair for each of some groups.
	Restore(groups []int32)
}

// distinctCounter keeps each pair of a group and a value once, and chains a group's pairs so that they can be merged.
type distinctCounter struct {
	Counter
	arg         schema.Type
	grown       func()
	pairs       *keys.Index
	probe       keys.Probe
	heads, next []int32 // pair numbers plus one, by group and by pair

	groups, values vector.Vector
	rows           []int32
}

func newDistinctCounter(arg schema.Type) *distinctCounter {
	d := &distinctCounter{arg: arg, pairs: newPairs(arg), grown: func() {}}
	d.values.Class = vector.ClassOf(arg)
	return d
}

func newPairs(arg schema.Type) *keys.Index {
	return keys.NewIndex([]vector.Column{{Type: schema.Of(schema.Int64)}, {Type: arg}})
}

func (d *distinctCounter) OnGrowth(grown func()) { d.grown = grown }

func (d *distinctCounter) Shed() (groups, values *vector.Vector) {
	groups, values = d.pairs.Keys[0], d.pairs.Keys[1]
	for _, g := range groups.Words {
		d.heads[g], d.Counts[g] = 0, 0
	}
	d.pairs, d.next = newPairs(d.arg), nil
	return groups, values
}

func (d *distinctCounter) Restore(groups []int32) { d.Counter.Add(groups, nil) }

func (d *distinctCounter) Resize(groups int) {
	d.Counter.Resize(groups)
	if d.heads = resized(d.heads, groups); groups == 0 {
		d.pairs.Clear()
		d.next = d.next[:0]
	}
}

func (d *distinctCounter) Size() int {
	return d.Counter.Size() + d.pairs.Size() + 4*(cap(d.heads)+cap(d.next))
}

func (d *distinctCounter) Add(groups []int32, values *vector.Vector) {
	d.rows, d.groups.Words = d.rows[:0], d.groups.Words[:0]
	for i, g := range groups {
		if !values.IsNull(i) {
			d.rows, d.groups.Words = append(d.rows, int32(i)), append(d.groups.Words, int64(g))
		}
	}
	d.addPairs(values)
}

// addPairs adds the pairs of d.groups and of d.rows of values, and empties both lists.
func (d *distinctCounter) addPairs(values *vector.Vector) {
	d.values.Take(values, d.rows)
	d.values.Nulls = d.values.Nulls[:0]
	d.pairs.Add(&d.probe, []*vector.Vector{&d.groups, &d.values}, len(d.rows))
	for _, g := range d.pairs.Keys[0].Words[len(d.next):] {
		d.next = append(d.next, d.heads[g])
		d.heads[g] = int32(len(d.next))
		d.Counts[g]++
	}
	d.rows, d.groups.Words = d.rows[:0], d.groups.Words[:0]
	d.grown()
}

func (d *distinctCounter) Merge(into []int32, other Accumulator, from []int32) {
	const batch = 2048
	part := other.(*distinctCounter)
	for i, g := range into {
		for pair := part.heads[from[i]]; pair != 0; pair = part.next[pair-1] {
			if d.rows, d.groups.Words = append(d.rows, pair-1), append(d.groups.Words, int64(g)); len(d.rows) == batch {
				d.addPairs(part.pairs.Keys[1])
			}
		}
	}
	d.addPairs(part.pairs.Keys[1])
}
