// Package fixed reads and writes text whose fields have fixed widths.
package fixed

import (
	"bytes"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// NoEnding is the ending of records that follow one another with nothing between.
const NoEnding = "none"

// Cell is how a field fills its width.
type Cell struct {
	Width      int // in characters
	Right      bool
	Fill       byte   // what stands beside a value, and is dropped when it is read
	ZeroFilled bool   // a number has zeros between its sign and its digits
	Null       string // without its fill; by default a cell of nothing else is null
}

// CellOf returns that of a field with a width.
func CellOf(f schema.Field) Cell {
	s, isNumber := f.Spelling, f.Type.IsExact() || f.Type.IsFloat()
	c := Cell{Width: s.Width, Right: s.Align == schema.AlignRight || s.Align == "" && isNumber, Fill: ' '}
	if c.ZeroFilled = s.Pad != nil && *s.Pad == '0' && isNumber; s.Pad != nil && !c.ZeroFilled {
		c.Fill = *s.Pad
	}
	if c.Null = strings.TrimRight(s.NullMarker(), string(c.Fill)); c.Right {
		c.Null = strings.TrimLeft(s.NullMarker(), string(c.Fill))
	}
	return c
}

// cut makes spans the cells of one size at an offset in each record, without their fill, and reports whether any is empty.
func (c *Cell) cut(spans, records []vector.Span, data vector.Bytes, offset, size int) (anyEmpty bool) {
	fill := 0x0101010101010101 * uint64(c.Fill)
	if c.Right {
		return cutRight(spans, records, data, offset, size, fill)
	}
	return cutLeft(spans, records, data, offset, size, fill)
}

func cutRight(spans, records []vector.Span, data vector.Bytes, offset, size int, fill uint64) (anyEmpty bool) {
	most := 0
	for i, record := range records[:len(spans)] {
		at, filled := record.Offset()+offset, 0
		w := data.Word(at) ^ fill
		for w == 0 && filled+8 < size {
			filled += 8
			w = data.Word(at+filled) ^ fill
		}
		filled = min(filled+bits.TrailingZeros64(w)>>3, size)
		spans[i], most = vector.SpanOf(at+filled, size-filled), max(most, filled)
	}
	return most == size
}

// cutLeft looks at every word of a cell, which costs less than guessing wrong where its value ends.
func cutLeft(spans, records []vector.Span, data vector.Bytes, offset, size int, fill uint64) (anyEmpty bool) {
	last, borrows := max(size-1, 0)&^7, 0
	mask := vector.FirstBytes(^uint64(0), size-last)
	for i, record := range records[:len(spans)] {
		at := record.Offset() + offset
		w, before := (data.Word(at+last)^fill)&mask, last
		for word := last - 8; word >= 0; word -= 8 {
			earlier := data.Word(at+word) ^ fill
			blank := -vector.Bit(w == 0)
			w, before = w|earlier&uint64(blank), before-8&int(blank)
		}
		length := before + (bits.Len64(w)+7)>>3
		spans[i], borrows = vector.SpanOf(at, length), borrows|(length-1)
	}
	return borrows < 0
}

// Take cuts the cell from the start of some text, and returns its value without the fill.
func (c *Cell) Take(text []byte) (value, rest []byte) {
	size, _ := skip(text, c.Width)
	if c.Right {
		return bytes.TrimLeft(text[:size], string(c.Fill)), text[size:]
	}
	return bytes.TrimRight(text[:size], string(c.Fill)), text[size:]
}

// skip returns the size of up to n characters, and how many it lacks. A byte that is not UTF-8 counts as one.
func skip(text []byte, n int) (size, lacking int) {
	for ; n > 0 && size < len(text); n-- {
		if text[size] < utf8.RuneSelf {
			size++
		} else {
			_, bytes := utf8.DecodeRune(text[size:])
			size += bytes
		}
	}
	return size, n
}
