package delimited

import (
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// MaxRecordBytes is the size of the longest record that can be read.
const MaxRecordBytes = tabular.MaxRecordBytes

// Source reads delimited files.
type Source struct {
	*tabular.Source
	Syntax
	Margins tabular.Margins
	Header  bool
	Width   int // fields in a record, where there is no header
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	files, err := s.List(site)
	if err != nil {
		return nil, err
	}
	if !s.InRanges(files) {
		return s.Read(site, s.TextInputs(files)), nil
	}
	r := &reading{Source: s, site: site}
	for _, f := range files {
		r.files = append(r.files, &file{File: f})
		r.estimate += f.Size/int64(site.ChunkBytes) + 1
	}
	return r, nil
}

// reading hands out the chunks of a source's files, in order.
type reading struct {
	flow.State
	*Source
	site     *flow.Site
	files    []*file
	estimate int64 // of the number of chunks

	mu     sync.Mutex
	opened int   // files
	last   chunk // handed out
	chunks int
	err    error
}

// chunk is the records that start in a range of a file. Only the chunk before
// knows for sure where the first of them is, since a newline may be inside quotes.
type chunk struct {
	*file
	index         int
	from, to      int64
	before, after chan boundary
}

// boundary is where a record starts.
type boundary struct{ offset, line int64 }

// claim returns the next chunk, which has no file at the end.
func (r *reading) claim() (chunk, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil && (r.last.file == nil || r.last.to >= r.last.Size) {
		if r.opened == len(r.files) {
			return chunk{}, nil
		}
		r.err = r.openNext()
	}
	if r.err != nil {
		return chunk{}, r.err
	}
	last := r.last
	r.last = chunk{last.file, r.chunks, last.to, min(last.to+int64(r.site.ChunkBytes), last.Size), last.after, make(chan boundary, 1)}
	r.chunks++
	return r.last, nil
}

func (r *reading) openNext() error {
	f := r.files[r.opened]
	r.opened++
	if err := f.open(r.Source); err != nil {
		return err
	}
	r.site.Tally.Read += int64(f.titles)
	r.site.Tally.Skipped += int64(f.titles)
	r.last = chunk{file: f, to: f.start, after: make(chan boundary, 1)}
	r.last.after <- boundary{f.start, f.firstLine}
	if f.start >= f.Size {
		return f.finish()
	}
	f.unread.Store((f.Size-f.start-1)/int64(r.site.ChunkBytes) + 1)
	return nil
}

func (r *reading) Produce(lane *flow.Lane) error {
	lane.Progress.Units.Store(r.estimate)
	var records chunkRecords
	parser, gauge := newRowParser(r.Source, lane, &records), lane.NewGauge()
	for {
		c, err := r.claim()
		if c.file == nil {
			return err
		}
		err = lane.RunUnit(c.index, c.index%lane.Partitions, func() error {
			if err := records.load(lane.Context(), c); err != nil {
				return err
			}
			if c.unread.Add(-1) == 0 {
				if err := c.finish(); err != nil {
					return err
				}
			}
			if err := parser.emitAll(); err != nil {
				return err
			}
			return gauge.Set(records.size() + parser.size())
		})
		if err != nil {
			return err
		}
	}
}

func (r *reading) Close() {
	for _, f := range r.files {
		f.Close()
	}
}
