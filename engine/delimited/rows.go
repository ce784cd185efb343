package delimited

import (
	"fmt"
	"slices"

	"github.com/segmentio/asm/utf8"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// The reasons for which a whole record is refused.
const (
	WrongFieldCount = "wrong_field_count"
	MalformedQuotes = "malformed_quotes"
)

// rowParser turns one worker's records into batches.
type rowParser struct {
	*Source
	lane      *flow.Lane
	records   *chunkRecords
	columns   []*columnParser
	out       *tabular.TextRows
	count     int // of the batch's rows
	checkUTF8 bool

	// Field f of row r lies between bounds[r*stride+f] and the next entry.
	bounds []uint32
	stride int
	starts []uint32 // where each row starts in text, and where the last ends; only for irregular chunks
	evened []uint32
	data   []byte // text, then any unescaped fields
	line   int64  // of the batch's first row
	lines  []int64
	raw    vector.Vector
	rows   []int32
}

func newRowParser(s *Source, lane *flow.Lane, records *chunkRecords) *rowParser {
	p := &rowParser{Source: s, lane: lane, records: records, raw: vector.Vector{Class: vector.Text}}
	p.out = s.NewTextRows(lane, func(row int) bool { return records.isEmptyRecord(p.record(row)) })
	for i := range s.Fields {
		p.columns = append(p.columns, newColumnParser(p, i))
	}
	return p
}

func (p *rowParser) size() int { return 4*cap(p.evened) + 24*len(p.columns)*p.count }

// emitAll emits the loaded chunk.
func (p *rowParser) emitAll() error {
	c := p.records
	p.line, p.checkUTF8 = c.line, c.scan.nonASCII != 0 && !utf8.Valid(c.text)
	if c.scan.doubled != 0 {
		c.spare(len(c.text) + c.width)
	}
	regular, ends := c.regular(), c.ends
	// Batches of equal size, so that no tiny one is left over.
	batches := (int(c.scan.records)-1)/p.lane.BatchRows + 1
	for left := int(c.scan.records); left > 0; left, batches = left-p.count, batches-1 {
		p.count, p.data, p.starts = (left-1)/batches+1, c.text, p.starts[:0]
		if p.out.Start(p.count); regular {
			p.bounds, p.stride, ends = ends, c.width, ends[p.count*c.width:]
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
	for row := range p.count {
		fields := 1
		for !c.endsRecord(c.text, ends[fields]) {
			fields++
		}
		p.starts = append(p.starts, ends[fields]+1)
		if p.isWellShaped(row, ends[:fields+1]) {
			p.evened = append(p.evened, ends[:fields+1]...)
		} else { // empty fields stand in for its own
			for i := range c.width + 1 {
				p.evened = append(p.evened, uint32(i)-1)
			}
		}
		ends = ends[fields:]
	}
	p.bounds, p.stride = p.evened, c.width+1
	return ends
}

// isWellShaped refuses a row unless it is.
func (p *rowParser) isWellShaped(row int, ends []uint32) bool {
	c, fields := p.records, len(ends)-1
	switch _, malformed := slices.BinarySearch(c.malformed, ends[0]+1); {
	case malformed:
		p.out.Refuse(row, MalformedQuotes, func(dst []byte) []byte {
			return append(dst, "a quoted field has more text after its closing quote; a quote inside one must be doubled, or else set `escape` or `quote`"...)
		})
	case c.final && !c.endsEmpty(ends[fields-1], ends[fields]):
		p.out.Refuse(row, WrongFieldCount, func(dst []byte) []byte { return append(dst, "the record lacks its final delimiter"...) })
	case fields != c.width:
		p.out.Refuse(row, WrongFieldCount, func(dst []byte) []byte {
			final := int(vector.Bit(c.final))
			dst = fmt.Appendf(dst, "the record should have %d fields, but has %d", c.width-final, fields-final)
			switch {
			case !c.final && fields == c.width+1 && c.endsEmpty(ends[fields-1], ends[fields]):
				dst = append(dst, "; if every record ends in a delimiter, set `final_delimiter`"...)
			case fields == 1 && !p.Header && p.Delimiter == "":
				dst = append(dst, "; if commas do not part them, set `delimiter`"...)
			}
			return dst
		})
	default:
		return true
	}
	return false
}

// start returns where a row starts in text; a row past the last gives where the batch ends.
func (p *rowParser) start(row int) int {
	if len(p.starts) > 0 {
		return int(p.starts[row])
	}
	return int(p.bounds[row*p.stride] + 1)
}

func (p *rowParser) record(row int) []byte {
	return p.records.trimReturns(p.records.text[p.start(row) : p.start(row+1)-len(p.records.ending)])
}

func (p *rowParser) emit() error {
	c := p.records
	for i, column := range p.columns {
		column.parse(c.positions[i])
	}
	p.numberLines()
	if p.out.AnyRefused() {
		p.raw.Words, p.raw.Data = vector.Resize(p.raw.Words, p.count), p.data
		for row := range p.raw.Words {
			p.raw.Words[row] = int64(vector.SpanOf(p.start(row), len(p.record(row))))
		}
	}
	return p.out.Pass(tabular.Place{Name: c.Name, Origin: c.Origin, Lines: p.lines, Records: &p.raw})
}

// numberLines finds each row's line, if anything reads it, and moves on past the batch.
func (p *rowParser) numberLines() {
	c := p.records
	linesIn := func(low, high int) int64 {
		if c.scan.lines == c.scan.records {
			return int64(high - low)
		}
		return int64(c.linesIn(c.text[p.start(low):p.start(high)], high-low))
	}
	if p.lines = p.lines[:0]; !p.out.NeedsLines() {
		p.line += linesIn(0, p.count)
		return
	}
	p.lines = vector.Resize(p.lines, p.count)
	for row := range p.lines {
		p.lines[row] = p.line
		p.line += linesIn(row, row+1)
	}
}
