package op

import (
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Grouping is how an Aggregate finds its groups.
type Grouping uint8

// The groupings. The last two stream, and need each group to lie within a unit.
const (
	Anywhere Grouping = iota // each worker totals what it sees; the totals are exchanged by hash and merged
	InUnit                   // by hash, a unit at a time
	Adjacent                 // equal keys follow each other, and keep their order
)

// Aggregate gives one row for each group of its keys. With no keys it gives exactly one, even for no input.
type Aggregate struct {
	Keys     []vector.ID
	Measures []Measure
	Grouping Grouping
	Position vector.ID // a column that increases in the rows' order, if a measure depends on that
	Half     Half
}

// Measure is one call of an aggregate function.
type Measure struct {
	Function *aggregate.Function
	Arg      vector.Column // with ID 0 for none
	Result   vector.Column
	Text     string
	State    []vector.Column // between two halves
}

// Open implements flow.Operator.
func (a *Aggregate) Open(site *flow.Site) (flow.Instance, error) {
	columns := site.Node.Inputs[0].Columns
	x := &aggregation{Aggregate: a, site: site, columns: columns, keyColumns: vector.Pick(columns, a.Keys)}
	x.shared = x.newExchange()
	return x, nil
}

type aggregation struct {
	flow.State
	*Aggregate
	site                *flow.Site
	columns, keyColumns []vector.Column
	shared              *totalsExchange // for Anywhere
	subtotals           []*subtotals    // for the First half
}

// totals is one worker's groups.
type totals struct {
	*aggregation
	lane         *flow.Lane
	gauge        memory.Gauge
	size         int
	index        *keys.Index
	probe        keys.Probe
	rows         aggregate.Counter
	accumulators []aggregate.Accumulator
	sheds        []*shedPairs // for those that are shedders

	keys []*vector.Vector
	out  *vector.Batch

	stated []aggregate.Accumulator // for the Second half: a batch's states
	each   []int32                 // its rows
}

func (a *aggregation) newTotals(lane *flow.Lane) *totals {
	t := &totals{aggregation: a, lane: lane, gauge: lane.NewGauge(), out: lane.NewBatch(a.keyColumns)}
	t.probe.Hasher = a.newHasher()
	for _, m := range a.Measures {
		for _, c := range append([]vector.Column{m.Result}, m.State...) {
			t.out.Vectors[c.ID] = vector.New(c.Type)
		}
	}
	t.renew()
	return t
}

func (a *aggregation) newHasher() keys.Hasher {
	return keys.Hasher{Constant: a.site.ConstantHash, Seed: uint64(vector.Bit(a.Grouping == InUnit))}
}

func (a *aggregation) newAccumulators() (accumulators []aggregate.Accumulator) {
	for _, m := range a.Measures {
		accumulators = append(accumulators, m.Function.New(m.Arg.Type, m.Result.Type))
	}
	return accumulators
}

// renew forgets the groups, and lets their storage go.
func (t *totals) renew() {
	t.index, t.rows, t.accumulators, t.size = keys.NewIndex(t.keyColumns), aggregate.Counter{}, t.newAccumulators(), 0
	t.sheds = nil
}

func (*aggregation) Gathers() {}

func (a *aggregation) Consumer(lane *flow.Lane) flow.Consumer {
	t := a.newTotals(lane)
	if a.Grouping == Adjacent {
		t.shedWhenFull()
		return &adjacentTotals{totals: t, adjacent: keys.Groups{Columns: a.Keys}, window: lane.NewWindow(a.columns)}
	}
	if a.Half == First {
		a.subtotals = append(a.subtotals, &subtotals{t})
		return a.subtotals[len(a.subtotals)-1]
	}
	h := &hashedTotals{totals: t}
	if a.Grouping == Anywhere {
		a.shared.join(h)
	}
	return h
}

// addByHash folds a batch into its groups, which may be new.
func (t *totals) addByHash(b *vector.Batch) error {
	t.keys = b.Gather(t.keys, t.Keys)
	return t.add(b, t.index.Add(&t.probe, t.keys, b.Rows))
}

func (t *totals) add(b *vector.Batch, groups []int32) error {
	if err := t.resize(t.index.Len()); err != nil {
		return err
	}
	if t.rows.Add(groups, nil); t.Half == Second {
		t.addStates(b, groups)
		return nil
	}
	for i, m := range t.Measures {
		if positional, ok := t.accumulators[i].(aggregate.Positional); ok {
			positional.SetPositions(b.Vectors[t.Position].Words)
		}
		t.accumulators[i].Add(groups, b.Vectors[m.Arg.ID])
	}
	return nil
}

func (t *totals) resize(groups int) error {
	t.rows.Resize(groups)
	t.size = t.index.Size() + t.rows.Size()
	for _, accumulator := range t.accumulators {
		accumulator.Resize(groups)
		t.size += accumulator.Size()
	}
	for _, shed := range t.sheds {
		if shed.err != nil {
			return shed.err
		}
	}
	return t.gauge.Set(t.size)
}

// adjacentTotals is the groups of a stream whose equal keys follow each other.
type adjacentTotals struct {
	*totals
	adjacent     keys.Groups
	window       *vector.Window
	groups, tops []int32
}

func (t *adjacentTotals) Push(_ int, b *vector.Batch) error {
	starts := t.adjacent.Starts(b)
	if int64(t.size) <= min(int64(t.lane.Share()), mostTotalsBytes) {
		return t.addAdjacent(b, starts)
	}
	next := slices.Index(starts, 1)
	if next < 0 {
		return t.addAdjacent(b, starts)
	}
	if err := t.addAdjacent(t.window.Of(b, 0, next), starts[:next]); err != nil {
		return err
	}
	if err := t.drain(); err != nil {
		return err
	}
	t.renew()
	t.shedWhenFull()
	return t.addAdjacent(t.window.Of(b, next, b.Rows), starts[next:])
}

func (t *adjacentTotals) addAdjacent(b *vector.Batch, starts []uint8) error {
	t.keys, t.groups = b.Gather(t.keys, t.Keys), vector.Resize(t.groups, b.Rows)
	group := int32(t.index.Len()) - 1
	for i, start := range starts {
		group += int32(start)
		t.groups[i] = group
	}
	t.tops = vector.Select(t.tops, starts, 1)
	t.index.List(&t.probe, t.keys, t.tops)
	return t.add(b, t.groups)
}

func (t *adjacentTotals) EndUnit() error {
	t.adjacent.Restart()
	return t.drain()
}

// drain emits the groups and forgets them.
func (t *totals) drain() error {
	for _, shed := range t.sheds {
		if err := shed.restore(); err != nil {
			return err
		}
	}
	err := t.lane.InBatches(len(t.rows.Counts), func(low, high int) error {
		t.out.Rows = high - low
		for i, id := range t.Keys {
			t.out.Vectors[id].Window(t.index.Keys[i], low, high)
		}
		for i, m := range t.Measures {
			if t.Half == First {
				aggregate.Export(t.accumulators[i], t.out.Gather(nil, vector.IDs(m.State)), low, high)
			} else if !t.accumulators[i].Result(t.out.Vectors[m.Result.ID], low, high) {
				return fmt.Errorf("%s %s for %s", m.Text, schema.Overflow.Cause, m.Result.Type.Required())
			}
		}
		tally := &t.lane.Tally
		for _, rows := range t.rows.Counts[low:high] {
			tally.Passed += min(rows, 1)
			tally.Merged += max(rows-1, 0)
			tally.Copies += 1 - min(rows, 1)
		}
		return t.lane.Emit(0, t.out)
	})
	if err != nil {
		return err
	}
	t.index.Clear()
	return t.resize(0)
}
