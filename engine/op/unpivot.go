package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Unpivot makes a row for each slot of each row, in that order.
type Unpivot struct {
	Slots     int
	Stacks    []Stack
	Captions  []Caption
	DropNulls bool // a slot that is null in every stack gives no row
}

// Stack is a column that takes its value from another column in each slot, and is null in any slots after those.
type Stack struct {
	vector.Column
	From []vector.ID // stored alike
}

// Caption is a column that has a constant for each slot.
type Caption struct {
	vector.Column
	Values []schema.Value
}

// Added returns the columns that the rows gain.
func (u *Unpivot) Added() (added []vector.Column) {
	for _, s := range u.Stacks {
		added = append(added, s.Column)
	}
	for _, c := range u.Captions {
		added = append(added, c.Column)
	}
	return added
}

// Open implements flow.Operator.
func (u *Unpivot) Open(*flow.Site) (flow.Instance, error) { return &unpivoting{Unpivot: u}, nil }

type unpivoting struct {
	flow.State
	*Unpivot
}

func (u *unpivoting) Consumer(lane *flow.Lane) flow.Consumer {
	added := u.Added()
	c := &unpivoter{Unpivot: u.Unpivot, lane: lane, gauge: lane.NewGauge(), out: lane.NewTable(vector.Without(lane.Node.Outputs[0].Columns, vector.IDs(added)...))}
	for _, column := range added {
		c.out.Vectors[column.ID] = vector.New(column.Type)
	}
	for _, s := range u.Stacks {
		c.stacked = append(c.stacked, vector.New(s.Type))
	}
	for _, caption := range u.Captions {
		c.captions = append(c.captions, vectorOf(caption.Type, caption.Values))
	}
	return c
}

type unpivoter struct {
	*Unpivot
	lane              *flow.Lane
	gauge             memory.Gauge
	out               *vector.Table
	stacked, captions []*vector.Vector // a stack's columns, end to end; a caption's values
	rows, slots       []int32          // of each row that is yet to be emitted
	places            []int32
}

func (u *unpivoter) Push(_ int, b *vector.Batch) error {
	size := 0
	for i, s := range u.Stacks {
		u.stacked[i].Reset(0)
		for _, id := range s.From {
			u.stacked[i].Append(b.Vectors[id])
		}
		size += u.stacked[i].Size()
	}
	if err := u.gauge.Set(size); err != nil {
		return err
	}
	for row := range b.Rows {
		var made int64
		for slot := range u.Slots {
			if u.DropNulls && !u.hasValue(slot*b.Rows+row) {
				continue
			}
			made, u.rows, u.slots = made+1, append(u.rows, int32(row)), append(u.slots, int32(slot))
			if len(u.rows) < u.lane.BatchRows {
				continue
			}
			if err := u.emit(b); err != nil {
				return err
			}
		}
		tally := &u.lane.Tally
		tally.Passed += min(made, 1)
		tally.Filtered += 1 - min(made, 1)
		tally.Copies += max(made-1, 0)
	}
	return u.emit(b)
}

func (u *unpivoter) hasValue(place int) bool {
	return slices.ContainsFunc(u.stacked, func(v *vector.Vector) bool { return place < v.Len() && !v.IsNull(place) })
}

func (u *unpivoter) emit(b *vector.Batch) error {
	out := u.out.Take(b, u.rows)
	u.places = vector.Resize(u.places, out.Rows)
	for i, s := range u.Stacks {
		for j, slot := range u.slots {
			if u.places[j] = -1; int(slot) < len(s.From) {
				u.places[j] = slot*int32(b.Rows) + u.rows[j]
			}
		}
		out.Vectors[s.ID].TakeOrNull(u.stacked[i], u.places)
	}
	for i, c := range u.Captions {
		out.Vectors[c.ID].Take(u.captions[i], u.slots)
	}
	u.rows, u.slots = u.rows[:0], u.slots[:0]
	return u.lane.Emit(0, out)
}
