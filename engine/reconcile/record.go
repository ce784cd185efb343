package reconcile

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/keys"
	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// A record is a row's values, keys first, each after a byte that is 0 for null, its length plus 1, or longValue and three bytes of length.
// So rows are equal just when their records are, and sorting records brings equal keys together.
const (
	longValue = 255
	longHead  = 4
)

// cutValue returns a record's first value, which is nil for null, and the rest.
func cutValue(record []byte) (value, rest []byte) {
	switch head := int(record[0]); head {
	case 0:
		return nil, record[1:]
	case longValue:
		end := longHead + int(record[1]) + int(record[2])<<8 + int(record[3])<<16
		return record[longHead:end], record[end:]
	default:
		return record[1:head], record[head:]
	}
}

// leading returns the part of a record that has its first values.
func leading(record []byte, values int) []byte {
	rest := record
	for range values {
		_, rest = cutValue(rest)
	}
	return record[:len(record)-len(rest)]
}

// cell is one column of a side, on its way into records.
type cell struct {
	id        vector.ID
	rule      Rule
	respell   respeller
	formatter text.Formatter
	formatted vector.Vector
	respelled vector.Vector
	scratch   []byte

	spans []vector.Span
	nulls []bool
	data  vector.Bytes
}

// encoder makes one worker's records of one side.
type encoder struct {
	*Comparison
	side   int
	cells  []cell
	origin vector.ID
}

func (c *Comparison) newEncoder(side int) *encoder {
	e := &encoder{Comparison: c, side: side, origin: c.Sides[side].Origin}
	for _, column := range c.Columns {
		f := c.Sides[side].Fields[column.Fields[side]]
		own := cell{id: f.ID, rule: column.Rule, respell: column.Rule.respeller(), formatter: text.Formatter{Type: f.Type}}
		if own.formatted.Class, own.respelled.Class = vector.Text, vector.Text; column.Rule == RuleFor(f.Type) && !f.Type.IsString() && (f.Type.IsInteger() || !f.Type.IsNumber()) {
			own.respell = nil // it is formatted in its one spelling
		}
		e.cells = append(e.cells, own)
	}
	return e
}

// spell gives a cell the one spelling of each of its values, and returns how many bytes it holds.
func (e *encoder) spell(c *cell, values *vector.Vector) int {
	v := &c.formatted
	c.formatter.Text(v, values)
	if e.Trim || e.EmptyIsNull || c.respell != nil && (c.rule != Plain || mayBePadded(v)) {
		e.respellAll(c)
		v = &c.respelled
	}
	c.spans, c.nulls, c.data = v.Spans(), v.Nulls, vector.BytesOf(v.Data)
	return c.formatted.Size() + c.respelled.Size() + cap(c.scratch)
}

func (e *encoder) respellAll(c *cell) {
	from, to, texts := &c.formatted, &c.respelled, c.scratch[:0]
	to.Reset(from.Len())
	to.AddNulls(from)
	spans := to.Spans()
	for row := range spans {
		value, start, done := from.Text(row), len(texts), false
		if e.Trim {
			value = bytes.Trim(value, " ")
		}
		if c.respell != nil {
			texts, done = c.respell(texts, from.Text(row))
		}
		if !done {
			texts = append(texts, value...)
		}
		if spans[row] = vector.SpanOf(start, min(len(texts)-start, schema.MaxTextBytes)); e.EmptyIsNull && len(value) == 0 {
			to.NullMarks()[row] = true
		}
	}
	c.scratch = texts
	to.Reserve(len(texts))
	copy(to.Data, texts)
}

// encode makes a batch into the columns of the sorter, and returns how many bytes it holds besides.
func (e *encoder) encode(lane *flow.Lane, b, out *vector.Batch, ids sortedIDs) (held int, _ error) {
	size := 0
	for i := range e.cells {
		c := &e.cells[i]
		held += e.spell(c, b.Vectors[c.id])
		for _, s := range c.spans {
			size += s.Len() + longHead
		}
	}
	records, places, marks := out.Vectors[ids.record], out.Vectors[ids.place], out.Vectors[ids.mark]
	out.Rows = b.Rows
	records.Reset(b.Rows)
	places.Reset(b.Rows)
	marks.Reset(b.Rows)
	records.Reserve(size)
	to, at, origins := vector.BytesOf(records.Data), 0, b.Vectors[e.origin].Words
	for row := range b.Rows {
		start := at
		at = put(to, at, e.cells[:e.Keys], row)
		places.Words[row] = keys.Place(xxh3.Hash(records.Data[start:at]))
		if at = put(to, at, e.cells[e.Keys:], row); at-start > schema.MaxTextBytes {
			file, line := lane.Locate(flow.Origin(origins[row]))
			return 0, fmt.Errorf("%s line %d: the row is over 16 MiB as text, the limit", file, line)
		}
		records.Words[row], marks.Words[row] = int64(vector.SpanOf(start, at-start)), origins[row]<<1|int64(e.side)
	}
	if records.Data = records.Data[:at]; lane.ConstantHash {
		clear(places.Words)
	}
	return held, nil
}

// put writes some values of a row at an offset, and returns the offset after them.
func put(to vector.Bytes, at int, cells []cell, row int) int {
	for i := range cells {
		c := &cells[i]
		switch s := c.spans[row]; {
		case len(c.nulls) > 0 && c.nulls[row]:
			to.SetByte(at, 0)
			at++
		case s.Len() < longValue-1:
			to.SetByte(at, byte(s.Len()+1))
			at = to.Copy(at+1, c.data, s)
		default:
			to.SetWord(at, longValue|uint64(s.Len())<<8)
			at = to.Copy(at+longHead, c.data, s)
		}
	}
	return at
}
