package jsonl

import (
	"bytes"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/record"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// LayoutOf returns where a row has some fields.
func LayoutOf(fields []tabular.Field) (*record.JSONRows, error) {
	placed := make([]record.Field, len(fields))
	for i, f := range fields {
		placed[i] = record.Field{Field: f.Field, ID: f.ID}
	}
	return record.NewJSONRows(placed)
}

// Source reads JSON Lines files.
type Source struct {
	*tabular.Source
	Layout      *record.JSONRows
	MayBeAbsent []string // columns whose keys need not be in any row
}

// Open implements flow.Operator.
func (s *Source) Open(site *flow.Site) (flow.Instance, error) {
	files, err := s.List(site)
	r := &reading{Source: s, all: s.Layout.NewReader()}
	r.feed = tabular.NewFeed(len(files), func(i int) (*tabular.Stream, error) { return OpenStream(files[i], s.Packing, s.Layout.AreArrays()) })
	for _, f := range files {
		r.estimate += f.Size/int64(site.ChunkBytes) + 1
	}
	return r, err
}

type reading struct {
	flow.State
	*Source
	feed     *tabular.Feed
	estimate int64 // of the number of chunks

	mu      sync.Mutex
	working int
	all     *record.RowReader // has met the keys of every worker that is done
}

func (r *reading) Close() { r.feed.Close() }

func (r *reading) Produce(lane *flow.Lane) error {
	lane.Progress.Units.Store(r.estimate)
	r.mu.Lock()
	r.working++
	r.mu.Unlock()
	p := &lineParser{lane: lane, gauge: lane.NewGauge(), reader: r.Layout.NewReader(), records: vector.Vector{Class: vector.Text}}
	p.rows = r.NewTextRows(lane, func(int) bool { return false })
	if err := r.feed.Produce(lane, p.emitAll); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.Merge(p.reader)
	if r.working--; r.working > 0 {
		return nil
	}
	return r.all.CheckKeys(r.Path, r.MayBeAbsent)
}

// lineParser turns one worker's chunks into batches.
type lineParser struct {
	lane    *flow.Lane
	gauge   memory.Gauge
	reader  *record.RowReader
	rows    *tabular.TextRows
	records vector.Vector
	lines   []int64
}

func (p *lineParser) emitAll(c *tabular.Chunk) error {
	p.records.Data = c.Data
	for at, line := 0, c.Line; at < len(c.Data); line++ {
		length := bytes.IndexByte(c.Data[at:], '\n')
		if length < 0 {
			length = len(c.Data) - at
		}
		switch content := bytes.TrimRight(c.Data[at:at+length], "\r"); {
		case len(content) > tabular.MaxRecordBytes:
			return tabular.TooLong(c.Name, line, c.Advice)
		case len(content) == 0 || content[0] <= ' ' && len(bytes.TrimLeft(content, Blanks)) == 0:
			p.lane.Tally.Read++
			p.lane.Tally.Skipped++
		default:
			p.records.Words, p.lines = append(p.records.Words, int64(vector.SpanOf(at, len(content)))), append(p.lines, line)
		}
		if at += length + 1; len(p.lines) == p.lane.BatchRows || at >= len(c.Data) && len(p.lines) > 0 {
			if err := p.emit(c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *lineParser) emit(c *tabular.Chunk) error {
	p.rows.Start(len(p.lines))
	texts := p.reader.Read(&p.records, func(row int, problem *schema.Problem) {
		p.rows.Refuse(row, problem.Reason, func(dst []byte) []byte {
			return append(append(text.AppendShown(dst, p.records.Text(row)), ' '), problem.Cause...)
		})
	})
	if err := p.gauge.Set(p.reader.Size() + p.rows.Size()); err != nil {
		return err
	}
	err := p.rows.Emit(texts, tabular.Place{Name: c.Name, Origin: c.Origin, Lines: p.lines, Records: &p.records})
	p.records.Words, p.lines = p.records.Words[:0], p.lines[:0]
	return err
}
