package fragment

import (
	"cmp"
	"context"
	"sync"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/op"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/spill"
)

// merge is the second half of a sort: it gives one slice of the rows that others have shipped.
type merge struct {
	*op.Sort
	exchange *exchange.Exchange
	number   int
	from     []exchange.Parcel
	cuts     spill.Keys
	slice    int
}

func (m *merge) Open(site *flow.Site) (flow.Instance, error) {
	sorter := m.NewSorter(site, site.Node.Inputs[0].Columns)
	x := &merging{Producer: m.Over(site, sorter, m.slice, m.cuts.Rows+1).(flow.Producer)}
	x.load = sync.OnceValue(func() error { return m.load(site, sorter) })
	return x, nil
}

type merging struct {
	flow.State
	flow.Producer
	load func() error // in its own phase, to suit the working space there
}

func (m *merging) Produce(lane *flow.Lane) error {
	if err := m.load(); err != nil {
		return err
	}
	return m.Producer.Produce(lane)
}

// readers returns how many parcels to read at once. Each read mostly waits.
func readers(site *flow.Site) int {
	const readerBytes, most = 16 << 20, 16
	return max(min(site.Share()/readerBytes, most), site.Workers)
}

func (m *merge) load(site *flow.Site, sorter *spill.Sorter) error {
	ctx, slice := site.RunContext(), sorter.Slice(m.cuts, m.Group, m.slice)
	n := min(readers(site), len(m.from))
	err := flow.Parallel(max(n, 1), n, func(first int) (err error) {
		importer := sorter.NewImporter()
		defer importer.Close()
		var buffers exchange.Buffers
		for i := first; i < len(m.from) && err == nil; i += n {
			err = m.take(ctx, importer, slice, m.from[i], &buffers)
		}
		return err
	})
	if err != nil {
		return err
	}
	site.Tally.Read = int64(sorter.Rows())
	return sorter.Finish(site.Workers)
}

func (m *merge) take(ctx context.Context, importer *spill.Importer, slice spill.Range, p exchange.Parcel, buffers *exchange.Buffers) error {
	index, err := exchange.IndexOf[manifest](ctx, m.exchange, p)
	if err != nil {
		return err
	}
	reader, err := m.exchange.NewReader(ctx, p, files.Scattered)
	if err != nil {
		return err
	}
	defer reader.Close()
	return importer.Import(index.Sorted[m.number], slice, func(pages []scratch.Extent, each func(int, []byte) error) error {
		return cmp.Or(ctx.Err(), reader.Each(pages, buffers, each))
	})
}
