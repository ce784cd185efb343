// Package spill holds the rows that grow with a job's input: in memory while
// the budget allows, and then in a scratch file. A Store keeps them as they
// are, and a Sorter gives them back in order. Every operator falls back on these two.
package spill

import (
	"errors"
	"sort"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
)

// Store holds pages of rows. Goroutines share it, each with its own Writer or Cursor.
type Store struct {
	Columns []vector.Column

	site     *flow.Site
	priority memory.Priority
	memory   *memory.Account
	file     *scratch.File
	outlet   Outlet // the file, unless the pages are for other processes
	full     atomic.Bool
}

// NewStore returns an empty store.
func NewStore(site *flow.Site, columns []vector.Column, priority memory.Priority) *Store {
	file := site.NewScratchFile()
	return &Store{Columns: columns, site: site, priority: priority, memory: site.Memory.Part(), file: file, outlet: file}
}

// Outlet takes the pages that do not stay in memory.
type Outlet interface {
	// Write adds a buffer's records, empties it, and returns the offset at which they start.
	Write(*scratch.Buffer) (int64, error)
}

// SendTo has all rows go to an outlet, from which the store cannot read them back.
func (s *Store) SendTo(outlet Outlet) {
	s.outlet = outlet
	s.Spill()
}

// Spilled reports whether rows have begun to go to the disk.
func (s *Store) Spilled() bool { return s.full.Load() }

// Spill sends all further rows to the disk.
func (s *Store) Spill() { s.full.Store(true) }

// Close frees the pages, and what the store's writers and cursors hold.
func (s *Store) Close() {
	s.file.Close()
	s.memory.Close()
}

// Page is some rows of a store.
type Page struct {
	First, Rows int // First is the number of its first row, in whatever series it is part of

	block  *vector.Block // nil if it is on the disk
	extent scratch.Extent
}

// Extent returns where a page lies that is not in memory.
func (p Page) Extent() scratch.Extent { return p.extent }

// Pages is a series of rows, numbered from 0.
type Pages []Page

// Rows returns how many there are.
func (p Pages) Rows() int {
	if len(p) == 0 {
		return 0
	}
	return p[len(p)-1].First + p[len(p)-1].Rows
}

// BatchRows returns how many rows the average page has. So many fit in memory at once, however wide they are.
func (p Pages) BatchRows() int { return max(p.Rows()/max(len(p), 1), 1) }

// Add puts a page at the end.
func (p *Pages) Add(page Page) {
	page.First = p.Rows()
	*p = append(*p, page)
}

// Holding returns the index of a row's page.
func (p Pages) Holding(row int) int {
	return sort.Search(len(p), func(i int) bool { return p[i].First > row }) - 1
}

// Writer is one goroutine's way to add to a store.
type Writer struct {
	store     *Store
	gauge     memory.Gauge
	packer    vector.Packer
	arena     memory.Arena
	bench     memory.Bench
	selection []int32
	encoded   []byte
	buffer    scratch.Buffer
}

// NewWriter returns a writer.
func (s *Store) NewWriter() *Writer {
	return &Writer{store: s, gauge: memory.Gauge{Account: s.memory}, packer: vector.Packer{Columns: s.Columns}, arena: memory.Arena{Account: s.memory, Priority: s.priority}}
}

// Put makes a page of a batch, which is not empty.
func (w *Writer) Put(b *vector.Batch) (Page, error) {
	w.selection = vector.Sequence(w.selection, 0, b.Rows)
	block, kept, err := w.pack(b, w.selection)
	if kept || err != nil {
		return Page{Rows: b.Rows, block: block}, err
	}
	page, err := w.compress(block, 0, b.Rows)
	if err != nil {
		return Page{}, err
	}
	pages := Pages{page}
	err = w.write(pages)
	return pages[0], err
}

// pack makes a block of some rows. Unless it is kept in memory, it lasts only until the next call.
func (w *Writer) pack(b *vector.Batch, rows []int32) (block *vector.Block, kept bool, err error) {
	if !w.store.Spilled() {
		w.packer.Memory = &w.arena
		if block, err = w.packer.Pack(b, rows); !errors.Is(err, memory.ErrFull) {
			return block, true, err
		}
		w.store.Spill()
	}
	w.bench.Clear()
	w.packer.Memory = &w.bench
	block, err = w.packer.Pack(b, rows)
	return block, false, err
}

// compress makes a page of a block's rows from low up to high. It is yet to be written.
func (w *Writer) compress(block *vector.Block, low, high int) (Page, error) {
	w.encoded = block.Encode(w.encoded[:0], low, high)
	extent, err := w.buffer.Add(w.encoded)
	return Page{Rows: high - low, extent: extent}, err
}

// write puts on the disk all the pages that have been compressed since it last did.
func (w *Writer) write(pages Pages) error {
	offset, err := w.store.outlet.Write(&w.buffer)
	if err != nil {
		return err
	}
	for i := range pages {
		pages[i].extent = pages[i].extent.After(offset)
	}
	return w.gauge.Set(w.bench.Size() + cap(w.encoded) + cap(w.buffer))
}

// Close frees what the writer holds. Its pages stay.
func (w *Writer) Close() {
	_ = w.gauge.Set(0) // giving back cannot fail
	*w = Writer{}
}

// Cursor is one goroutine's way to read a store. It remembers the last page that it read from the disk.
type Cursor struct {
	store   *Store
	buffer  *scratch.Buffer
	gauge   memory.Gauge
	loaded  scratch.Extent
	encoded []byte
	block   vector.Block
}

// NewCursor returns a cursor.
func (s *Store) NewCursor() *Cursor {
	return &Cursor{store: s, buffer: new(scratch.Buffer), gauge: memory.Gauge{Account: s.memory}}
}

// Block returns a page's rows. They last until the next call.
func (c *Cursor) Block(page Page) (*vector.Block, error) {
	if page.block != nil {
		return page.block, nil
	}
	if page.extent == c.loaded {
		return &c.block, nil
	}
	var err error
	c.loaded = scratch.Extent{}
	if c.encoded, err = c.store.file.Read(c.encoded, page.extent, c.buffer); err != nil {
		return nil, err
	}
	c.block.Decode(c.encoded, page.Rows)
	c.loaded = page.extent
	return &c.block, c.gauge.Set(cap(c.encoded))
}

// Load makes a table the rows of a page.
func (c *Cursor) Load(t *vector.Table, page Page) error {
	t.Clear()
	return c.Append(t, Pages{page}, page.First, page.First+page.Rows)
}

// Append adds to a table, of the store's columns, the rows from low up to high of a series.
func (c *Cursor) Append(t *vector.Table, pages Pages, low, high int) error {
	for i := pages.Holding(low); low < high; i++ {
		page := pages[i]
		block, err := c.Block(page)
		if err != nil {
			return err
		}
		end := min(high, page.First+page.Rows)
		t.AppendBlock(block, low-page.First, end-page.First)
		low = end
	}
	return nil
}
