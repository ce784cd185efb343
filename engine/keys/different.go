package keys

import (
	"bytes"

	"github.com/partita-etl/partita/engine/vector"
)

// MarkDifferent sets marks[i] where row i of a differs from row rows[i] of b.
// Those rows may lie anywhere in a large table, so its loops take few branches, and their cache misses overlap.
func MarkDifferent(marks []uint8, a, b *vector.Vector, rows []int32) {
	marks = marks[:len(rows)]
	// Until the nulls have had their say, a difference of values is the second bit.
	nullable := a.HasNulls() || b.HasNulls()
	bit := uint8(1 + vector.Bit(nullable))
	switch {
	case a.Class == vector.Text:
		markTexts(marks, bit, a, b, rows)
	case a.IsWide() || b.IsWide():
		for i, row := range rows {
			marks[i] |= bit * uint8(vector.Bit(a.Int128(i) != b.Int128(int(row))))
		}
	default:
		aWords, bWords := a.Words[:len(rows)], b.Words
		for i, row := range rows {
			marks[i] |= bit * uint8(vector.Bit(aWords[i] != bWords[row]))
		}
	}
	if !nullable {
		return
	}
	for i, row := range rows {
		aNull, bNull := uint8(vector.Bit(a.IsNull(i))), uint8(vector.Bit(b.IsNull(int(row))))
		marks[i] = marks[i]&1 | (aNull ^ bNull) | marks[i]>>1&^aNull
	}
}

// wordBytes is how much of a text is compared a word at a time.
const wordBytes = 24

func markTexts(marks []uint8, bit uint8, a, b *vector.Vector, rows []int32) {
	aData, bData, aSpans, bSpans := vector.BytesOf(a.Data), vector.BytesOf(b.Data), a.Spans()[:len(rows)], b.Spans()
	longest := 0
	for i, row := range rows {
		x := aSpans[i]
		marks[i] |= bit * uint8(vector.Bit(x.Len() != bSpans[row].Len()))
		longest = max(longest, x.Len())
	}
	if longest <= 8 {
		for i, row := range rows {
			marks[i] |= bit * uint8(vector.Bit(aData.Prefix(aSpans[i]) != bData.Prefix(bSpans[row])))
		}
		return
	}
	for i, row := range rows {
		x, at := aSpans[i], bSpans[row].Offset()
		from, n := x.Offset(), x.Len()
		differ := vector.FirstBytes(aData.Word(from)^bData.Word(at), n) |
			vector.FirstBytes(aData.Word(from+8)^bData.Word(at+8), max(n-8, 0)) |
			vector.FirstBytes(aData.Word(from+16)^bData.Word(at+16), max(n-16, 0))
		marks[i] |= bit * uint8(vector.Bit(differ != 0))
	}
	for i := 0; i < len(rows) && longest > wordBytes; i++ {
		if x := aSpans[i]; x.Len() > wordBytes && marks[i] == 0 && !bytes.Equal(aData.Slice(x), bData.Slice(bSpans[rows[i]])) {
			marks[i] = bit
		}
	}
}
