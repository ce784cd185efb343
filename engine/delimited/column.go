package delimited

import (
	"bytes"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// columnParser reads one field of every row of a batch.
type columnParser struct {
	*rowParser
	tabular.Field
	parser text.Parser
	fields vector.Vector
	values *vector.Vector
	isText bool
	quoted bool // its values may be in quotes; other columns are spared the check until one is
}

func newColumnParser(rows *rowParser, f tabular.Field) *columnParser {
	isText := vector.ClassOf(f.Type) == vector.Text
	return &columnParser{
		rowParser: rows, Field: f, parser: text.Parser{Type: f.Type, Format: f.Format},
		fields: vector.Vector{Class: vector.Text}, values: vector.New(f.Type), isText: isText, quoted: isText,
	}
}

func (c *columnParser) parse(position int) {
	c.cut(position)
	faults := c.parser.Parse(c.values, &c.fields)
	for _, fault := range faults {
		if field := c.fields.Text(int(fault.Row)); !c.quoted && len(field) > 0 && field[0] == quote {
			c.quoted = true
			c.parse(position)
			return
		}
	}
	if c.checkUTF8 && c.Type.Kind == schema.String {
		for row := range c.fields.Words {
			if !utf8.Valid(c.fields.Text(row)) {
				c.refuseValue(row, schema.NotUTF8)
			}
		}
	}
	for _, fault := range faults {
		if row := int(fault.Row); c.isText || len(bytes.TrimSpace(c.fields.Text(row))) > 0 {
			c.refuseValue(row, fault.Problem)
		} else {
			c.values.NullMarks()[row] = true
		}
	}
	if c.Type.Nullable {
		return
	}
	for row, null := range c.values.Nulls {
		if null {
			c.refuseValue(row, schema.MissingValue)
		}
	}
	c.values.Nulls = c.values.Nulls[:0]
}

func (c *columnParser) refuseValue(row int, problem *schema.Problem) {
	c.refuse(row, problem.Reason, func(dst []byte) []byte { return text.AppendRefusal(dst, &c.Field.Field, c.fields.Text(row), problem) })
}

// cut makes c.fields the text of the field at a position, without its quotes.
func (c *columnParser) cut(position int) {
	v := &c.fields
	v.Words, v.Nulls, v.Data = vector.Resize(v.Words, c.batch.Rows), v.Nulls[:0], c.data
	spans := v.Spans()
	anyEmpty := cutSpans(spans, c.bounds[position:], c.stride)
	if position == c.records.width-1 {
		anyEmpty = trimReturns(spans, vector.BytesOf(c.data))
	}
	if c.records.spaced && position > 0 {
		anyEmpty = trimLeadingSpace(spans, vector.BytesOf(c.data))
	}
	if anyEmpty && (c.Type.Nullable || !c.isText) {
		nulls := v.NullMarks()
		for i, s := range spans {
			nulls[i] = s.Len() == 0
		}
	}
	if c.quoted && c.records.scan.quotes != 0 {
		c.unquote(spans)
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
	data, doubled := vector.BytesOf(c.data), c.records.scan.doubled != 0
	c.rows = vector.Resize(c.rows, len(spans))
	n := 0
	for i, s := range spans {
		c.rows[n] = int32(i)
		n += int(vector.Bit(data.Byte(s.Offset()) == quote))
	}
	for _, row := range c.rows[:n] {
		s := spans[row]
		if s.Len() < 2 { // an empty stand-in, which may point anywhere
			continue
		}
		spans[row] = vector.SpanOf(s.Offset()+1, s.Len()-2)
		if inner := c.fields.Text(int(row)); doubled && bytes.IndexByte(inner, quote) >= 0 {
			at := len(c.data)
			c.data = appendUnescaped(c.data, inner)
			spans[row], c.fields.Data = vector.SpanOf(at, len(c.data)-at), c.data
		}
	}
}
