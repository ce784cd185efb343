package vector

import (
	"encoding/binary"
	"unsafe"

	"github.com/partita-etl/partita/schema"
)

// Slack is how many bytes past the end of any text may be read, and past the
// end of reserved space written. It lets kernels move whole words.
const Slack = 64

// Span places a text value in a vector's Data: 40 bits of offset, then 24 of length.
type Span int64

// SpanOf returns the span of length bytes at offset.
func SpanOf(offset, length int) Span { return Span(offset<<24 | length) }

// Offset returns where the text starts.
func (s Span) Offset() int { return int(s >> 24) }

// Len returns the text's length in bytes.
func (s Span) Len() int { return int(s & schema.MaxTextBytes) }

// After returns what is left of a span without its first n bytes.
func (s Span) After(n int) Span {
	n = min(n, s.Len())
	return s + Span(n<<24-n)
}

// Spans returns the words of a Text vector.
func (v *Vector) Spans() []Span { return View[Span](v.Words) }

// Text returns the bytes of a row. They are valid until the vector's data is next reset.
func (v *Vector) Text(row int) []byte {
	s := Span(v.Words[row])
	return v.Data[s.Offset() : s.Offset()+s.Len()]
}

// TextBytes returns the total length of all rows.
func (v *Vector) TextBytes() int {
	total := 0
	for _, s := range v.Spans() {
		total += s.Len()
	}
	return total
}

// Reserve makes room for n more bytes in v's own data, and returns where they start.
func (v *Vector) Reserve(n int) int {
	used := len(v.Data)
	if used+n+Slack > cap(v.owned) {
		v.owned = make([]byte, max(2*cap(v.owned), used+n+Slack))
		copy(v.owned, v.Data)
	}
	v.Data = v.owned[:used+n]
	return used
}

// SetText stores a copy of text as a row of a vector that owns its data.
func (v *Vector) SetText(row int, text []byte) {
	at := v.Reserve(len(text))
	v.Words[row] = int64(SpanOf(at, copy(v.Data[at:], text)))
}

// SetString is SetText for a string.
func (v *Vector) SetString(row int, text string) {
	v.SetText(row, unsafe.Slice(unsafe.StringData(text), len(text)))
}

// Bytes is the start of a buffer that has Slack, for kernels that have checked their bounds already.
type Bytes struct{ base unsafe.Pointer }

// BytesOf returns the start of data.
func BytesOf(data []byte) Bytes { return Bytes{unsafe.Pointer(unsafe.SliceData(data))} }

// Byte returns the byte at an offset.
func (b Bytes) Byte(at int) byte { return *(*byte)(unsafe.Add(b.base, at)) }

// SetByte sets the byte at an offset.
func (b Bytes) SetByte(at int, c byte) { *(*byte)(unsafe.Add(b.base, at)) = c }

// Slice returns the bytes of a span.
func (b Bytes) Slice(s Span) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(b.base, s.Offset())), s.Len())
}

// Word returns the eight bytes at an offset, the first in the lowest bits.
func (b Bytes) Word(at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(b.base, at))[:])
}

// Pair returns the two 32-bit numbers at an offset.
func (b Bytes) Pair(at int) (first, second uint32) {
	pair := (*[2]uint32)(unsafe.Add(b.base, at))
	return pair[0], pair[1]
}

// SetWord is the inverse of Word.
func (b Bytes) SetWord(at int, w uint64) {
	binary.LittleEndian.PutUint64((*[8]byte)(unsafe.Add(b.base, at))[:], w)
}

// Prefix returns the first eight bytes of a span, with zeros past its end.
func (b Bytes) Prefix(s Span) uint64 { return FirstBytes(b.Word(s.Offset()), s.Len()) }

// FirstBytes clears all but the first n bytes of a word.
func FirstBytes(w uint64, n int) uint64 { return w & prefixMasks[min(n, 8)] }

var prefixMasks = [9]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// HeadBytes is how much of a text Head returns.
const HeadBytes = 32

// Head returns the first HeadBytes at an offset, whether or not they are all of one text.
func (b Bytes) Head(at int) *[HeadBytes / 8]uint64 {
	return (*[HeadBytes / 8]uint64)(unsafe.Add(b.base, at))
}

// HeadMask returns the bits of a Head that are in a text of n bytes.
func HeadMask(n int) *[HeadBytes / 8]uint64 { return &headMasks[min(n, HeadBytes)] }

var headMasks = func() (masks [HeadBytes + 1][HeadBytes / 8]uint64) {
	for n := range masks {
		for i := range masks[n] {
			masks[n][i] = prefixMasks[min(max(n-8*i, 0), 8)]
		}
	}
	return masks
}()

// Copy writes src's span at an offset and returns the offset after it. It may overwrite Slack bytes more.
func (b Bytes) Copy(at int, src Bytes, s Span) int {
	// Fixed-size moves cost less than a call, which a wider one would become. Most values need only one round.
	type block = [2][2]uint64
	for i := 0; i == 0 || i < int(s&schema.MaxTextBytes); i += 32 {
		to, from := (*block)(unsafe.Add(b.base, at+i)), (*block)(unsafe.Add(src.base, int(s>>24)+i))
		to[0] = from[0]
		to[1] = from[1]
	}
	return at + int(s&schema.MaxTextBytes)
}

// pack copies the text of spans from src to the end of v's own data, and points the spans at the copies.
func (v *Vector) pack(spans []Span, src []byte) {
	total := 0
	for _, s := range spans {
		total += s.Len()
	}
	at := v.Reserve(total)
	to, from := BytesOf(v.Data), BytesOf(src)
	for i, s := range spans {
		spans[i] = SpanOf(at, s.Len())
		at = to.Copy(at, from, s)
	}
}
