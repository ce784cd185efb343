package op

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The reasons for which a row has no place.
const (
	UnlistedValue = "unlisted_value"
	RepeatedValue = "repeated_value"
	GroupTooLong  = "group_too_long"
)

// Pivot makes one row of each group of adjacent equal keys, which lies within a unit.
// Each row fills one slot, or is rejected. Its outputs are the rows and the rejects.
type Pivot struct {
	Keys    []vector.ID
	Slots   [][]Rename     // the columns that each fills
	On      vector.Column  // chooses the slot; with ID 0, a group's rows take the slots in turn
	OnName  string         // for messages
	Values  []schema.Value // of On, for each slot
	Rejects reject.Policy
}

// Open implements flow.Operator.
func (p *Pivot) Open(*flow.Site) (flow.Instance, error) { return &pivoting{Pivot: p}, nil }

type pivoting struct {
	flow.State
	*Pivot
}

func (p *pivoting) Consumer(lane *flow.Lane) flow.Consumer {
	node, read := lane.Node, slices.Clone(p.Keys)
	c := &pivoter{
		Pivot: p.Pivot, lane: lane, gauge: lane.NewGauge(), groups: keys.Groups{Columns: p.Keys}, rejects: reject.NewSink(p.Rejects, lane),
		out: lane.NewBatch(node.Outputs[0].Columns), fillers: make([][]int32, len(p.Slots)),
	}
	for _, r := range slices.Concat(p.Slots...) {
		if c.out.Vectors[r.To] != nil {
			read = append(read, r.From)
		}
	}
	c.held = lane.NewTable(vector.Having(node.Inputs[0].Columns, read))
	c.keys = vector.Having(node.Outputs[0].Columns, p.Keys)
	if p.On.ID != 0 {
		c.probe.Constant, c.slots = lane.ConstantHash, keys.NewIndex([]vector.Column{p.On})
		c.slots.Add(&c.probe, []*vector.Vector{vectorOf(p.On.Type, p.Values)}, len(p.Values))
	}
	return c
}

type pivoter struct {
	*Pivot
	lane    *flow.Lane
	gauge   memory.Gauge
	groups  keys.Groups
	slots   *keys.Index // numbers the Values
	probe   keys.Probe
	rejects *reject.Sink
	keys    []vector.Column // those that are handed on
	out     *vector.Batch

	held     *vector.Table // the rows of the groups that are yet to be emitted
	firsts   []int32       // by group: its first held row
	fillers  [][]int32     // by slot and group: the held row, or -1
	accepted []int32       // rows of the batch that are yet to be held
	filled   int32         // slots of the present group
}

func (p *pivoter) Push(_ int, b *vector.Batch) error {
	var slots []int32
	if p.slots != nil {
		slots = p.slots.Find(&p.probe, b.Vectors[p.On.ID:p.On.ID+1], b.Rows)
	}
	for row, start := range p.groups.Starts(b) {
		if start == 1 {
			if p.filled = 0; len(p.firsts) == p.lane.BatchRows {
				p.hold(b)
				if err := p.emit(); err != nil {
					return err
				}
			}
		}
		slot := p.filled
		if slots != nil {
			slot = slots[row]
		}
		p.place(b, int32(row), slot)
	}
	p.hold(b)
	if err := p.gauge.Set(p.held.Size() + 4*len(p.Slots)*cap(p.firsts)); err != nil {
		return err
	}
	return p.rejects.Flush(b)
}

func (p *pivoter) place(b *vector.Batch, row, slot int32) {
	switch {
	case slot < 0:
		p.refuseValue(b, row, UnlistedValue, " is not among the listed values")
		return
	case int(slot) == len(p.Slots):
		p.rejects.Add(row, GroupTooLong, func(dst []byte) []byte { return fmt.Appendf(dst, "the group has more than %d rows", len(p.Slots)) })
		return
	case p.filled > 0 && p.fillers[slot][len(p.firsts)-1] >= 0:
		p.refuseValue(b, row, RepeatedValue, " is in an earlier row of the group too")
		return
	}
	held := int32(p.held.Rows + len(p.accepted))
	if p.filled == 0 {
		p.firsts = append(p.firsts, held)
		for i := range p.fillers {
			p.fillers[i] = append(p.fillers[i], -1)
		}
	}
	p.fillers[slot][len(p.firsts)-1], p.accepted = held, append(p.accepted, row)
	p.filled++
}

func (p *pivoter) refuseValue(b *vector.Batch, row int32, reason, cause string) {
	p.rejects.Add(row, reason, func(dst []byte) []byte {
		dst = append(append(dst, p.OnName...), " = "...)
		return append(text.AppendValue(dst, p.On.Type, b.Vectors[p.On.ID].Peek(int(row))), cause...)
	})
}

func (p *pivoter) hold(b *vector.Batch) {
	p.held.AppendRows(b, p.accepted)
	p.accepted = p.accepted[:0]
}

func (p *pivoter) emit() error {
	defer p.held.Clear()
	for _, key := range p.keys {
		p.out.Vectors[key.ID].Take(p.held.Vectors[key.ID], p.firsts)
	}
	for slot, renames := range p.Slots {
		for _, r := range renames {
			if v := p.out.Vectors[r.To]; v != nil { // nil if nothing downstream needs it
				v.TakeOrNull(p.held.Vectors[r.From], p.fillers[slot])
			}
		}
		p.fillers[slot] = p.fillers[slot][:0]
	}
	p.out.Rows, p.firsts = len(p.firsts), p.firsts[:0]
	p.lane.Tally.Merged += int64(p.held.Rows - p.out.Rows)
	return p.lane.Pass(0, p.out)
}

func (p *pivoter) EndUnit() error {
	p.groups.Restart()
	return p.emit()
}
