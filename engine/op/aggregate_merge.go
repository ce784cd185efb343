package op

import (
	"slices"

	"github.com/partita-etl/partita/engine/aggregate"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// mostTotalsBytes keeps the groups, and the pairs of each distinct count, within an index's numbers. None takes less than 16 bytes.
const mostTotalsBytes int64 = 16 * keys.MaxKeys / 2

// hashedTotals totals rows by hash until its memory is used up. After that it takes no new
// groups: their rows overflow as they are, and are totalled when the groups are merged.
type hashedTotals struct {
	*totals
	exchange *totalsExchange
	overflow *hashFeeder // nil until it is needed
	full     bool
	ceiling  int // the size up to which, once full, it goes on totalling the groups that it has
	part     *vector.Table
	picked   []int32
	groups   []int32
}

func (t *hashedTotals) Push(_ int, b *vector.Batch) error {
	if !t.full {
		if t.defers() {
			return t.overflowing().add(b, 0)
		}
		if int64(t.size) < mostTotalsBytes && t.gauge.MayReach(t.sizeAfter(b.Rows), 2*t.lane.Share()) {
			return t.addByHash(b)
		}
		t.becomeFull()
	}
	if t.size >= t.ceiling {
		return t.overflowing().add(b, 0)
	}
	t.keys = b.Gather(t.keys, t.Keys)
	t.picked, t.groups = t.picked[:0], t.groups[:0]
	numbers := t.index.Find(&t.probe, t.keys, b.Rows)
	for row, group := range numbers {
		if group >= 0 {
			t.picked, t.groups = append(t.picked, int32(row)), append(t.groups, group)
		}
	}
	if err := t.add(t.part.Filter(b, t.picked), t.groups); err != nil {
		return err
	}
	t.picked = vector.Select(t.picked, numbers, -1)
	return t.overflowing().add(t.part.Filter(b, t.picked), 0)
}

// defers reports whether rows had better overflow at once. Each would miss the cache among so many groups,
// but not among those of its bucket. Only a few are kept for each group, so memory still follows the groups.
func (t *hashedTotals) defers() bool {
	const cachedBatches, weightPerGroup = 64, 768
	groups := t.index.Len()
	return t.Grouping == Anywhere && groups > cachedBatches*t.lane.BatchRows &&
		t.overflowing().feeder.Weight() < min(weightPerGroup*groups, t.lane.Share())
}

// sizeAfter returns what the storage, which grows by doubling, may come to with so many more rows.
func (t *hashedTotals) sizeAfter(rows int) int {
	if rows > min(t.index.Room(), cap(t.rows.Counts)-len(t.rows.Counts)) || slices.ContainsFunc(t.accumulators, isShedder) {
		return 2 * t.size
	}
	size := t.size
	for _, key := range t.index.Keys {
		size += len(key.Data)
	}
	return size
}

func (t *hashedTotals) overflowing() *hashFeeder {
	if t.overflow == nil {
		t.overflow = t.exchange.overflow.newFeeder()
	}
	return t.overflow
}

func (t *hashedTotals) becomeFull() {
	if t.Grouping == InUnit {
		t.newExchange().join(t)
	}
	t.full, t.part, t.ceiling = true, t.lane.NewTable(t.columns), 0
	if !slices.ContainsFunc(t.accumulators, isShedder) {
		t.ceiling = t.size + t.lane.Share()/2 // texts that are kept may grow
	}
}

func isShedder(a aggregate.Accumulator) bool {
	_, sheds := a.(aggregate.Shedder)
	return sheds
}

func (t *hashedTotals) EndUnit() error {
	switch {
	case t.Grouping == Anywhere:
		return nil
	case !t.full:
		return t.drain()
	}
	defer t.exchange.overflow.Close()
	if err := t.exchange.shareOut(1); err != nil {
		return err
	}
	merger := t.exchange.newMerger(t.lane)
	for bucket := range t.exchange.count {
		if err := merger.merge(bucket); err != nil {
			return err
		}
	}
	t.overflow, t.full = nil, false
	t.renew()
	return merger.gauge.Set(0)
}

// totalsExchange shares out partial totals, and the rows that they had no room for, by hash.
type totalsExchange struct {
	*aggregation
	partial  []*totals
	overflow *hashSort
	count    int         // of buckets
	buckets  [][][]int32 // the groups of each partial in each bucket
}

func (a *aggregation) newExchange() *totalsExchange {
	return &totalsExchange{aggregation: a, overflow: newHashSort(a.site, a.columns, a.Keys, a.newHasher(), nil)}
}

func (x *totalsExchange) join(t *hashedTotals) {
	x.partial, t.exchange = append(x.partial, t.totals), x
}

const (
	groupsPerBucket = 16 << 10 // keeps the merging of a bucket within a core's cache
	bucketsPerShare = 4        // the phase that merges them has other operators too, and so smaller shares
)

func (x *totalsExchange) shareOut(workers int) error {
	if err := x.overflow.Finish(workers); err != nil {
		return err
	}
	// Each spilled row may be a group of its own.
	groups, bytes := x.overflow.Rows(), x.overflow.Weight()
	for _, accumulator := range x.newAccumulators() {
		empty := accumulator.Size()
		accumulator.Resize(1)
		bytes += groups * (accumulator.Size() - empty)
	}
	x.count = max(x.site.Partitions, min(x.overflow.PieceCount(), groups))
	for _, t := range x.partial {
		x.count, groups, bytes = max(x.count, t.index.Len()/groupsPerBucket), groups+t.index.Len(), bytes+t.size
	}
	if x.count = max(x.count, min(bucketsPerShare*bytes/x.site.Share(), groups)); len(x.Keys) == 0 {
		x.count = 1
	}
	x.buckets = make([][][]int32, len(x.partial))
	return flow.Parallel(workers, len(x.partial), func(i int) error {
		t := x.partial[i]
		x.buckets[i] = t.index.Buckets(&t.probe, x.count)
		return t.gauge.Set(t.size + 4*t.index.Len())
	})
}

func (a *aggregation) Finish() error {
	if a.Grouping != Anywhere || a.Half == First {
		return nil
	}
	return a.shared.shareOut(a.site.Workers)
}

func (a *aggregation) Produce(lane *flow.Lane) error {
	merger, buckets := a.shared.newMerger(lane), a.shared.count
	return lane.EachUnit(buckets, func(bucket int) error {
		return lane.RunUnit(bucket, bucket*lane.Partitions/buckets, func() error { return merger.merge(bucket) })
	})
}

// totalsMerger finishes the groups of one bucket at a time.
type totalsMerger struct {
	*totals
	exchange *totalsExchange
	overflow *spill.Reader
	taken    []*vector.Vector
}

func (x *totalsExchange) newMerger(lane *flow.Lane) *totalsMerger {
	m := &totalsMerger{totals: x.newTotals(lane), exchange: x, overflow: x.overflow.NewReader()}
	m.shedWhenFull()
	for _, c := range x.keyColumns {
		m.taken = append(m.taken, vector.New(c.Type))
	}
	return m
}

func (m *totalsMerger) merge(bucket int) error {
	x := m.exchange
	for i, part := range x.partial {
		if err := m.absorb(part, x.buckets[i][bucket]); err != nil {
			return err
		}
	}
	if err := m.overflow.Unsorted(x.overflow.Between(keys.BucketStart(bucket, x.count), keys.BucketStart(bucket+1, x.count)), m.addByHash); err != nil {
		return err
	}
	if len(m.Keys) == 0 {
		if err := m.resize(1); err != nil {
			return err
		}
	}
	return m.drain()
}

// absorb merges some of a worker's groups.
func (m *totalsMerger) absorb(part *totals, groups []int32) error {
	return m.lane.InBatches(len(groups), func(low, high int) error {
		from := groups[low:high]
		for i, v := range m.taken {
			v.Take(part.index.Keys[i], from)
		}
		into := m.index.Add(&m.probe, m.taken, len(from))
		if err := m.resize(m.index.Len()); err != nil {
			return err
		}
		m.rows.Merge(into, &part.rows, from)
		for i, accumulator := range m.accumulators {
			accumulator.Merge(into, part.accumulators[i], from)
		}
		return nil
	})
}
