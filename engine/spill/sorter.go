package spill

import (
	"sync"
	"sync/atomic"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// Sorter sorts any number of rows. Those that tie come back in no particular order.
//
// Each worker sorts what it receives in runs that fit its cache, and packs them.
// A run is cut into stretches, whose first rows are samples; on the disk, a stretch is
// a page. The samples cut the key range into pieces of about a run's size, which workers merge independently.
type Sorter struct {
	Partitioned bool // every value of the first key, which has few, must be sampled

	site       *flow.Site
	store      *Store
	keys       []keys.Order
	keyIndexes []int        // in the store's columns
	made       atomic.Int64 // runs
	indexed    atomic.Int64 // bytes that say where the fed pages are
	shipped    int          // if its pages are for other processes: the weight of one

	mu      sync.Mutex
	feeders []*Feeder
	longest int // the weight of the most rows that were sorted at once
	runs    []run
	samples samples
	order   []int32 // of the samples
	before  []int   // by place in that order: the weight of the samples before it
}

// run is rows in order.
type run struct {
	pages          Pages
	first, samples int // the number of its first sample, and how many it has
	largest        int // the bytes of its largest page on the disk, once read
}

// samples is the first row of each stretch.
type samples struct {
	keys      *vector.Table
	stretches []stretch
}

type stretch struct{ row, weight int }

// rowOverhead is what sorting takes for each row. With the rows' own bytes it makes their weight.
const rowOverhead = 28

const (
	runBatches    = 32
	runBytes      = 4 << 20
	samplesPerRun = 128
	// Every piece reads from every run, so runs must grow with the input for that to stay linear.
	runsPerSize = 128
	// Each run costs a piece a page more than it needs, so those on the disk start larger.
	spilledRunSize = 4
)

// NewSorter returns an empty sorter.
func NewSorter(site *flow.Site, columns []vector.Column, order []keys.Order) *Sorter {
	s := &Sorter{site: site, store: NewStore(site, columns, memory.Stored), keys: order}
	for _, key := range order {
		s.keyIndexes = append(s.keyIndexes, vector.IndexOf(columns, key.Column))
	}
	s.samples = s.newSamples()
	return s
}

func (s *Sorter) newSamples() samples {
	return samples{keys: s.site.NewTable(vector.Having(s.store.Columns, keys.Columns(s.keys)))}
}

// Columns returns those of its rows.
func (s *Sorter) Columns() []vector.Column { return s.store.Columns }

// Rows returns how many a finished sorter has.
func (s *Sorter) Rows() (rows int) {
	for _, r := range s.runs {
		rows += r.pages.Rows()
	}
	return rows
}

// Weight returns the bytes that a finished sorter's rows would take to sort in memory.
func (s *Sorter) Weight() int { return s.before[len(s.order)] }

// Weigh returns the bytes that a table's rows take to sort.
func Weigh(t *vector.Table) int { return t.Used() + t.Rows*rowOverhead }

// Close frees the rows, and what the sorter's feeders and readers hold.
func (s *Sorter) Close() {
	s.store.Close()
	s.runs, s.feeders, s.samples = nil, nil, samples{}
}

// Feeder is one goroutine's way to add to a sorter.
type Feeder struct {
	sorter *Sorter
	rows   *vector.Table
	radix  keys.Sorter
	maker  *runMaker
	gauge  memory.Gauge
	packed int // the weight of its runs
}

// NewFeeder returns a feeder.
func (s *Sorter) NewFeeder() *Feeder {
	f := &Feeder{sorter: s, rows: s.site.NewTable(s.store.Columns), maker: s.newRunMaker(s.store), gauge: memory.Gauge{Account: s.store.memory}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.feeders = append(s.feeders, f)
	return f
}

// Add takes a copy of a batch.
func (f *Feeder) Add(b *vector.Batch) error {
	f.rows.Append(b)
	return f.flushIfFull()
}

// AddRows takes a copy of some rows.
func (f *Feeder) AddRows(b *vector.Batch, rows []int32) error {
	f.rows.AppendRows(b, rows)
	return f.flushIfFull()
}

// Weight returns that of all the rows that it has taken.
func (f *Feeder) Weight() int { return f.packed + Weigh(f.rows) }

func (f *Feeder) flushIfFull() error {
	s, rows, used := f.sorter, f.rows.Rows, f.rows.Used()
	size := 1 + int(s.made.Load())/runsPerSize
	if s.store.Spilled() && s.shipped == 0 {
		size += spilledRunSize - 1
	}
	if rows < size*runBatches*s.site.BatchRows && used < size*runBytes && used+rows*rowOverhead < s.site.Share() {
		return nil
	}
	return f.flush()
}

func (f *Feeder) flush() error {
	if f.rows.Rows == 0 {
		return nil
	}
	defer f.rows.Clear()
	f.packed = f.Weight()
	if err := f.maker.add(&f.rows.Batch, f.radix.Sort(&f.rows.Batch, f.sorter.keys)); err != nil {
		return err
	}
	f.maker.end()
	return f.gauge.Set(f.rows.Size() + f.radix.Size())
}

// Finish ends the feeding, with so many goroutines at its service.
func (s *Sorter) Finish(workers int) error {
	err := flow.Parallel(workers, len(s.feeders), func(i int) error {
		f := s.feeders[i]
		if err := f.flush(); err != nil {
			return err
		}
		f.maker.writer.Close()
		err := f.gauge.Set(0)
		*f = Feeder{}
		return err
	})
	s.feeders = nil
	for err == nil && s.shipped == 0 && s.hasTooManyRuns() {
		err = s.mergeRuns(workers)
	}
	if err != nil {
		return err
	}
	s.orderSamples()
	return nil
}

func (s *Sorter) orderSamples() {
	s.order = new(keys.Sorter).Sort(&s.samples.keys.Batch, s.keys)
	s.before = make([]int, len(s.order)+1)
	for i, sample := range s.order {
		s.before[i+1] = s.before[i] + s.samples.stretches[sample].weight
	}
}
