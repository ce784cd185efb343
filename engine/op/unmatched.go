package op

import (
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// Unmatched produces the rows of the Table that it uses which no row matched, under the table's own IDs.
type Unmatched struct{}

// Open implements flow.Operator.
func (*Unmatched) Open(*flow.Site) (flow.Instance, error) { return &unmatched{}, nil }

type unmatched struct {
	flow.State
	once    sync.Once
	matched bitmap

	rest  *spill.Sorter // of a spilled table
	units []spill.Unit
	err   error
}

func (u *unmatched) Produce(lane *flow.Lane) error {
	held := lane.Used(0).(*heldTable)
	if held.spilled != nil {
		return u.produceSpilled(lane, held)
	}
	t := held.inMemory
	u.once.Do(func() { _, u.matched = held.matches() })
	out, size := lane.NewTable(lane.Node.Outputs[0].Columns), lane.BatchRows
	var rows []int32
	return lane.EachUnit((t.rows.Rows+size-1)/size, func(index int) error {
		rows = rows[:0]
		for row := int32(index * size); int(row) < min((index+1)*size, t.rows.Rows); row++ {
			if !u.matched.has(row) {
				rows = append(rows, row)
			}
		}
		lane.Tally.Read += int64(len(rows))
		return lane.RunUnit(index, index%lane.Partitions, func() error { return lane.Pass(0, out.Take(&t.rows.Batch, rows)) })
	})
}

func (u *unmatched) produceSpilled(lane *flow.Lane, held *heldTable) error {
	u.once.Do(func() {
		held.matches()
		if u.rest, u.err = held.spilled.unmatched(lane.Site, lane.Node.Outputs[0].Columns); u.err == nil {
			u.units, u.err = u.rest.Units(1, 2*lane.Partitions)
		}
	})
	if u.err != nil {
		return u.err
	}
	reader := u.rest.NewReader()
	return lane.EachUnit(len(u.units), func(index int) error {
		return lane.RunUnit(index, index%lane.Partitions, func() error {
			return reader.Sorted(u.units[index].Range, func(b *vector.Batch) error {
				lane.Tally.Read += int64(b.Rows)
				return lane.Pass(0, b)
			})
		})
	})
}
