package cobol

import (
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
)

// notASCII stands for every other character.
const notASCII = 0x80

// asciiTable gives the ASCII character of each byte.
type asciiTable struct {
	// Each row of 16 less the row before, in each half of the table, and twice over: as a vector kernel looks them up.
	rows   [16][32]byte
	direct [256]byte
}

func (t *asciiTable) prepare() {
	for b, c := range t.direct {
		if b%128 >= 16 {
			c ^= t.direct[b-16]
		}
		t.rows[b/16][b%16], t.rows[b/16][b%16+16] = c, c
	}
}

// view is some records read as text throughout, so that a text field is a stretch of it.
type view struct {
	text    []byte // the records, then any values that are not ASCII
	solid   []byte // a bit for each byte that is neither a space nor a low value
	foreign []byte // and for each that is not ASCII
}

const viewBlock = 32

// load takes records that have slack after them.
func (v *view) load(records []byte, table *asciiTable) {
	size := (len(records) + viewBlock - 1) / viewBlock * viewBlock
	v.text, v.solid, v.foreign = vector.Resize(v.text, size+vector.Slack)[:size], vector.Resize(v.solid, size/8+8), vector.Resize(v.foreign, size/8+8)
	translate(table, records[:size], v.text, v.solid, v.foreign)
}

func (v *view) size() int { return cap(v.text) + cap(v.solid) + cap(v.foreign) }

func translatePortable(table *asciiTable, src, text, solid, foreign []byte) {
	const tops, lows, gather = 0x8080808080808080, 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	for i, b := range src {
		text[i] = table.direct[b]
	}
	for i := range len(src) / 8 {
		w := vector.BytesOf(text).Word(8 * i)
		rest := w &^ 0x2020202020202020
		solid[i], foreign[i] = byte((rest&lows+lows|rest)&tops*gather>>56), byte(w&tops*gather>>56)
	}
}

// bitsPerLoad is how many bits, from any one on, a load of eight bytes has.
const bitsPerLoad = 56

// cut gives each field's span without its padding, and adds to doubtful those that are not ASCII.
func (v *view) cut(spans []vector.Span, at []int32, offset, size int, doubtful []int32) []int32 {
	solid, foreign := vector.BytesOf(v.solid), vector.BytesOf(v.foreign)
	spans = spans[:len(at)]
	if size <= bitsPerLoad {
		mask := uint64(1)<<size - 1
		for i, start := range at {
			p := uint(int(start) + offset)
			spans[i] = vector.SpanOf(int(p), bits.Len64(solid.Word(int(p/8))>>(p%8)&mask))
			if foreign.Word(int(p/8))>>(p%8)&mask != 0 {
				doubtful = append(doubtful, int32(i))
			}
		}
		return doubtful
	}
	for i, start := range at {
		length, others := 0, uint64(0)
		for done := 0; done < size; done += bitsPerLoad {
			p, mask := uint(int(start)+offset+done), uint64(1)<<min(size-done, bitsPerLoad)-1
			if w := solid.Word(int(p/8)) >> (p % 8) & mask; w != 0 {
				length = done + bits.Len64(w)
			}
			others |= foreign.Word(int(p/8)) >> (p % 8) & mask
		}
		if spans[i] = vector.SpanOf(int(start)+offset, length); others != 0 {
			doubtful = append(doubtful, int32(i))
		}
	}
	return doubtful
}
