package fragment

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/spill"
	"github.com/partita-etl/partita/engine/vector"
)

// shipRows leaves its input in a parcel, batch by batch.
type shipRows struct {
	to   *packing
	port portID
}

func (s *shipRows) Open(site *flow.Site) (flow.Instance, error) {
	store := spill.NewStore(site, site.Node.Inputs[0].Columns, memory.Stored)
	store.SendTo(s.to)
	return &shippingRows{shipRows: s, store: store}, nil
}

type shippingRows struct {
	flow.State
	*shipRows
	store    *spill.Store
	shippers []*rowShipper
}

type rowShipper struct {
	lane   *flow.Lane
	writer *spill.Writer
	pages  []page
}

func (s *shippingRows) Consumer(lane *flow.Lane) flow.Consumer {
	s.shippers = append(s.shippers, &rowShipper{lane: lane, writer: s.store.NewWriter()})
	return s.shippers[len(s.shippers)-1]
}

func (s *rowShipper) Push(_ int, b *vector.Batch) error {
	made, err := s.writer.Put(b)
	s.pages = append(s.pages, page{s.lane.Unit().Serial, s.lane.Unit().Partition, b.Rows, made.Extent()})
	s.lane.Tally.Written += int64(b.Rows)
	return err
}

func (s *shippingRows) Finish() error {
	for _, shipper := range s.shippers {
		s.to.Rows[s.port] = append(s.to.Rows[s.port], shipper.pages...)
	}
	return s.to.finish()
}

// shipSorted is the first half of a sort: it leaves its input in a parcel as sorted runs.
type shipSorted struct {
	*op.Sort
	to     *packing
	number int
	shape  runShape
}

// runShape is how a sort's rows lie in a parcel.
type runShape struct {
	PageWeight int
	Merged     bool // into as good as one run, so that each of many readers needs one read
}

func (s *shipSorted) Open(site *flow.Site) (flow.Instance, error) {
	columns := site.Node.Inputs[0].Columns
	x := &shippingSorted{shipSorted: s, site: site, shipped: s.NewSorter(site, columns)}
	x.shipped.ShipTo(s.to, s.shape.PageWeight)
	if x.fed = x.shipped; s.shape.Merged {
		x.fed = s.NewSorter(site, columns)
	}
	x.Receiver = s.Over(site, x.fed, 0, 1).(flow.Receiver)
	return x, nil
}

type shippingSorted struct {
	flow.State
	flow.Receiver
	*shipSorted
	site         *flow.Site
	fed, shipped *spill.Sorter
}

func (s *shippingSorted) Finish() error {
	err := s.fed.Finish(s.site.Workers)
	if err == nil && s.shape.Merged {
		err = s.fed.MergeInto(s.shipped, s.site.Workers)
	}
	if err != nil {
		return err
	}
	s.site.Tally.Written, s.to.Sorted[s.number] = int64(s.shipped.Rows()), s.shipped.Shipment(s.Group)
	return s.to.finish()
}

// recordSink is where a task's writer puts its part of a file.
type recordSink struct {
	to      *packing
	extents []scratch.Extent
	packed  scratch.Buffer
}

func (s *recordSink) Write(records []byte) (int, error) {
	if len(records) == 0 {
		return 0, nil
	}
	stored := records
	if s.to.Compressed {
		s.packed = s.packed[:0]
		if _, err := s.packed.Add(records); err != nil {
			return 0, err
		}
		stored = s.packed
	}
	extent, err := s.to.Add(stored)
	s.extents = append(s.extents, extent)
	return len(records), err
}
