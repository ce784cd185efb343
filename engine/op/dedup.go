package op

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/vector"
)

// Dedup keeps one row of each group of adjacent equal keys, which lies within a
// unit. Its outputs are the kept rows and the others.
type Dedup struct {
	Keys     []vector.ID
	KeepLast bool
}

// Open implements flow.Operator.
func (d *Dedup) Open(*flow.Site) (flow.Instance, error) { return &dedup{Dedup: d}, nil }

type dedup struct {
	flow.State
	*Dedup
}

const (
	keptPort = iota
	duplicatesPort
)

func (d *dedup) Consumer(lane *flow.Lane) flow.Consumer {
	c := &deduper{Dedup: d.Dedup, lane: lane, groups: keys.Groups{Columns: d.Keys}, held: lane.NewTable(lane.Node.Inputs[0].Columns)}
	for port, output := range lane.Node.Outputs {
		c.outputs[port] = lane.NewTable(output.Columns)
	}
	return c
}

type deduper struct {
	*Dedup
	lane      *flow.Lane
	groups    keys.Groups
	held      *vector.Table // a batch's last row, until the next row shows whether it ends its group
	outputs   [2]*vector.Table
	selection []int32
}

func (d *deduper) Push(_ int, b *vector.Batch) error {
	keep := d.groups.Starts(b)
	if d.KeepLast {
		if err := d.release(keep[0] == 1); err != nil {
			return err
		}
		d.held.AppendRows(b, []int32{int32(b.Rows - 1)})
		keep = keep[1:] // a row is last if the next is first
	}
	for port, mark := range [2]uint8{keptPort: 1, duplicatesPort: 0} {
		d.selection = vector.Select(d.selection, keep, mark)
		if err := d.lane.Pass(port, d.outputs[port].Filter(b, d.selection)); err != nil {
			return err
		}
	}
	return nil
}

func (d *deduper) release(kept bool) error {
	defer d.held.Clear()
	if kept {
		return d.lane.Pass(keptPort, &d.held.Batch)
	}
	return d.lane.Pass(duplicatesPort, &d.held.Batch)
}

func (d *deduper) EndUnit() error {
	d.groups.Restart()
	return d.release(true)
}
