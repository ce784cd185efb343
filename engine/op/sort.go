package op

import (
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// Sort holds its input and gives it back in order, across all units. It is also
// the exchange (a sort on a partition number) and the buffer (a sort on position).
type Sort struct {
	Ordering         // its keys leave no ties that could be told apart
	Partitioned bool // the first key is the partition number
}

// Ordering is the order of an operator's output, and how that is cut into units.
type Ordering struct {
	Keys  []keys.Order
	Group int // rows equal in this many leading keys leave in one unit
}

// Open implements flow.Operator.
func (s *Sort) Open(site *flow.Site) (flow.Instance, error) {
	return s.Over(site, s.NewSorter(site, site.Node.Inputs[0].Columns), 0, 1), nil
}

// NewSorter returns an empty one for its rows.
func (s *Sort) NewSorter(site *flow.Site, columns []vector.Column) *spill.Sorter {
	sorter := spill.NewSorter(site, columns, s.Keys)
	sorter.Partitioned = s.Partitioned
	return sorter
}

// Over returns the instance whose rows are a sorter's. They are one of so many slices of the whole order.
func (s *Sort) Over(site *flow.Site, sorter *spill.Sorter, slice, slices int) flow.Instance {
	units := sync.OnceValues(func() ([]spill.Unit, error) { return sorter.Units(s.Group, 2*site.Partitions) })
	return &sorting{Sort: s, site: site, sorter: sorter, units: units, slice: slice, slices: slices}
}

type sorting struct {
	flow.State
	*Sort
	site   *flow.Site
	sorter *spill.Sorter
	units  func() ([]spill.Unit, error) // cut in its own phase, to suit the working space there

	slice, slices int
}

type sortFeeder struct{ *spill.Feeder }

func (s *sorting) Consumer(*flow.Lane) flow.Consumer { return sortFeeder{s.sorter.NewFeeder()} }

func (f sortFeeder) Push(_ int, b *vector.Batch) error { return f.Add(b) }

func (s *sorting) Finish() error { return s.sorter.Finish(s.site.Workers) }

func (s *sorting) Produce(lane *flow.Lane) error {
	units, err := s.units()
	if err != nil {
		return err
	}
	reader, out := s.sorter.NewReader(), lane.NewTable(lane.Node.Outputs[0].Columns)
	defer reader.Close()
	emit := func(rows *vector.Batch, order []int32) error {
		return lane.InBatches(len(order), func(low, high int) error { return lane.Pass(0, out.Take(rows, order[low:high])) })
	}
	return lane.EachUnit(len(units), func(index int) error {
		partition := (s.slice*len(units) + index) * lane.Partitions / (s.slices * len(units))
		if s.Partitioned {
			partition = units[index].Partition
		}
		return lane.RunUnit(index, partition, func() error { return reader.Pieces(units[index].Range, emit) })
	})
}
