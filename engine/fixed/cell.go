// Package fixed reads and writes text whose fields have fixed widths.
package fixed

import (
	"math/bits"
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
	null := vector.Vector{Class: vector.Text}
	null.Fill(1, schema.Value{Text: s.NullMarker()})
	c.trim(null.Spans(), vector.BytesOf(null.Data))
	c.Null = string(null.Text(0))
	return c
}

// trim drops the fill, eight bytes at a time, and reports whether any span is then empty.
func (c *Cell) trim(spans []vector.Span, data vector.Bytes) (anyEmpty bool) {
	fill, borrows := 0x0101010101010101*uint64(c.Fill), 0
	if c.Right {
		for i, s := range spans {
			at, end := s.Offset(), s.Offset()+s.Len()
			w := data.Word(at) ^ fill
			for w == 0 && at+8 < end {
				at += 8
				w = data.Word(at) ^ fill
			}
			at = min(at+bits.TrailingZeros64(w)/8, end)
			spans[i], borrows = vector.SpanOf(at, end-at), borrows|(end-at-1)
		}
		return borrows < 0
	}
	for i, s := range spans {
		at, last := s.Offset(), max(s.Len()-1, 0)&^7
		w := vector.FirstBytes(data.Word(at+last)^fill, s.Len()-last)
		for w == 0 && last > 0 {
			last -= 8
			w = data.Word(at+last) ^ fill
		}
		length := last + (bits.Len64(w)+7)/8
		spans[i], borrows = vector.SpanOf(at, length), borrows|(length-1)
	}
	return borrows < 0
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
