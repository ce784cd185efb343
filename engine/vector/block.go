package vector

import (
	"math"
	"unsafe"
)

// Allocator gives a block its storage: aligned to a word, and followed by Slack.
type Allocator interface {
	Alloc(n int) ([]byte, error)
}

// Block is an unchanging, compact copy of some rows. Operators keep in blocks
// whatever grows with their input.
type Block struct {
	Rows    int
	columns []packedColumn
}

// packedColumn holds each word as its distance from a line, in width bytes, which may be none.
// For text, the words are where each value ends in data.
type packedColumn struct {
	base  int64
	step  int64 // how far the line rises with each row: the average length of a text
	width int
	words []byte
	high  []int64
	nulls []bool
	data  []byte
}

// Packer makes blocks of a fixed list of columns.
type Packer struct {
	Columns []Column
	Memory  Allocator

	taken Vector
}

// Pack copies the given rows of src, in that order, into a block.
func (p *Packer) Pack(src *Batch, rows []int32) (*Block, error) {
	b := &Block{Rows: len(rows), columns: make([]packedColumn, len(p.Columns))}
	for i, c := range p.Columns {
		v := src.Vectors[c.ID]
		p.taken.Take(v, rows)
		if err := b.columns[i].pack(v.Class, &p.taken, p.Memory); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// pack uses up v.
func (p *packedColumn) pack(class Class, v *Vector, memory Allocator) error {
	low, high, textBytes := int64(math.MaxInt64), int64(math.MinInt64), 0
	if class == Text {
		textBytes = v.TextBytes()
		p.step = int64(textBytes / max(v.Len(), 1))
		end, step := p.step, p.step
		for _, s := range v.Spans() {
			end += int64(s.Len()) - step
			low, high = min(low, end), max(high, end)
		}
	} else {
		for _, w := range v.Words {
			low, high = min(low, w), max(high, w)
		}
	}
	p.base, p.width = low, 0
	for p.width < 8 && uint64(high-low)>>(8*p.width) != 0 {
		p.width = max(2*p.width, 1)
	}
	highBytes, wordBytes := 8*len(v.High), p.width*v.Len()
	storage, err := memory.Alloc(highBytes + wordBytes + len(v.Nulls) + textBytes)
	if err != nil {
		return err
	}
	p.high, storage = View[int64](storage[:highBytes]), storage[highBytes:]
	p.words, storage = storage[:wordBytes], storage[wordBytes:]
	p.nulls, p.data = View[bool](storage[:len(v.Nulls)]), storage[len(v.Nulls):]
	copy(p.high, v.High)
	copy(p.nulls, v.Nulls)
	if class == Text {
		at, step, to, from := 0, p.step, BytesOf(p.data), BytesOf(v.Data)
		for i, s := range v.Spans() {
			if s.Len() > 0 {
				at = to.Copy(at, from, s)
			}
			v.Words[i] = int64(at) - step*int64(i)
		}
	}
	switch p.width {
	case 0:
	case 1:
		narrow(p.words, v.Words, low)
	case 2:
		narrow(View[uint16](p.words), v.Words, low)
	case 4:
		narrow(View[uint32](p.words), v.Words, low)
	default:
		narrow(View[uint64](p.words), v.Words, low)
	}
	return nil
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func narrow[T unsigned](dst []T, words []int64, base int64) {
	dst = dst[:len(words)]
	for i, w := range words {
		dst[i] = T(w - base)
	}
}

func widen[T unsigned](words []int64, packed []byte, first int, base, step int64) {
	var unit T
	for i, w := range View[T](packed[first*int(unsafe.Sizeof(unit)):])[:len(words)] {
		words[i] = int64(w) + base
		base += step
	}
}

func (p *packedColumn) unpack(words []int64, first int) {
	base := p.base + p.step*int64(first)
	switch p.width {
	case 0:
		for i, step := 0, p.step; i < len(words); i, base = i+1, base+step {
			words[i] = base
		}
	case 1:
		widen[uint8](words, p.words, first, base, p.step)
	case 2:
		widen[uint16](words, p.words, first, base, p.step)
	case 4:
		widen[uint32](words, p.words, first, base, p.step)
	default:
		widen[uint64](words, p.words, first, base, p.step)
	}
}

// textStart returns where a row's text starts in data.
func (p *packedColumn) textStart(row int) int {
	var end [1]int64
	if row > 0 && len(p.data) > 0 {
		p.unpack(end[:], row-1)
	}
	return int(end[0])
}

// Used returns the bytes that the rows from low up to high take up in a Table.
func (b *Block) Used(low, high int) int {
	used := 0
	for i := range b.columns {
		p := &b.columns[i]
		used += (high-low)*(8+8*min(len(p.high), 1)+min(len(p.nulls), 1)) + p.textStart(high) - p.textStart(low)
	}
	return used
}

// TextBytes returns the total length of the text in the block's column at an index.
func (b *Block) TextBytes(column int) int { return len(b.columns[column].data) }

// AppendColumn adds to v the rows from low up to high of the block's column at an index.
func (b *Block) AppendColumn(v *Vector, column, low, high int) {
	if low == high {
		return
	}
	p := &b.columns[column]
	start := v.Grow(high - low)
	words := v.Words[start:]
	p.unpack(words, low)
	var highs []int64
	var nulls []bool
	if len(p.high) > 0 {
		highs = p.high[low:high]
	}
	if len(p.nulls) > 0 {
		nulls = p.nulls[low:high]
	}
	v.appendExtras(start, highs, nulls)
	if v.Class != Text {
		return
	}
	from := p.textStart(low)
	text := p.data[from:words[len(words)-1]]
	at := v.Reserve(len(text))
	copy(v.Data[at:], text)
	shift := at - from
	for i, end := range words {
		words[i] = int64(SpanOf(from+shift, int(end)-from))
		from = int(end)
	}
}

// AppendBlock adds the rows from low up to high of a block packed from the same columns.
func (t *Table) AppendBlock(b *Block, low, high int) {
	t.Rows += high - low
	for i, c := range t.Columns {
		b.AppendColumn(t.Vectors[c.ID], i, low, high)
	}
}
