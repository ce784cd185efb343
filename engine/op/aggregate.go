package op

import (
	"fmt"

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
}

// Measure is one call of an aggregate function.
type Measure struct {
	Function *aggregate.Function
	Arg      vector.Column // with ID 0 for none
	Result   vector.Column
	Text     string
}

// Open implements flow.Operator.
func (a *Aggregate) Open(site *flow.Site) (flow.Instance, error) {
	return &aggregation{Aggregate: a, site: site, keyColumns: vector.Pick(site.Node.Inputs[0].Columns, a.Keys)}, nil
}

type aggregation struct {
	flow.State
	*Aggregate
	site       *flow.Site
	keyColumns []vector.Column
	partial    []*totals
	buckets    [][][]int32 // the groups of each partial in each bucket
}

// totals is one worker's groups.
type totals struct {
	*aggregation
	lane         *flow.Lane
	gauge        memory.Gauge
	index        *keys.Index
	probe        keys.Probe
	adjacent     keys.Groups
	rows         aggregate.Counter
	accumulators []aggregate.Accumulator

	keys         []*vector.Vector
	groups, tops []int32
	out          *vector.Batch
}

func (a *aggregation) newTotals(lane *flow.Lane) *totals {
	t := &totals{aggregation: a, lane: lane, gauge: lane.NewGauge(), index: keys.NewIndex(a.keyColumns), out: lane.NewBatch(a.keyColumns)}
	t.probe.Constant, t.adjacent.Columns = lane.ConstantHash, a.Keys
	for _, m := range a.Measures {
		t.accumulators = append(t.accumulators, m.Function.New(m.Arg.Type, m.Result.Type))
		t.out.Vectors[m.Result.ID] = vector.New(m.Result.Type)
	}
	return t
}

func (a *aggregation) Consumer(lane *flow.Lane) flow.Consumer {
	t := a.newTotals(lane)
	a.partial = append(a.partial, t)
	return t
}

func (t *totals) Push(_ int, b *vector.Batch) error {
	t.keys = b.Gather(t.keys, t.Keys)
	var groups []int32
	if t.Grouping == Adjacent {
		groups = t.numberAdjacent(b)
	} else {
		groups = t.index.Add(&t.probe, t.keys, b.Rows)
	}
	if err := t.resize(t.index.Len()); err != nil {
		return err
	}
	t.rows.Add(groups, nil)
	for i, m := range t.Measures {
		if positional, ok := t.accumulators[i].(aggregate.Positional); ok {
			positional.SetPositions(b.Vectors[t.Position].Words)
		}
		t.accumulators[i].Add(groups, b.Vectors[m.Arg.ID])
	}
	return nil
}

func (t *totals) numberAdjacent(b *vector.Batch) []int32 {
	starts := t.adjacent.Starts(b)
	t.groups = vector.Resize(t.groups, b.Rows)
	group := int32(t.index.Len()) - 1
	for i, start := range starts {
		group += int32(start)
		t.groups[i] = group
	}
	t.tops = vector.Select(t.tops, starts, 1)
	t.index.List(&t.probe, t.keys, t.tops)
	return t.groups
}

func (t *totals) resize(groups int) error {
	if groups > keys.MaxKeys {
		return fmt.Errorf("over %d groups; use method = \"sort\"", keys.MaxKeys)
	}
	t.rows.Resize(groups)
	size := t.index.Size() + t.rows.Size()
	for _, accumulator := range t.accumulators {
		accumulator.Resize(groups)
		size += accumulator.Size()
	}
	return t.gauge.Set(size)
}

func (t *totals) EndUnit() error {
	if t.Grouping == Anywhere {
		return nil
	}
	return t.drain()
}

// drain emits the groups and forgets them.
func (t *totals) drain() error {
	err := t.lane.InBatches(len(t.rows.Counts), func(low, high int) error {
		t.out.Rows = high - low
		for i, id := range t.Keys {
			t.out.Vectors[id].Window(t.index.Keys[i], low, high)
		}
		for i, m := range t.Measures {
			if !t.accumulators[i].Result(t.out.Vectors[m.Result.ID], low, high) {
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
	t.adjacent.Restart()
	return t.resize(0)
}

// groupsPerBucket keeps the merging of a bucket within a core's cache.
const groupsPerBucket = 16 << 10

// Finish is the exchange: it shares out each worker's groups by hash.
func (a *aggregation) Finish() error {
	if a.Grouping != Anywhere {
		return nil
	}
	buckets := a.site.Partitions
	for _, t := range a.partial {
		buckets = max(buckets, t.index.Len()/groupsPerBucket)
	}
	if len(a.Keys) == 0 {
		buckets = 1
	}
	a.buckets = make([][][]int32, len(a.partial))
	return flow.Parallel(a.site.Workers, len(a.partial), func(i int) error {
		a.buckets[i] = a.partial[i].index.Buckets(&a.partial[i].probe, buckets)
		return a.site.Memory.Charge(4 * a.partial[i].index.Len())
	})
}

func (a *aggregation) Produce(lane *flow.Lane) error {
	merged := a.newTotals(lane)
	for _, c := range a.keyColumns {
		merged.keys = append(merged.keys, vector.New(c.Type))
	}
	buckets := len(a.buckets[0])
	return lane.EachUnit(buckets, func(bucket int) error {
		return lane.RunUnit(bucket, bucket*lane.Partitions/buckets, func() error {
			for i, part := range a.partial {
				if err := merged.absorb(part, a.buckets[i][bucket]); err != nil {
					return err
				}
			}
			if len(a.Keys) == 0 {
				if err := merged.resize(1); err != nil {
					return err
				}
			}
			return merged.drain()
		})
	})
}

// absorb merges some of another worker's groups into t.
func (t *totals) absorb(part *totals, groups []int32) error {
	return t.lane.InBatches(len(groups), func(low, high int) error {
		from := groups[low:high]
		for i, v := range t.keys {
			v.Take(part.index.Keys[i], from)
		}
		into := t.index.Add(&t.probe, t.keys, len(from))
		if err := t.resize(t.index.Len()); err != nil {
			return err
		}
		t.rows.Merge(into, &part.rows, from)
		for i, accumulator := range t.accumulators {
			accumulator.Merge(into, part.accumulators[i], from)
		}
		return nil
	})
}
