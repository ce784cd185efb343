package aggregate

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// textExtreme keeps each text's first bytes in the group's own state, which as a rule settles a comparison with no further fetch.
type textExtreme struct {
	sign      int
	best      []bestText
	tails     [][]byte
	tailBytes int
	touched   int32
}

const headBytes = 16

type bestText struct {
	head [2]uint64 // the first byte highest, with zeros past the end
	size int32     // the length plus one; 0 for no text yet
	tail int32     // where the bytes after the head are, plus one; 0 if it never had any
}

func (x *textExtreme) Resize(groups int) {
	if x.best = resized(x.best, groups); groups == 0 {
		x.tails, x.tailBytes = nil, 0
	}
}

func (x *textExtreme) Size() int {
	return cap(x.best)*int(unsafe.Sizeof(bestText{})) + cap(x.tails)*int(unsafe.Sizeof([]byte{})) + x.tailBytes
}

func (x *textExtreme) tailOf(b *bestText) []byte {
	if b.size-1 <= headBytes {
		return nil
	}
	return x.tails[b.tail-1]
}

func (x *textExtreme) offer(v bestText, tail []byte, b *bestText) {
	order := cmp.Or(cmp.Compare(v.head[0], b.head[0]), cmp.Compare(v.head[1], b.head[1]))
	if order == 0 && len(tail) > 0 {
		order = bytes.Compare(tail, x.tailOf(b))
	}
	if b.size > 0 && x.sign*cmp.Or(order, cmp.Compare(v.size, b.size)) <= 0 {
		return
	}
	if b.head, b.size = v.head, v.size; len(tail) == 0 {
		return
	}
	if b.tail == 0 {
		x.tails = append(x.tails, nil)
		b.tail = int32(len(x.tails))
	}
	kept := &x.tails[b.tail-1]
	x.tailBytes -= cap(*kept)
	*kept = append((*kept)[:0], tail...)
	x.tailBytes += cap(*kept)
}

func (x *textExtreme) Add(groups []int32, values *vector.Vector) {
	for _, g := range groups { // with no branch between them, the cache misses overlap
		x.touched += x.best[g].size
	}
	data, spans := vector.BytesOf(values.Data), values.Spans()
	for i, g := range groups {
		if s := spans[i]; !values.IsNull(i) {
			head := [2]uint64{bits.ReverseBytes64(data.Prefix(s)), bits.ReverseBytes64(data.Prefix(s.After(8)))}
			x.offer(bestText{head: head, size: int32(s.Len() + 1)}, data.Slice(s.After(headBytes)), &x.best[g])
		}
	}
}

func (x *textExtreme) Merge(into []int32, other Accumulator, from []int32) {
	part := other.(*textExtreme)
	for _, g := range from {
		x.touched += part.best[g].size
	}
	for i, g := range into {
		if v := &part.best[from[i]]; v.size > 0 {
			x.offer(*v, part.tailOf(v), &x.best[g])
		}
	}
}

func (x *textExtreme) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	var text []byte
	for i := range x.best[low:high] {
		b := &x.best[low+i]
		if b.size == 0 {
			dst.Set(i, schema.Value{Null: true})
			continue
		}
		text = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(text[:0], b.head[0]), b.head[1])
		text = append(text, x.tailOf(b)...)
		dst.SetText(i, text[:b.size-1])
	}
	return true
}
