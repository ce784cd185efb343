package delimited

import (
	"slices"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
)

// columnParser reads one field of every row of a batch.
type columnParser struct {
	*rowParser
	tabular.Field
	index  int
	fields vector.Vector
	quoted bool // its values may be in quotes; other columns are spared the check until one is
}

func newColumnParser(rows *rowParser, index int) *columnParser {
	f := rows.Fields[index]
	return &columnParser{rowParser: rows, Field: f, index: index, fields: vector.Vector{Class: vector.Text}, quoted: vector.ClassOf(f.Type) == vector.Text}
}

func (c *columnParser) parse(position int) {
	c.cut(position)
	faults := c.out.Try(c.index, &c.fields)
	if !c.quoted && slices.ContainsFunc(faults, func(fault text.Fault) bool { return c.records.opens(c.fields.Text(int(fault.Row))) }) {
		c.quoted = true
		c.parse(position)
		return
	}
	c.out.Settle(c.index, &c.fields, faults, c.checkUTF8)
}

// cut makes c.fields the text of the field at a position, without its quotes.
func (c *columnParser) cut(position int) {
	v, d := &c.fields, c.records.dialect
	v.Words, v.Data = vector.Resize(v.Words, c.count), c.data
	spans := v.Spans()
	anyEmpty := cutSpans(spans, c.bounds[position:], c.stride)
	escaped := c.records.scan.escapes != 0
	switch {
	case position < c.records.width-1:
		anyEmpty = trimMark(spans, d.separator) || anyEmpty
	case !d.endsLines:
		anyEmpty = trimMark(spans, d.ending) || anyEmpty
	case escaped: // an escaped carriage return stays
		for row, s := range spans {
			spans[row] = vector.SpanOf(s.Offset(), len(d.trimReturns(v.Text(row))))
		}
		anyEmpty = true
	default:
		anyEmpty = trimReturns(spans, vector.BytesOf(c.data))
	}
	if d.spaced && position > 0 {
		anyEmpty = trimLeadingSpace(spans, vector.BytesOf(c.data))
	}
	tabular.MarkNulls(v, c.Type, c.Spelling.NullMarker(), anyEmpty)
	switch {
	case escaped:
		for row := range spans {
			c.unescape(row)
		}
	case c.quoted && c.records.scan.quotes != 0 && d.quote != 0:
		c.unquote(spans)
	}
	if d.quotedNull && c.records.quote != 0 {
		tabular.MarkNulls(v, c.Type, c.Spelling.NullMarker(), true)
	}
}

// cutSpans also reports whether any is empty.
func cutSpans(spans []vector.Span, bounds []uint32, stride int) (anyEmpty bool) {
	_ = bounds[(len(spans)-1)*stride+1]
	pairs := vector.BytesOf(vector.View[byte](bounds))
	var borrows uint32
	for i := range spans {
		before, end := pairs.Pair(4 * i * stride)
		length := end - before - 1
		spans[i], borrows = vector.SpanOf(int(before+1), int(length)), borrows|(length-1)
	}
	return int32(borrows) < 0
}

// trimMark drops what spans have of a mark of several bytes, and reports whether that leaves any empty.
func trimMark(spans []vector.Span, mark []byte) (anyEmpty bool) {
	if len(mark) == 1 {
		return false
	}
	var borrows int
	for i, s := range spans {
		s -= vector.Span(min(s.Len(), len(mark)-1))
		spans[i], borrows = s, borrows|(s.Len()-1)
	}
	return borrows < 0
}

// trimReturns drops the carriage returns that end a line, however many.
func trimReturns(spans []vector.Span, data vector.Bytes) (anyEmpty bool) {
	for i, s := range spans {
		for s.Len() > 0 && data.Byte(s.Offset()+s.Len()-1) == '\r' {
			s--
		}
		spans[i], anyEmpty = s, anyEmpty || s.Len() == 0
	}
	return anyEmpty
}

func trimLeadingSpace(spans []vector.Span, data vector.Bytes) (anyEmpty bool) {
	for i, s := range spans {
		if s.Len() > 0 && data.Byte(s.Offset()) == ' ' {
			spans[i] = vector.SpanOf(s.Offset()+1, s.Len()-1)
		}
		anyEmpty = anyEmpty || spans[i].Len() == 0
	}
	return anyEmpty
}

func (c *columnParser) unquote(spans []vector.Span) {
	data, quote, doubled := vector.BytesOf(c.data), c.records.quote, c.records.scan.doubled != 0
	c.rows = vector.Resize(c.rows, len(spans))
	n := 0
	for i, s := range spans {
		c.rows[n] = int32(i)
		n += int(vector.Bit(data.Byte(s.Offset()) == quote))
	}
	for _, row := range c.rows[:n] {
		switch s := spans[row]; {
		case s.Len() < 2: // an empty stand-in, which may point anywhere
		case doubled:
			c.unescape(int(row))
		default:
			spans[row] = vector.SpanOf(s.Offset()+1, s.Len()-2)
		}
	}
}

// unescape takes the quotes and the escapes out of a row's field.
func (c *columnParser) unescape(row int) {
	d, spans := c.records.dialect, c.fields.Spans()
	quoted := spans[row].Len() >= 2 && d.opens(c.fields.Text(row))
	if quoted {
		spans[row] = vector.SpanOf(spans[row].Offset()+1, spans[row].Len()-2)
	}
	if inner := c.fields.Text(row); d.nextSpecial(inner) >= 0 {
		at := len(c.data)
		c.data = d.appendUnescaped(c.data, inner, quoted)
		spans[row], c.fields.Data = vector.SpanOf(at, len(c.data)-at), c.data
	}
}
