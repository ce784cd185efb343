package spill

import (
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

// runMaker packs and samples one goroutine's runs.
type runMaker struct {
	sorter  *Sorter
	writer  *Writer
	run     run
	samples samples
	longest int
	merges  bool // its rows come from other runs
	sampled []int32
}

func (s *Sorter) newRunMaker(store *Store) *runMaker {
	return &runMaker{sorter: s, writer: store.NewWriter(), samples: s.newSamples()}
}

// add lengthens the run by some rows, in that order.
func (m *runMaker) add(rows *vector.Batch, order []int32) error {
	block, kept, err := m.writer.pack(rows, order)
	if err != nil {
		return err
	}
	s, first, total := m.sorter, m.run.pages.Rows(), weigh(block, 0, block.Rows)
	weight := total / samplesPerRun
	if kept {
		m.run.pages.Add(Page{Rows: block.Rows, block: block})
	} else {
		weight = s.pageWeight()
	}
	weight = max(weight, min(leastStretchKeys*s.keyBytes(block), s.site.Share()/4))
	stride := max(block.Rows*weight/total, 1)
	// Runs of random rows are alike, so each is cut at its own offset.
	next := 1 + keys.Bucket(keys.Mix(uint64(s.made.Add(1))), stride)
	m.sampled, m.longest = m.sampled[:0], max(m.longest, total)
	for low := 0; low < block.Rows; {
		high := m.stretchEnd(rows, order, low, min(next, block.Rows))
		weighs := weigh(block, low, high)
		for ; weighs > 2*weight && high > low+1; weighs = weigh(block, low, high) {
			high = (low + high) / 2
		}
		m.sampled, m.samples.stretches = append(m.sampled, order[low]), append(m.samples.stretches, stretch{first + low, weighs})
		low, next = high, high+stride
	}
	if !kept {
		if err := m.spill(block, first, m.samples.stretches[len(m.samples.stretches)-len(m.sampled):]); err != nil {
			return err
		}
	}
	before := m.samples.keys.Used()
	m.samples.keys.AppendRows(rows, m.sampled)
	indexed := m.samples.keys.Used() - before + perSample*len(m.sampled)
	if !kept && !m.merges {
		s.indexed.Add(int64(indexed))
	}
	return m.writer.store.memory.Charge(indexed)
}

// perSample is the bytes of a sample's stretch, its page and its place in order.
const perSample = 96

// spill writes each stretch of a block, which starts at the run's row first, as a page.
func (m *runMaker) spill(block *vector.Block, first int, stretches []stretch) error {
	writeBytes := max(256<<10, 16*m.sorter.shipped)
	written := len(m.run.pages)
	for i, s := range stretches {
		high := block.Rows
		if i+1 < len(stretches) {
			high = stretches[i+1].row - first
		}
		page, err := m.writer.compress(block, s.row-first, high)
		if err != nil {
			return err
		}
		m.run.pages.Add(page)
		if m.run.largest = max(m.run.largest, len(m.writer.encoded)); high < block.Rows && len(m.writer.buffer) < writeBytes {
			continue
		}
		if err := m.writer.write(m.run.pages[written:]); err != nil {
			return err
		}
		written = len(m.run.pages)
	}
	return nil
}

// pageWeight is small, so that many runs can be merged at once. It doubles whenever
// the pages' index has taken another part of the working space, so that hardly grows.
func (s *Sorter) pageWeight() int {
	if s.shipped > 0 {
		return s.shipped
	}
	const least, most, pagesPerShare = 4 << 10, 32 << 10, 512
	share := s.site.Share()
	doublings := min(s.indexed.Load()/int64(max(share/4, 1)), 10)
	return min(min(max(share/pagesPerShare, least), most)<<doublings, share/usualFanIn)
}

// leastStretchKeys keeps samples a small part of the rows, even where the keys are most of each.
const leastStretchKeys = 32

// keyBytes returns about how long the keys of a block's row are.
func (s *Sorter) keyBytes(block *vector.Block) (bytes int) {
	for _, column := range s.keyIndexes {
		bytes += 8 + block.TextBytes(column)/block.Rows
	}
	return bytes
}

func weigh(block *vector.Block, low, high int) int {
	return block.Used(low, high) + (high-low)*rowOverhead
}

// stretchEnd returns high, or where the next partition starts before it.
func (m *runMaker) stretchEnd(rows *vector.Batch, order []int32, low, high int) int {
	if m.sorter.Partitioned {
		partitions := rows.Vectors[m.sorter.keys[0].Column].Words
		for partitions[order[high-1]] != partitions[order[low]] {
			high--
		}
	}
	return high
}

// end hands the run to the sorter, and starts another.
func (m *runMaker) end() {
	s := m.sorter
	s.mu.Lock()
	defer s.mu.Unlock()
	m.run.first, m.run.samples = len(s.samples.stretches), len(m.samples.stretches)
	s.runs, s.longest = append(s.runs, m.run), max(s.longest, m.longest)
	s.samples.keys.Append(&m.samples.keys.Batch)
	s.samples.stretches = append(s.samples.stretches, m.samples.stretches...)
	m.samples.keys.Clear()
	m.run, m.samples.stretches = run{}, m.samples.stretches[:0]
}

// usualFanIn is the fewest runs that are merged at once, unless rows or keys are very long.
const usualFanIn = 8

// fanIn returns how many of some runs can be merged at once. A reader holds a page of each.
func (s *Sorter) fanIn(runs []run) int {
	bytes := 0
	for i, r := range runs {
		if bytes += r.largest; bytes > s.site.Share() && i >= 2 {
			return i
		}
	}
	return len(runs)
}

func (s *Sorter) hasTooManyRuns() bool { return s.fanIn(s.runs) < len(s.runs) }

// mergeRuns replaces the runs with fewer and longer ones, in a file of their own.
func (s *Sorter) mergeRuns(workers int) error {
	var groups []*Sorter
	for runs := s.runs; len(runs) > 0; {
		// Groups are no larger than they need be, since the fewer runs a piece reads, the less it reads twice.
		n := min(s.fanIn(runs), max(len(s.runs)/(usualFanIn*workers), usualFanIn))
		groups, runs = append(groups, s.part(runs[:n])), runs[n:]
	}
	defer s.store.Close()
	s.store, s.runs, s.samples = NewStore(s.site, s.store.Columns, memory.Stored), nil, s.newSamples()
	s.store.Spill()
	return flow.Parallel(workers, len(groups), func(i int) error {
		groups[i].orderSamples()
		return groups[i].copyRun(Range{}, s)
	})
}

// copyRun gives another sorter the rows of a range, as one run.
func (s *Sorter) copyRun(of Range, to *Sorter) error {
	maker, reader := to.newRunMaker(to.store), s.NewReader()
	maker.merges = true
	defer maker.writer.Close()
	defer reader.Close()
	if err := reader.Pieces(of, maker.add); err != nil || len(maker.run.pages) == 0 {
		return err
	}
	maker.end()
	return nil
}

// part returns a sorter of some adjacent runs. Its pieces are small, since they are packed again.
func (s *Sorter) part(runs []run) *Sorter {
	p := &Sorter{site: s.site, store: s.store, keys: s.keys, keyIndexes: s.keyIndexes, longest: min(s.longest, s.site.Share()/2), samples: s.newSamples()}
	low, high := runs[0].first, runs[len(runs)-1].first+runs[len(runs)-1].samples
	for _, r := range runs {
		r.first -= low
		p.runs = append(p.runs, r)
	}
	p.samples.keys.Append(s.site.NewWindow(p.samples.keys.Columns).Of(&s.samples.keys.Batch, low, high))
	p.samples.stretches = s.samples.stretches[low:high]
	return p
}
