package excel

import (
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
)

// Source reads a sheet of each of some workbooks.
type Source struct {
	*tabular.Source
	Sheet  string // empty if there is only one
	Header bool
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	files, err := s.List(site)
	return &reading{Source: s, site: site, files: files}, err
}

// reading hands out blocks of rows, in order. One worker reads at a time, since a sheet is one compressed stream.
type reading struct {
	flow.State
	*Source
	site *flow.Site

	mu      sync.Mutex
	files   []*tabular.File // yet to be opened
	sheet   *Sheet
	columns []int // of each field
	taken   int64 // the number of the last row that was handed out
	blocks  int
	err     error
}

func (r *reading) Close() {
	if r.sheet != nil {
		r.sheet.Close()
		r.sheet = nil
	}
}

func (r *reading) Produce(lane *flow.Lane) error {
	// A cell that is a date has the usual text form, so the block brings the others to that.
	unformatted := *r.Source.Source
	unformatted.Fields = slices.Clone(r.Fields)
	for i := range unformatted.Fields {
		unformatted.Fields[i].Format = nil
	}
	b, gauge := newBlock(r.Fields), lane.NewGauge()
	rows := unformatted.NewTextRows(lane, func(row int) bool { return b.empty[row] })
	for {
		index, err := r.claim(b, lane)
		if err != nil || len(b.Lines) == 0 {
			return err
		}
		err = lane.RunUnit(index, index%lane.Partitions, func() error {
			if err := gauge.Set(b.size() + rows.Size()); err != nil {
				return err
			}
			return b.emit(rows)
		})
		if err != nil {
			return err
		}
	}
}

// claim fills a block, which has no rows at the end, and returns its number.
func (r *reading) claim(b *block, lane *flow.Lane) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	b.clear()
	for r.err == nil && len(b.Lines) == 0 && (r.sheet != nil || len(r.files) > 0) {
		if r.sheet == nil {
			r.err = r.openNext(&lane.Tally)
		} else {
			r.err = r.fill(b)
		}
	}
	r.blocks++
	return r.blocks - 1, r.err
}

func (r *reading) openNext(tally *flow.Tally) (err error) {
	r.sheet, err = OpenSheet(r.files[0], r.Sheet, r.site)
	if r.files, r.columns = r.files[1:], nil; err != nil {
		return err
	}
	if r.Header {
		if r.columns, err = r.sheet.findHeader(r.Fields); err != nil {
			return err
		}
	} else {
		for _, f := range r.Fields {
			r.columns = append(r.columns, f.Position)
		}
	}
	r.taken = r.sheet.Row.Number
	titles := max(r.taken-1, 0)
	tally.Read, tally.Skipped = tally.Read+titles, tally.Skipped+titles
	return r.advance()
}

// advance closes the sheet after the last row that shows anything.
func (r *reading) advance() error {
	more, err := r.sheet.Next()
	if !more {
		r.Close()
	}
	return err
}

func (r *reading) fill(b *block) error {
	b.Name, b.Origin = r.sheet.file.Name, r.sheet.file.Origin
	for r.sheet != nil && len(b.Lines) < r.site.BatchRows && len(b.Records.Data) < r.site.ChunkBytes {
		if r.taken++; r.taken < r.sheet.Row.Number {
			b.add(&Row{Number: r.taken}, r.columns)
			continue
		}
		b.add(&r.sheet.Row, r.columns)
		if err := r.advance(); err != nil {
			return err
		}
	}
	return nil
}
