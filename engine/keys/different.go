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
		x, y, mask := aData.Head(aSpans[i].Offset()), bData.Head(bSpans[row].Offset()), vector.HeadMask(aSpans[i].Len())
		differ := (x[0]^y[0])&mask[0] | (x[1]^y[1])&mask[1] | (x[2]^y[2])&mask[2] | (x[3]^y[3])&mask[3]
		marks[i] |= bit * uint8(vector.Bit(differ != 0))
	}
	for i := 0; i < len(rows) && longest > vector.HeadBytes; i++ {
		if x := aSpans[i]; x.Len() > vector.HeadBytes && marks[i] == 0 && !bytes.Equal(aData.Slice(x), bData.Slice(bSpans[rows[i]])) {
			marks[i] = bit
		}
	}
}
