package vector

import "encoding/binary"

// A column is encoded as three words and then its parts, each padded to a word.
// The last word holds the width, these flags, and the length of the text.
const (
	hasHigh    = 1 << 8
	hasNulls   = 1 << 9
	textLength = 16
)

// Encode appends the rows from low up to high as bytes, for this process alone to read back.
func (b *Block) Encode(dst []byte, low, high int) []byte {
	var padding [8]byte
	add := func(part []byte) { dst = append(append(dst, part...), padding[:-len(part)&7]...) }
	for i := range b.columns {
		p := &b.columns[i]
		from, to := p.textStart(low), p.textStart(high)
		layout := p.width | hasHigh*min(len(p.high), 1) | hasNulls*min(len(p.nulls), 1)
		dst = binary.NativeEndian.AppendUint64(dst, uint64(p.base+p.step*int64(low)-int64(from)))
		dst = binary.NativeEndian.AppendUint64(dst, uint64(p.step))
		dst = binary.NativeEndian.AppendUint64(dst, uint64(to-from)<<textLength|uint64(layout))
		add(p.words[low*p.width : high*p.width])
		add(p.data[from:to])
		if len(p.high) > 0 {
			add(View[byte](p.high[low:high]))
		}
		if len(p.nulls) > 0 {
			add(View[byte](p.nulls[low:high]))
		}
	}
	return dst
}

// Decode makes b the rows that Encode gave as src, which is aligned to a word and becomes b's storage.
func (b *Block) Decode(src []byte, rows int) {
	next := func(n int) []byte {
		part := src[:n]
		src = src[(n+7)&^7:]
		return part
	}
	word := func() uint64 { return binary.NativeEndian.Uint64(next(8)) }
	b.Rows, b.columns = rows, b.columns[:0]
	for len(src) > 0 {
		base, step, layout := word(), word(), word()
		p := packedColumn{base: int64(base), step: int64(step), width: int(uint8(layout))}
		p.words = next(rows * p.width)
		p.data = next(int(layout >> textLength))
		if layout&hasHigh != 0 {
			p.high = View[int64](next(8 * rows))
		}
		if layout&hasNulls != 0 {
			p.nulls = View[bool](next(rows))
		}
		b.columns = append(b.columns, p)
	}
}
