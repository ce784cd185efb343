package fixed

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/segmentio/asm/ascii"
	"github.com/segmentio/asm/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// WrongLength is the reason for which a whole record is refused.
const WrongLength = "wrong_record_length"

const blanks = " \t\r\n\x1a"

// parser turns one worker's chunks into batches.
type parser struct {
	*Source
	lane    *flow.Lane
	gauge   memory.Gauge
	out     *tabular.TextRows
	width   int
	offsets []int // of each cell, where every character is one byte

	records vector.Vector
	lines   []int64
	cells   []vector.Vector // by field
	odd     []int32         // the rows that offsets do not hold for
	bounds  []int32         // of each cell of those, and of the end
}

func newParser(s *Source, lane *flow.Lane) *parser {
	p := &parser{Source: s, lane: lane, gauge: lane.NewGauge(), records: vector.Vector{Class: vector.Text}}
	for _, c := range s.Cells {
		p.offsets, p.width = append(p.offsets, p.width), p.width+c.Width
	}
	for range s.Fields {
		p.cells = append(p.cells, vector.Vector{Class: vector.Text})
	}
	p.out = s.NewTextRows(lane, func(row int) bool { return len(bytes.TrimLeft(p.records.Text(row), blanks)) == 0 })
	return p
}

func (p *parser) parse(ending string, c *tabular.Chunk) error {
	if ending == NoEnding && c.Last {
		c.Data = trimLastLineEnd(c.Data)
	}
	allASCII := ascii.Valid(c.Data)
	checkUTF8 := !allASCII && !utf8.Valid(c.Data)
	c.Data = slices.Grow(c.Data, p.width+vector.Slack) // a short record is first cut as if it were whole
	p.records.Data = c.Data
	for at, line := 0, c.Line; at < len(c.Data); line += int64(p.records.Len()) {
		var err error
		if at, err = p.findRecords(c, at, line, ending, allASCII); err != nil {
			return err
		}
		p.out.Start(p.records.Len())
		p.measure(allASCII)
		for i := range p.Fields {
			p.out.Settle(i, &p.cells[i], p.out.Try(i, p.cut(i)), checkUTF8)
		}
		if p.lines = p.lines[:0]; p.out.NeedsLines() {
			for row := range p.records.Len() {
				p.lines = append(p.lines, line+int64(row))
			}
		}
		if err := p.out.Pass(tabular.Place{Name: c.Name, Origin: c.Origin, Lines: p.lines, Records: &p.records}); err != nil {
			return err
		}
	}
	return p.gauge.Set(p.out.Size() + 8*(len(p.Fields)+2)*cap(p.records.Words) + 4*cap(p.bounds))
}

// trimLastLineEnd drops what an editor or DOS puts at the end of a file.
func trimLastLineEnd(text []byte) []byte {
	for _, end := range []string{"\x1a", "\n", "\r"} {
		text = bytes.TrimSuffix(text, []byte(end))
	}
	return text
}

// findRecords takes a batch of records from an offset on, and returns the offset after them.
func (p *parser) findRecords(c *tabular.Chunk, at int, line int64, ending string, allASCII bool) (int, error) {
	spans, mark := p.records.Words[:0], []byte(ending)
	for at < len(c.Data) && len(spans) < p.lane.BatchRows {
		var length, size int
		rest := c.Data[at:]
		if ending == NoEnding {
			lacking := p.width - len(rest)
			if length = p.width; !allASCII {
				length, lacking = skip(rest, p.width)
			}
			if size = length; lacking > 0 {
				return 0, fmt.Errorf("%s ends %d characters into its record %d, of %d: it is cut short, or has line ends or other widths",
					c.Name, p.width-lacking, line+int64(len(spans)), p.width)
			}
		} else {
			if length = bytes.Index(rest, mark); length < 0 {
				length = len(rest)
			}
			for size = length + len(mark); length > 0 && rest[length-1] == '\r'; {
				length--
			}
		}
		if length > tabular.MaxRecordBytes {
			return 0, tabular.TooLong(c.Name, line+int64(len(spans)), c.Advice)
		}
		spans, at = append(spans, int64(vector.SpanOf(at, length))), at+size
	}
	p.records.Words = spans
	return at, nil
}

// measure refuses the records of a wrong length, and finds the cells of those that are short or not ASCII.
func (p *parser) measure(allASCII bool) {
	p.odd, p.bounds = p.odd[:0], p.bounds[:0]
	for row, s := range p.records.Spans() {
		if s.Len() == p.width && (allASCII || ascii.Valid(p.records.Text(row))) {
			continue
		}
		record, at, first, fits := p.records.Text(row), 0, len(p.bounds), true
		p.odd, p.bounds = append(p.odd, int32(row)), append(p.bounds, 0)
		for i := range p.Cells {
			c := &p.Cells[i]
			size, lacking := skip(record[at:], c.Width)
			// A value that stands at the right of its cell would have lost its end.
			fits = fits && (lacking == 0 || p.AllowShort && (!c.Right || size == 0))
			at += size
			p.bounds = append(p.bounds, int32(at))
		}
		if !fits || at < len(record) {
			clear(p.bounds[first:])
			p.refuseLength(row, record)
		}
	}
}

func (p *parser) refuseLength(row int, record []byte) {
	p.out.Refuse(row, WrongLength, func(dst []byte) []byte {
		_, lacking := skip(record, len(record))
		length := len(record) - lacking
		dst = fmt.Appendf(dst, "the record should have %d characters, but has %d", p.width, length)
		switch {
		case len(record) == p.width:
			dst = append(dst, "; widths count characters, not bytes"...)
		case length > p.width && len(bytes.TrimRight(record, " ")) <= len(record)-(length-p.width):
			dst = append(dst, "; the excess is blanks, so a column may be wider than the schema says"...)
		case length < p.width && !p.AllowShort:
			dst = append(dst, "; if lines lack their trailing blanks, set `allow_short`"...)
		case length > p.width && length%p.width == 0:
			dst = append(dst, "; if records have no line ends, set `record_ending = \"none\"`"...)
		}
		return dst
	})
}

// cut returns a field's cells, without their fill.
func (p *parser) cut(field int) *vector.Vector {
	f, v, records := &p.Fields[field], &p.cells[field], p.records.Spans()
	cell := &p.Cells[f.Position]
	v.Words, v.Data = vector.Resize(v.Words, len(records)), p.records.Data
	spans, data := v.Spans(), vector.BytesOf(v.Data)
	anyEmpty := cell.cut(spans, records, data, p.offsets[f.Position], cell.Width)
	for i, row := range p.odd {
		bounds := p.bounds[i*(len(p.Cells)+1)+f.Position:]
		anyEmpty = cell.cut(spans[row:row+1], records[row:], data, int(bounds[0]), int(bounds[1]-bounds[0])) || anyEmpty
	}
	tabular.MarkNulls(v, f.Type, cell.Null, anyEmpty)
	return v
}
