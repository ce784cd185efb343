package aggregate

import (
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// distinctCounter keeps each pair of a group and a value once, and chains a group's pairs so that they can be merged.
type distinctCounter struct {
	Counter
	pairs       *keys.Index
	probe       keys.Probe
	heads, next []int32 // pair numbers plus one, by group and by pair

	groups, values vector.Vector
	rows           []int32
}

func newDistinctCounter(arg schema.Type) *distinctCounter {
	d := &distinctCounter{pairs: keys.NewIndex([]vector.Column{{Type: schema.Of(schema.Int64)}, {Type: arg}})}
	d.values.Class = vector.ClassOf(arg)
	return d
}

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
