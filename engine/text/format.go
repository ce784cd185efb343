package text

import (
	"math/bits"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Formatter writes vectors of one type as text.
type Formatter struct {
	Type   schema.Type
	Format *schema.TimeFormat // optional
	Marks  schema.Marks       // of a number

	left    []int32 // rows that a fast loop did not take
	scratch []byte
	plain   vector.Vector // numbers without their marks
}

// FormatterOf returns the one for a field of delimited or fixed-width text.
func FormatterOf(f schema.Field) Formatter {
	return Formatter{Type: f.Type, Format: f.Format, Marks: f.Spelling.Marks}
}

// slot is the most that a fast loop writes for a row.
const slot = 48

// Text makes dst the text of src. Nulls stay null.
func (f *Formatter) Text(dst, src *vector.Vector) {
	if f.Marks == (schema.Marks{}) {
		f.plainText(dst, src)
		return
	}
	f.plain.Class = vector.Text
	f.plainText(&f.plain, src)
	respell(dst, &f.plain, &f.scratch, func(dst, plain []byte) []byte { return appendMarked(dst, plain, f.Marks) })
}

func (f *Formatter) plainText(dst, src *vector.Vector) {
	if f.Type.IsString() {
		dst.Share(src)
		return
	}
	dst.Reset(src.Len())
	dst.AddNulls(src)
	dst.Reserve(slot * src.Len())
	f.left = f.left[:0]
	used := 0
	switch out := vector.BytesOf(dst.Data); {
	case f.Format != nil:
		f.left = vector.Sequence(f.left, 0, src.Len())
	case f.Type.IsExact():
		if src.IsWide() || f.Type.Scale >= 16 {
			f.left = vector.Sequence(f.left, 0, src.Len())
		} else {
			used, f.left = formatExact(dst.Spans(), out, src.Words, f.Type.Scale, f.left)
		}
		used, f.left = formatLong(dst, used, src, f.Type.Scale, f.left), f.left[:0]
	case f.Type.IsFloat():
		used = formatFloats(dst, src, f.Type)
	case f.Type.Kind == schema.Bool:
		used = copy(dst.Data, "falsetrue")
		for i, w := range src.Words {
			dst.Words[i] = int64(vector.SpanOf(int(w&1)*len("false"), len("false")-int(w&1)))
		}
	case f.Type.Kind == schema.Date:
		used = formatDates(dst.Spans(), out, src.Words)
	case f.Type.Kind == schema.Timestamp:
		used = formatTimestamps(dst.Spans(), out, src.Words)
	default:
		f.left = vector.Sequence(f.left, 0, src.Len())
	}
	dst.Data = dst.Data[:used]
	for _, row := range f.left {
		value := src.Peek(int(row))
		if f.Format != nil && !value.Null {
			f.scratch = f.Format.Append(f.scratch[:0], value.Int.Int64())
		} else {
			f.scratch = schema.AppendText(f.scratch[:0], f.Type, value)
		}
		dst.SetText(int(row), f.scratch)
	}
}

// digitsOf returns the eight digit values of v, which is below 1e8, the first in the lowest byte.
func digitsOf(v uint64) uint64 {
	fours := v/10000 | v%10000<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f000f000f000f
	return tens | (twos-10*tens)<<8
}

// formatExact takes values below 1e16.
func formatExact(spans []vector.Span, out vector.Bytes, words []int64, scale int, left []int32) (int, []int32) {
	spans = spans[:len(words)]
	at := 0
	for i, w := range words {
		start, sign := at, w>>63
		out.SetByte(at, '-')
		at -= int(sign)
		switch v := uint64(w ^ sign - sign); {
		case v < 1e8 && scale < 8:
			at = putDigits(out, at, digitsOf(v), scale)
		case v >= 1e16:
			left = append(left, int32(i))
		case scale < 8:
			at = putDigits(out, at, digitsOf(v/1e8), 0)
			low := digitsOf(v%1e8) | zeros
			out.SetWord(at, low)
			at = putPoint(out, at+8, low, scale)
		default:
			high := digitsOf(v / 1e8)
			if at = putDigits(out, at, high, scale-8); scale == 8 {
				out.SetByte(at, '.')
				at++
			}
			out.SetWord(at, digitsOf(v%1e8)|zeros)
			at += 8
		}
		spans[i] = vector.SpanOf(start, at-start)
	}
	return at, left
}

// formatLong writes some rows of any size, from an offset on, and returns the offset after them.
func formatLong(dst *vector.Vector, at int, src *vector.Vector, scale int, rows []int32) int {
	var digits [40 + vector.Slack]byte
	in, out := vector.BytesOf(digits[:]), vector.BytesOf(dst.Data)
	for _, row := range rows {
		if dst.Words[row] = 0; src.IsNull(int(row)) {
			continue
		}
		v, start := src.Int128(int(row)), at
		out.SetByte(at, '-')
		at -= int(v.Hi >> 63)
		v = v.Abs()
		lower, low := bits.Div64(uint64(v.Hi)%1e16, v.Lo, 1e16)
		top, middle := bits.Div64(uint64(v.Hi)/1e16, lower, 1e16)
		first := 39 - scale
		for i, group := range [...]uint64{low % 1e8, low / 1e8, middle % 1e8, middle / 1e8, top} {
			w := digitsOf(group)
			if in.SetWord(32-8*i, w|zeros); w != 0 {
				first = min(first, 32-8*i+bits.TrailingZeros64(w)/8)
			}
		}
		if at = out.Copy(at, in, vector.SpanOf(first, 40-scale-first)); scale > 0 {
			out.SetByte(at, '.')
			at = out.Copy(at+1, in, vector.SpanOf(40-scale, scale))
		}
		dst.Words[row] = int64(vector.SpanOf(start, at-start))
	}
	return at
}

func formatFloats(dst, src *vector.Vector, t schema.Type) int {
	text := dst.Data[:0]
	for row, f := range src.Floats() {
		start := len(text)
		if !src.IsNull(row) {
			text = schema.AppendFloat(text, t, f)
		}
		dst.Words[row] = int64(vector.SpanOf(start, len(text)-start))
	}
	return len(text)
}

// putDigits writes digit values without leading zeros, with a point before the last scale of them.
func putDigits(out vector.Bytes, at int, digits uint64, scale int) int {
	skipped := uint(bits.TrailingZeros64(digits|1<<(uint(56-8*scale)&63))) & 56
	digits |= zeros
	out.SetWord(at, digits>>skipped)
	return putPoint(out, at+8-int(skipped/8), digits, scale)
}

// putPoint puts a point before the last scale bytes of word, which was written to end at end.
func putPoint(out vector.Bytes, end int, word uint64, scale int) int {
	if scale == 0 {
		return end
	}
	out.SetWord(end-scale, word>>(uint(64-8*scale)&63)<<8|'.')
	return end + 1
}

// splitPairs turns four numbers below 100, one in each 16 bits, into their eight digits.
func splitPairs(pairs uint64) uint64 {
	tens := pairs * 103 >> 10 & 0x000f000f000f000f
	return tens | (pairs-10*tens)<<8 | zeros
}

func putDate(out vector.Bytes, at int, date int64) {
	year, month, day := schema.CivilOf(date)
	w := splitPairs(uint64(year/100) | uint64(year%100)<<16 | uint64(month)<<32 | uint64(day)<<48)
	out.SetWord(at, w&0xffffffff|w&0xffff00000000<<8|'-'<<32|'-'<<56)
	out.SetWord(at+8, w>>48|' '<<16)
}

func formatDates(spans []vector.Span, out vector.Bytes, words []int64) int {
	const width = len("YYYY-MM-DD")
	spans = spans[:len(words)]
	for i, date := range words {
		putDate(out, i*width, date)
		spans[i] = vector.SpanOf(i*width, width)
	}
	return len(words) * width
}

func formatTimestamps(spans []vector.Span, out vector.Bytes, words []int64) int {
	const plain = len("YYYY-MM-DD hh:mm:ss")
	spans = spans[:len(words)]
	at := 0
	for i, w := range words {
		date, clock := schema.SplitTimestamp(w)
		putDate(out, at, date)
		seconds, micros := uint64(clock)/schema.MicrosPerSecond, uint64(clock)%schema.MicrosPerSecond
		t := splitPairs(seconds/3600 | seconds/60%60<<16 | seconds%60<<32)
		out.SetWord(at+11, t&0xffff|t&0xffff0000<<8|t&0xffff00000000<<16|':'<<16|':'<<40)
		n := plain
		if micros > 0 {
			fraction := digitsOf(micros) >> 8
			out.SetWord(at+plain, (fraction|zeros)&^0xff|'.')
			n += 8 - bits.LeadingZeros64(fraction)/8
		}
		spans[i] = vector.SpanOf(at, n)
		at += n
	}
	return at
}
