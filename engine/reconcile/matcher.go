package reconcile

import (
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// sortedIDs is the columns of the sorter: the hash of the keys, the record, and its origin with its side in the lowest bit.
type sortedIDs struct{ place, record, mark vector.ID }

func (s sortedIDs) columns() []vector.Column {
	integer := schema.Of(schema.Int64)
	return []vector.Column{{ID: s.place, Type: integer}, {ID: s.record, Type: schema.Of(schema.Binary)}, {ID: s.mark, Type: integer}}
}

// matcher is the operator that holds both sides, and its own instance. Its output, if it has one, is the listing.
type matcher struct {
	flow.State
	*Comparison
	ids     sortedIDs
	sides   []int // by input
	listing *listing

	site   *flow.Site
	sorter *spill.Sorter
	units  func() ([]spill.Unit, error)

	mu    sync.Mutex
	found *Findings
}

func (m *matcher) Open(site *flow.Site) (flow.Instance, error) {
	m.site, m.sorter = site, spill.NewSorter(site, m.ids.columns(), keys.Ascending(m.ids.place, m.ids.record))
	m.units = sync.OnceValues(func() ([]spill.Unit, error) { return m.sorter.Units(1, 2*site.Partitions) })
	return m, nil
}

type feeder struct {
	*matcher
	lane     *flow.Lane
	encoders []*encoder // by input
	encoded  *vector.Table
	sorted   *spill.Feeder
	gauge    memory.Gauge
}

func (m *matcher) Consumer(lane *flow.Lane) flow.Consumer {
	f := &feeder{matcher: m, lane: lane, encoded: lane.NewTable(m.ids.columns()), sorted: m.sorter.NewFeeder(), gauge: lane.NewGauge()}
	for _, side := range m.sides {
		f.encoders = append(f.encoders, m.newEncoder(side))
	}
	return f
}

func (f *feeder) Push(input int, b *vector.Batch) error {
	held, err := f.encoders[input].encode(f.lane, b, &f.encoded.Batch, f.ids)
	if err != nil {
		return err
	} else if err := f.gauge.Set(held + f.encoded.Size()); err != nil {
		return err
	}
	f.lane.Tally.Merged += int64(b.Rows)
	return f.sorted.Add(&f.encoded.Batch)
}

func (m *matcher) Finish() error { return m.sorter.Finish(m.site.Workers) }

func (m *matcher) Produce(lane *flow.Lane) error {
	units, err := m.units()
	if err != nil {
		return err
	}
	reader, p := m.sorter.NewReader(), m.newPairer(lane)
	defer reader.Close()
	err = lane.EachUnit(len(units), func(index int) error {
		return lane.RunUnit(index, 0, func() error {
			if err := reader.Pieces(units[index].Range, p.take); err != nil {
				return err
			}
			return p.endUnit()
		})
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.found.add(p.found, m.Samples)
	return err
}
