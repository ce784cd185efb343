package arrow

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// width returns the bytes of a value, or of a text's offset. A bool takes a bit.
func width(t schema.Type) int {
	switch t.Kind {
	case schema.Bool:
		return 0
	case schema.Int8, schema.Uint8:
		return 1
	case schema.Int16, schema.Uint16:
		return 2
	case schema.Int32, schema.Uint32, schema.Float32, schema.Date, schema.String, schema.Char, schema.Binary:
		return 4
	case schema.Decimal:
		return 16
	}
	return 8
}

func padded(n int) int { return (n + 7) &^ 7 }

func bitmapBytes(rows int) int { return (rows + 7) / 8 }

// valueBytes returns the size of a column's buffer of values or offsets.
func valueBytes(t schema.Type, rows int) int {
	switch {
	case t.Kind == schema.Bool:
		return bitmapBytes(rows)
	case vector.ClassOf(t) == vector.Text:
		rows++
	}
	return rows * width(t)
}

// grow adds room for n bytes, and zeros up to the next word. Slack may be written after them.
func grow(dst []byte, n int) (all, room []byte) {
	at := len(dst)
	all = vector.Extend(dst, padded(n)+vector.Slack)[:at+padded(n)]
	clear(all[at+n:])
	return all, all[at : at+n]
}

// Encoder makes record batches. The head of each ends with every column's size and checksum, so that one can be read and checked alone.
type Encoder struct {
	fields         []schema.Field
	builder        builder
	body, note     []byte
	nodes, buffers []span
	zeroed         vector.Vector
}

// NewEncoder returns one for a single goroutine.
func NewEncoder(fields []schema.Field) *Encoder {
	return &Encoder{fields: fields, builder: newBuilder()}
}

// Size returns the bytes of storage that the encoder holds.
func (e *Encoder) Size() int { return cap(e.body) + e.zeroed.Size() }

// Append appends a record batch, and returns how many of its bytes are its head. No column may have 2 GiB of text.
func (e *Encoder) Append(dst []byte, columns []*vector.Vector) (_ []byte, head int) {
	e.body, e.note, e.nodes, e.buffers = e.body[:0], e.note[:0], e.nodes[:0], e.buffers[:0]
	for i, v := range columns {
		start := len(e.body)
		e.addValues(e.fields[i].Type, e.addValidity(e.fields[i].Type, v))
		e.note = binary.LittleEndian.AppendUint64(e.note, uint64(len(e.body)-start))
		e.note = binary.LittleEndian.AppendUint64(e.note, xxh3.Hash(e.body[start:]))
	}
	headed := e.builder.appendBatchHead(dst, columns[0].Len(), e.nodes, e.buffers, len(e.body), e.note)
	return append(headed, e.body...), len(headed) - len(dst)
}

func (e *Encoder) addBuffer(n int) (room []byte) {
	e.buffers = append(e.buffers, span{int64(len(e.body)), int64(n)})
	e.body, room = grow(e.body, n)
	return room
}

// addValidity returns the column with zeros for its nulls, whose words are arbitrary.
func (e *Encoder) addValidity(t schema.Type, v *vector.Vector) *vector.Vector {
	bitmap, nulls := e.addBuffer(bitmapBytes(v.Len())*int(vector.Bit(t.Nullable))), int64(0)
	for i := range bitmap {
		bitmap[i] = 0xff
	}
	if t.Nullable && v.HasNulls() {
		e.zeroed.Share(v)
		v = &e.zeroed
		for i, null := range v.Nulls {
			bit := vector.Bit(null)
			bitmap[i>>3] &^= byte(bit << (i & 7))
			v.Words[i] &= bit - 1
			nulls += bit
		}
		for i := range v.High {
			v.High[i] &= vector.Bit(v.Nulls[i]) - 1
		}
	}
	e.nodes = append(e.nodes, span{int64(v.Len()), nulls})
	return v
}

func convert[To, From int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | float32 | float64](dst []To, src []From) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] = To(src[i])
	}
}

func (e *Encoder) addValues(t schema.Type, v *vector.Vector) {
	room := e.addBuffer(valueBytes(t, v.Len()))
	switch size := width(t); {
	case vector.ClassOf(t) == vector.Text:
		e.addText(vector.View[int32](room), v)
	case t.Kind == schema.Bool:
		clear(room)
		for i, word := range v.Words {
			room[i>>3] |= byte(word << (i & 7))
		}
	case t.Kind == schema.Float32:
		convert(vector.View[float32](room), v.Floats())
	case size == 1:
		convert(room, v.Words)
	case size == 2:
		convert(vector.View[int16](room), v.Words)
	case size == 4:
		convert(vector.View[int32](room), v.Words)
	case size == 8:
		copy(vector.View[int64](room), v.Words)
	default:
		pairs := vector.View[[2]int64](room)
		for i, word := range v.Words {
			pairs[i] = [2]int64{word, word >> 63}
		}
		for i, high := range v.High {
			pairs[i][1] = high
		}
	}
}

func (e *Encoder) addText(offsets []int32, v *vector.Vector) {
	end := int32(0)
	offsets[0] = 0
	for i, s := range v.Spans() {
		end += int32(s.Len())
		offsets[i+1] = end
	}
	room := e.addBuffer(int(end))
	if end == 0 {
		return
	}
	at, to, from := 0, vector.BytesOf(room), vector.BytesOf(v.Data)
	for _, s := range v.Spans() {
		at = to.Copy(at, from, s)
	}
	clear(room[at:padded(at)])
}
