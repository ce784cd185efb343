package spill

import (
	"sort"

	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// Fetch calls a function with each of some compressed pages, in order.
type Fetch func(pages []scratch.Extent, each func(index int, packed []byte) error) error

// Importer is one goroutine's way to give a sorter the runs that other processes have shipped.
type Importer struct {
	*runMaker
	reader  Reader
	encoded []byte
	block   vector.Block
	keys    []int // where the samples' columns are in a block
}

// NewImporter returns an importer, which must be closed.
func (s *Sorter) NewImporter() *Importer {
	im := &Importer{runMaker: s.newRunMaker(s.store), reader: Reader{sorter: s}}
	for _, c := range im.samples.keys.Columns {
		im.keys = append(im.keys, vector.IndexOf(s.store.Columns, c.ID))
	}
	return im
}

// Close frees what the importer holds.
func (im *Importer) Close() { im.writer.Close() }

// Import takes a shipment's rows of a range, and fetches only the pages that may have some.
func (im *Importer) Import(shipment *Shipment, of Range, fetch Fetch) error {
	s := im.sorter
	firsts, start := &shipment.Firsts.appendTo(s.leading(len(s.keys))).Batch, 0
	var extents []scratch.Extent
	var rows []int
	endsRun := map[int]bool{}
	for _, pages := range shipment.Runs {
		before := func(at *cut) int {
			return sort.Search(pages, func(i int) bool { return keys.CompareAcross(s.keys[:at.Keys], firsts, start+i, at.Batch, at.Row) >= 0 })
		}
		low, high := 0, pages
		if of.from != nil {
			low = max(before(of.from)-1, 0)
		}
		if of.to != nil {
			high = before(of.to)
		}
		for _, page := range shipment.Pages[start+low : start+high] {
			extents, rows = append(extents, page.Extent), append(rows, page.Rows)
		}
		start, endsRun[len(extents)-1] = start+pages, true
	}
	im.longest = max(im.longest, shipment.Longest)
	return fetch(extents, func(i int, packed []byte) (err error) {
		if im.encoded, err = scratch.Unpack(im.encoded, packed); err != nil {
			return err
		}
		im.block.Decode(im.encoded, rows[i])
		if err = im.adopt(im.rowsBefore(of.from, 0), im.rowsBefore(of.to, rows[i])); endsRun[i] && len(im.run.pages) > 0 {
			im.end()
		}
		return err
	})
}

func (im *Importer) rowsBefore(at *cut, otherwise int) int {
	if at == nil {
		return otherwise
	}
	return sort.Search(im.block.Rows, func(row int) bool { return im.reader.compare(&im.block, row, at) >= 0 })
}

// perColumn is about what a block in memory takes to say where one of its columns is.
const perColumn = 128

// adopt lengthens the run by some of the block's rows, as one page and one stretch.
func (im *Importer) adopt(low, high int) error {
	if low >= high {
		return nil
	}
	block, w, sampled := &im.block, im.writer, im.samples.keys
	before := sampled.Used()
	for i, c := range sampled.Columns {
		block.AppendColumn(sampled.Vectors[c.ID], im.keys[i], low, low+1)
	}
	sampled.Rows++
	im.samples.stretches = append(im.samples.stretches, stretch{im.run.pages.Rows(), weigh(block, low, high)})
	if err := w.store.memory.Charge(sampled.Used() - before + perSample); err != nil {
		return err
	}
	if !w.store.Spilled() {
		described := perColumn * len(w.store.Columns)
		if storage, err := w.arena.Alloc(len(im.encoded)); err == nil && w.store.memory.Reserve(described, memory.Stored) {
			kept := new(vector.Block)
			kept.Decode(block.Encode(storage[:0], low, high), high-low)
			im.run.pages.Add(Page{Rows: kept.Rows, block: kept})
			return w.store.memory.Charge(described)
		}
		w.store.Spill()
	}
	page, err := w.compress(block, low, high)
	if err != nil {
		return err
	}
	im.run.pages.Add(page)
	im.run.largest = max(im.run.largest, len(w.encoded))
	return w.write(im.run.pages[len(im.run.pages)-1:])
}
