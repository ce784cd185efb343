package delimited

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/segmentio/asm/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/reject"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// The reasons for which a whole record is refused.
const (
	WrongFieldCount = "wrong_field_count"
	MalformedQuotes = "malformed_quotes"
)

// rowParser turns one worker's records into batches.
type rowParser struct {
	*Source
	lane    *flow.Lane
	records *chunkRecords
	columns []*columnParser
	rejects *reject.Sink

	batch     *vector.Batch
	kept      *vector.Table
	wantLines bool // something downstream reads the origin
	checkUTF8 bool

	// Field f of row r lies between bounds[r*stride+f] and the next entry.
	bounds  []uint32
	stride  int
	starts  []uint32 // where each row starts in text, and where the last ends; only for irregular chunks
	evened  []uint32
	data    []byte // text, then any unescaped fields
	line    int64  // of the batch's first row
	refused []bool
	anyGone bool
	rows    []int32
}

func newRowParser(s *Source, lane *flow.Lane, records *chunkRecords) *rowParser {
	good := lane.Node.Outputs[0].Columns
	p := &rowParser{Source: s, lane: lane, records: records, rejects: reject.NewSink(s.Rejects, lane), kept: lane.NewTable(good)}
	p.wantLines = vector.IndexOf(good, s.Rejects.Origin) >= 0
	p.batch = s.NewBatch(lane.Site)
	for _, f := range s.Fields {
		column := newColumnParser(p, f)
		p.columns, p.batch.Vectors[f.ID] = append(p.columns, column), column.values
	}
	return p
}

func (p *rowParser) size() int { return 4*cap(p.evened) + 24*len(p.columns)*cap(p.refused) }

// emitAll emits the loaded chunk.
func (p *rowParser) emitAll() error {
	c := p.records
	p.lane.Tally.Read += int64(c.scan.records)
	p.line, p.checkUTF8 = c.line, c.scan.nonASCII != 0 && !utf8.Valid(c.text)
	if c.scan.doubled != 0 {
		c.spare(len(c.text) + c.width)
	}
	regular, ends := c.regular(), c.ends
	// Batches of equal size, so that no tiny one is left over.
	batches := (int(c.scan.records)-1)/p.lane.BatchRows + 1
	for left := int(c.scan.records); left > 0; left, batches = left-p.batch.Rows, batches-1 {
		rows := (left-1)/batches + 1
		p.batch.Rows, p.refused, p.anyGone, p.data, p.starts = rows, vector.Zeroed(p.refused, rows), false, c.text, p.starts[:0]
		if regular {
			p.bounds, p.stride, ends = ends, c.width, ends[rows*c.width:]
		} else {
			ends = p.evenOut(ends)
		}
		if err := p.emit(); err != nil {
			return err
		}
	}
	return nil
}

// evenOut lays out a batch of records of any shape, refuses the misshapen, and returns the ends that are left.
func (p *rowParser) evenOut(ends []uint32) []uint32 {
	c := p.records
	p.evened, p.starts = p.evened[:0], append(p.starts, ends[0]+1)
	for row := range p.batch.Rows {
		fields := 1
		for c.text[ends[fields]] != c.newline {
			fields++
		}
		p.starts = append(p.starts, ends[fields]+1)
		if _, malformed := slices.BinarySearch(c.malformed, ends[0]+1); malformed {
			p.refuse(row, MalformedQuotes, func(dst []byte) []byte {
				return append(dst, "a quoted field has more text after its closing quote; a quote inside one must be doubled"...)
			})
		} else if fields != c.width {
			p.refuse(row, WrongFieldCount, func(dst []byte) []byte {
				return fmt.Appendf(dst, "the record should have %d fields, but has %d", c.width, fields)
			})
		}
		if p.refused[row] { // empty fields stand in for its own
			for i := range c.width + 1 {
				p.evened = append(p.evened, uint32(i)-1)
			}
		} else {
			p.evened = append(p.evened, ends[:fields+1]...)
		}
		ends = ends[fields:]
	}
	p.bounds, p.stride = p.evened, c.width+1
	return ends
}

// start returns where a row starts in text; a row past the last gives where the batch ends.
func (p *rowParser) start(row int) int {
	if len(p.starts) > 0 {
		return int(p.starts[row])
	}
	return int(p.bounds[row*p.stride] + 1)
}

func (p *rowParser) record(row int) []byte {
	return bytes.TrimRight(p.records.text[p.start(row):p.start(row+1)-1], "\r")
}

// refuse rejects a row for its first fault. An empty one is skipped instead, as it is no row of this schema.
func (p *rowParser) refuse(row int, reason string, describe func([]byte) []byte) {
	if p.refused[row] {
		return
	}
	p.refused[row], p.anyGone = true, true
	if isEmptyRecord(p.records.dialect, p.record(row)) {
		p.lane.Tally.Skipped++
		return
	}
	p.rejects.Add(int32(row), reason, describe)
}

func (p *rowParser) emit() error {
	for i, column := range p.columns {
		column.parse(p.records.positions[i])
	}
	p.numberLines()
	if !p.anyGone {
		return p.lane.Pass(0, p.batch)
	}
	b := p.batch
	b.Vectors[p.File].Fill(b.Rows, schema.Value{Text: p.records.Name})
	lines, records := b.Vectors[p.Line], b.Vectors[p.Record]
	lines.Reset(b.Rows)
	records.Reset(b.Rows)
	records.Data = p.data
	p.rows = vector.Select(p.rows, p.refused, true)
	for _, row := range p.rows {
		lines.Words[row] = b.Vectors[p.Rejects.Origin].Words[row] - int64(p.records.Origin)
		records.Words[row] = int64(vector.SpanOf(p.start(int(row)), len(p.record(int(row)))))
	}
	if err := p.rejects.Flush(b); err != nil {
		return err
	}
	p.rows = vector.Select(p.rows, p.refused, false)
	return p.lane.Pass(0, p.kept.Take(b, p.rows))
}

// numberLines sets each row's origin, if anything reads it, and moves on past the batch.
func (p *rowParser) numberLines() {
	c, rows := p.records, p.batch.Rows
	linesIn := func(low, high int) int64 {
		if c.scan.lines == c.scan.records {
			return int64(high - low)
		}
		return int64(bytes.Count(c.text[p.start(low):p.start(high)], []byte{c.newline}))
	}
	if !p.wantLines && !p.anyGone {
		p.line += linesIn(0, rows)
		return
	}
	origins := p.batch.Vectors[p.Rejects.Origin]
	origins.Reset(rows)
	for row := range origins.Words {
		origins.Words[row] = int64(c.Origin) + p.line
		p.line += linesIn(row, row+1)
	}
}
