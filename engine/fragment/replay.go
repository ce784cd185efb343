package fragment

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// replay gives the rows that others have shipped from some ports, each unit as it was. Its outputs stand for those ports.
type replay struct {
	exchange *exchange.Exchange
	ports    []portID
	supply   func(context.Context, *replaying) error // calls play, in the order of the rows
}

func (r *replay) Open(site *flow.Site) (flow.Instance, error) {
	x := &replaying{replay: r, site: site, units: make(chan shippedUnit)}
	x.ctx, x.stop = context.WithCancel(site.RunContext())
	return x, nil
}

type replaying struct {
	flow.State
	*replay
	site      *flow.Site
	ctx       context.Context
	stop      context.CancelFunc
	start     sync.Once
	supplying sync.WaitGroup
	units     chan shippedUnit
	played    int
	err       error
}

// shippedUnit is the pages of one unit, which are in one parcel.
type shippedUnit struct {
	index  int
	parcel *openParcel
	pages  []shippedPage
}

type shippedPage struct {
	page
	output int
	parcel *openParcel
}

// openParcel is open from its first unit to its last.
type openParcel struct {
	reader func() (*exchange.Reader, error)
	unread atomic.Int64 // pages
}

func (p *openParcel) done(pages int) {
	if p.unread.Add(-int64(pages)) == 0 {
		if reader, err := p.reader(); err == nil {
			reader.Close()
		}
	}
}

// pagesIn returns those of a parcel that are from the replay's ports.
func (r *replaying) pagesIn(p exchange.Parcel, index *manifest) (pages []shippedPage) {
	open := &openParcel{reader: sync.OnceValues(func() (*exchange.Reader, error) {
		access := files.Scattered
		if len(index.Sorted)+len(index.Records) == 0 {
			access = files.Forward
		}
		return r.exchange.NewReader(r.site.RunContext(), p, access)
	})}
	for output, port := range r.ports {
		for _, shipped := range index.Rows[port] {
			pages = append(pages, shippedPage{shipped, output, open})
		}
	}
	open.unread.Store(int64(len(pages)))
	return pages
}

// playAll plays some parcels, whose units may lie between each other's.
func (r *replaying) playAll(ctx context.Context, parcels []exchange.Parcel) error {
	pages := make([][]shippedPage, len(parcels))
	err := flow.Parallel(readers(r.site), len(parcels), func(i int) error {
		index, err := exchange.IndexOf[manifest](ctx, r.exchange, parcels[i])
		if err == nil {
			pages[i] = r.pagesIn(parcels[i], index)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.play(ctx, slices.Concat(pages...))
}

// play hands the workers some pages, a unit at a time.
func (r *replaying) play(ctx context.Context, pages []shippedPage) error {
	slices.SortStableFunc(pages, func(a, b shippedPage) int { return cmp.Compare(a.Serial, b.Serial) })
	for len(pages) > 0 {
		n := 1
		for n < len(pages) && pages[n].Serial == pages[0].Serial && pages[n].parcel == pages[0].parcel {
			n++
		}
		select {
		case r.units <- shippedUnit{r.played, pages[0].parcel, pages[:n]}:
			r.played, pages = r.played+1, pages[n:]
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (r *replaying) Produce(lane *flow.Lane) error {
	r.start.Do(func() {
		r.supplying.Go(func() {
			defer close(r.units)
			r.err = flow.Guarded(func() error { return r.supply(r.ctx, r) })
		})
	})
	p := player{lane: lane, gauge: lane.NewGauge()}
	for _, port := range lane.Node.Outputs {
		p.tables = append(p.tables, lane.NewTable(port.Columns))
	}
	for u := range r.units {
		if err := lane.RunUnit(u.index, u.pages[0].Partition, func() error { return p.emit(u) }); err != nil {
			r.stop()
			return err
		}
	}
	return r.err
}

func (r *replaying) Close() {
	r.stop()
	r.supplying.Wait()
}

// player is one worker of a replay.
type player struct {
	lane    *flow.Lane
	gauge   memory.Gauge
	tables  []*vector.Table // by output
	packed  exchange.Buffers
	encoded []byte
	block   vector.Block
}

func (p *player) emit(u shippedUnit) error {
	defer u.parcel.done(len(u.pages))
	reader, err := u.parcel.reader()
	if err != nil {
		return err
	}
	extents := make([]scratch.Extent, len(u.pages))
	for i, shipped := range u.pages {
		extents[i] = shipped.Extent
	}
	return reader.Each(extents, &p.packed, func(i int, record []byte) (err error) {
		shipped := u.pages[i]
		if p.encoded, err = scratch.Unpack(p.encoded, record); err != nil {
			return err
		}
		rows := p.tables[shipped.output]
		p.block.Decode(p.encoded, shipped.Rows)
		rows.Clear()
		rows.AppendBlock(&p.block, 0, shipped.Rows)
		if err := p.gauge.Set(p.packed.Size() + cap(p.encoded) + rows.Size()); err != nil {
			return err
		}
		p.lane.Tally.Read += int64(shipped.Rows)
		return p.lane.Pass(shipped.output, &rows.Batch)
	})
}
