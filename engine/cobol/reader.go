package cobol

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// batchBytes is about the most that a batch's records, or its vectors, should take up.
const batchBytes = 1 << 20

// reader turns one worker's chunks into batches of records, and hands each record to its type.
type reader struct {
	*Source
	lane     *flow.Lane
	gauge    memory.Gauge
	splitter *splitter
	outputs  []*output
	rejects  *reject.Sink
	raw      *vector.Batch

	chunk  *tabular.Chunk
	frames []frame // of the batch, in the chunk
	line   int64   // of its first record
	sheet
	starts, ends []int32 // in the sheet
	padded       []byte
	refused      []bool
	anyRefused   bool
	untaken      []int32
}

func newReader(s *Source, lane *flow.Lane) *reader {
	r := &reader{Source: s, lane: lane, gauge: lane.NewGauge(), splitter: s.newSplitter(), rejects: reject.NewSink(s.Rejects, lane), raw: s.NewBatch(lane.Site)}
	for port, t := range s.Types {
		r.outputs = append(r.outputs, newOutput(r, t, port))
	}
	return r
}

func (r *reader) emit(c *tabular.Chunk) error {
	data := c.Data
	if r.Records == Lines && c.Offset == 0 && bytes.HasPrefix(data, []byte("\ufeff")) {
		return fmt.Errorf("%s starts with the byte order mark of UTF-8, so it is not in the stated encoding", c.Name)
	}
	if c.Last {
		if len(data) < r.TrailerBytes {
			return tooShort(c.Name)
		}
		data = data[:len(data)-r.TrailerBytes]
	}
	if _, d := r.splitter.split(data, c.Last); d != nil {
		return fmt.Errorf("%s, record %d, at offset %d: %s", c.Name, c.Line+int64(len(r.splitter.frames)), int64(r.HeaderBytes)+c.Offset+int64(d.at), d.cause)
	}
	frames := r.splitter.frames
	first, end := int(max(int64(r.HeaderRecords)-c.Line+1, 0)), len(frames)
	if c.Last {
		var found bool
		if end, found = r.splitter.beforeTrailer(data); !found || end < first {
			return tooShort(c.Name)
		}
	}
	first = min(first, end)
	r.lane.Tally.Read += int64(len(frames))
	r.lane.Tally.Skipped += int64(len(frames) - (end - first))
	most := r.lane.BatchRows
	if r.Records == Lines {
		most = min(most, max(batchBytes/r.Longest, 1))
	}
	for r.chunk = c; first < end; first += len(r.frames) {
		// Batches of equal size, so that no tiny one is left over.
		batches := (end-first-1)/most + 1
		r.frames, r.line = frames[first:][:(end-first-1)/batches+1], c.Line+int64(first)
		if err := r.emitBatch(); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) emitBatch() error {
	r.place()
	r.refused, r.anyRefused, r.untaken = vector.Zeroed(r.refused, len(r.frames)), false, vector.Sequence(r.untaken[:0], 0, len(r.frames))
	for _, o := range r.outputs {
		r.untaken = o.take(r.untaken)
	}
	for _, record := range r.untaken {
		r.refuse(record, r.outputs[0].whyNot(record))
	}
	for _, o := range r.outputs {
		if err := o.emit(); err != nil {
			return err
		}
	}
	return r.flushRejects()
}

// place puts the batch's records on the sheet. Lines are padded, since their writers drop trailing spaces.
func (r *reader) place() {
	r.starts, r.ends, r.padded = vector.Resize(r.starts, len(r.frames)), vector.Resize(r.ends, len(r.frames)), r.padded[:0]
	if r.Records != Lines {
		first := r.frames[0].start
		for i, f := range r.frames {
			r.starts[i], r.ends[i] = f.start-first, f.end-first
		}
		r.load(r.chunk.Data[first:r.frames[len(r.frames)-1].end])
		return
	}
	for i := range r.frames {
		line, start := r.stored(int32(i)), len(r.padded)
		r.padded = vector.Extend(r.padded, max(len(line), r.Longest)+vector.Slack)[:start+max(len(line), r.Longest)]
		fill(r.padded[start+copy(r.padded[start:], line):], r.CodePage.Space())
		r.starts[i], r.ends[i] = int32(start), int32(len(r.padded))
	}
	r.load(r.padded)
}

// stored returns a record as the file has it.
func (r *reader) stored(record int32) []byte {
	return r.chunk.Data[r.frames[record].start:r.frames[record].end]
}

// refuse rejects a record for its first fault. A blank line is skipped instead, as it is no record of this copybook.
func (r *reader) refuse(record int32, f *fault) {
	if r.refused[record] {
		return
	}
	if r.refused[record], r.anyRefused = true, true; r.Records == Lines && r.CodePage.isBlank(r.stored(record)) {
		r.lane.Tally.Skipped++
		return
	}
	r.rejects.Add(record, f.reason, func(dst []byte) []byte {
		return fmt.Appendf(dst, "%s; the record starts at offset %d of the file", f.detail, int64(r.HeaderBytes)+r.chunk.Offset+int64(r.frames[record].start))
	})
}

func (r *reader) flushRejects() error {
	if !r.anyRefused {
		return nil
	}
	b := r.raw
	b.Rows = len(r.frames)
	b.Vectors[r.File].Fill(b.Rows, schema.Value{Text: r.chunk.Name})
	origins, lines, records := b.Vectors[r.Rejects.Origin], b.Vectors[r.Line], b.Vectors[r.Record]
	origins.Reset(b.Rows)
	lines.Reset(b.Rows)
	records.Reset(b.Rows)
	for record, refused := range r.refused {
		lines.Words[record], origins.Words[record] = r.line+int64(record), int64(r.chunk.Origin)+r.line+int64(record)
		if records.Words[record] = 0; refused {
			stored := r.stored(int32(record))
			stored = stored[:min(len(stored), schema.MaxBinaryBytes)]
			at := records.Reserve(2 * len(stored))
			records.Spans()[record] = vector.SpanOf(at, hex.Encode(records.Data[at:], stored))
		}
	}
	return r.rejects.Flush(b)
}

// charge counts what the worker holds.
func (r *reader) charge() error {
	size := r.view.size() + cap(r.padded) + 12*cap(r.splitter.frames) + r.raw.Vectors[r.Record].Size()
	for _, o := range r.outputs {
		size += o.held
	}
	return r.gauge.Set(size)
}
