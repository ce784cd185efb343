package arrow

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var (
	errSizes    = errors.New("its sizes do not add up")
	errChecksum = errors.New("its checksum is wrong")
)

// Extent is where a column's buffers are in the body of a record batch.
type Extent struct {
	From, To int
	checksum uint64
}

// Extents returns those of so many columns, in dst's storage, given the head of a batch that an Encoder made.
func Extents(dst []Extent, head []byte, columns, bodyBytes int) ([]Extent, error) {
	const each = 16
	if len(head) < each*columns {
		return nil, errSizes
	}
	dst, at := dst[:0], 0
	for note := head[len(head)-each*columns:]; len(note) > 0; note = note[each:] {
		size := binary.LittleEndian.Uint64(note)
		if size > uint64(bodyBytes-at) || size%8 != 0 {
			return nil, errSizes
		}
		dst = append(dst, Extent{at, at + int(size), binary.LittleEndian.Uint64(note[8:])})
		at += int(size)
	}
	if at != bodyBytes {
		return nil, errSizes
	}
	return dst, nil
}

// Check fails unless the column's bytes are those that were written.
func (e Extent) Check(column []byte) error {
	if xxh3.Hash(column) != e.checksum {
		return errChecksum
	}
	return nil
}

// Decode makes v the rows of a column's bytes, which are aligned to a word and followed by Slack. Text stays in them.
func Decode(v *vector.Vector, t schema.Type, column []byte, rows int) error {
	validity, values := padded(bitmapBytes(rows))*int(vector.Bit(t.Nullable)), valueBytes(t, rows)
	if len(column) < validity+padded(values) {
		return errSizes
	}
	v.Reset(rows)
	decodeValidity(v, column[:min(validity, bitmapBytes(rows))])
	buffer := column[validity : validity+values]
	switch t.Kind {
	case schema.String, schema.Char, schema.Binary:
		v.Data = column // never empty, so it still points into the storage
		return decodeText(v.Spans(), vector.View[uint32](buffer), validity+padded(values), len(column))
	case schema.Bool:
		for i := range v.Words {
			v.Words[i] = int64(buffer[i>>3] >> (i & 7) & 1)
		}
	case schema.Int8:
		convert(v.Words, vector.View[int8](buffer))
	case schema.Uint8:
		convert(v.Words, buffer)
	case schema.Int16:
		convert(v.Words, vector.View[int16](buffer))
	case schema.Uint16:
		convert(v.Words, vector.View[uint16](buffer))
	case schema.Int32, schema.Date:
		convert(v.Words, vector.View[int32](buffer))
	case schema.Uint32:
		convert(v.Words, vector.View[uint32](buffer))
	case schema.Float32:
		convert(v.Floats(), vector.View[float32](buffer))
	case schema.Decimal:
		decodeDecimals(v, vector.View[[2]int64](buffer))
	default:
		if copy(v.Words, vector.View[int64](buffer)); t.Kind == schema.Uint64 {
			widenUnsigned(v)
		}
	}
	return nil
}

func decodeValidity(v *vector.Vector, bitmap []byte) {
	all := byte(0xff)
	for _, bits := range bitmap {
		all &= bits
	}
	if all == 0xff {
		return
	}
	nulls := v.NullMarks()
	for i := range nulls {
		nulls[i] = bitmap[i>>3]>>(i&7)&1 == 0
	}
}

func decodeText(spans []vector.Span, offsets []uint32, start, size int) error {
	from, lengths := int(offsets[0]), 0
	ends := offsets[1:][:len(spans)]
	for i := range spans {
		to := int(ends[i])
		spans[i] = vector.SpanOf(start+from, to-from)
		from, lengths = to, lengths|(to-from)
	}
	if uint(lengths) > schema.MaxTextBytes || start+from > size {
		return errSizes
	}
	return nil
}

func decodeDecimals(v *vector.Vector, pairs [][2]int64) {
	words, wide := v.Words[:len(pairs)], int64(0)
	for i := range pairs {
		low := pairs[i][0]
		words[i], wide = low, wide|(pairs[i][1]^low>>63)
	}
	if wide == 0 {
		return
	}
	v.High = vector.Resize(v.High, len(pairs))
	for i := range pairs {
		v.High[i] = pairs[i][1]
	}
}

func widenUnsigned(v *vector.Vector) {
	all := int64(0)
	for _, word := range v.Words {
		all |= word
	}
	if all < 0 {
		v.High = vector.Zeroed(v.High, v.Len())
	}
}
