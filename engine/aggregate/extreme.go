package aggregate

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// newExtreme returns an accumulator for the greatest value (sign 1) or the least (sign -1).
func newExtreme(t schema.Type, sign int) Accumulator {
	if vector.ClassOf(t) == vector.Int && t.Kind != schema.Uint64 && t.Precision <= 18 {
		return &wordExtreme{flip: int64(min(sign, 0))}
	}
	return &valueExtreme{sign: sign, class: vector.ClassOf(t)}
}

// wordExtreme serves types that always fit in a word. It keeps the greatest of
// the words with flip applied, as unsigned numbers, so that zero is the state to start from.
type wordExtreme struct {
	flip int64
	best []bestWord
}

type bestWord struct {
	rank uint64
	seen bool
}

const signBit = 1 << 63

func (x *wordExtreme) Resize(groups int) { x.best = resized(x.best, groups) }

func (x *wordExtreme) Size() int { return cap(x.best) * int(unsafe.Sizeof(bestWord{})) }

func (x *wordExtreme) Add(groups []int32, values *vector.Vector) {
	for i, g := range groups {
		if b := &x.best[g]; !values.IsNull(i) {
			*b = bestWord{max(b.rank, uint64(values.Words[i]^x.flip)^signBit), true}
		}
	}
}

func (x *wordExtreme) Merge(into []int32, other Accumulator, from []int32) {
	best := other.(*wordExtreme).best
	for i, g := range into {
		b, part := &x.best[g], best[from[i]]
		*b = bestWord{max(b.rank, part.rank), b.seen || part.seen}
	}
}

func (x *wordExtreme) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	for i, b := range x.best[low:high] {
		if dst.Words[i] = int64(b.rank^signBit) ^ x.flip; !b.seen {
			dst.Set(i, schema.Value{Null: true})
		}
	}
	return true
}

// valueExtreme serves text, floats and wide decimals.
type valueExtreme struct {
	sign      int
	class     vector.Class
	best      []bestValue
	textBytes int
}

type bestValue struct {
	seen   bool
	prefix uint64 // a text's first bytes, the first highest
	schema.Value
}

func (x *valueExtreme) Resize(groups int) {
	if x.best = resized(x.best, groups); groups == 0 {
		x.textBytes = 0
	}
}

func (x *valueExtreme) Size() int { return cap(x.best)*int(unsafe.Sizeof(bestValue{})) + x.textBytes }

func (x *valueExtreme) beats(v *schema.Value, b *bestValue) bool {
	switch {
	case !b.seen:
		return true
	case x.class == vector.Text:
		return x.sign*strings.Compare(v.Text, b.Text) > 0
	case x.class == vector.Float:
		return x.sign*cmp.Compare(v.Float, b.Float) > 0
	}
	return x.sign*v.Int.Cmp(b.Int) > 0
}

func (x *valueExtreme) keep(v schema.Value, b *bestValue) {
	x.textBytes += len(v.Text) - len(b.Text)
	var prefix [8]byte
	copy(prefix[:], v.Text)
	*b = bestValue{true, binary.BigEndian.Uint64(prefix[:]), v}
}

func (x *valueExtreme) Add(groups []int32, values *vector.Vector) {
	data := vector.BytesOf(values.Data)
	for i, g := range groups {
		b := &x.best[g]
		// Most texts lose by their first bytes, and the best one's own need not be fetched.
		if values.IsNull(i) || x.class == vector.Text && b.seen && x.sign*cmp.Compare(bits.ReverseBytes64(data.Prefix(values.Spans()[i])), b.prefix) < 0 {
			continue
		}
		if v := values.Peek(i); x.beats(&v, b) {
			x.keep(values.Value(i), b)
		}
	}
}

func (x *valueExtreme) Merge(into []int32, other Accumulator, from []int32) {
	best := other.(*valueExtreme).best
	for i, g := range into {
		if part := best[from[i]]; part.seen && x.beats(&part.Value, &x.best[g]) {
			x.keep(part.Value, &x.best[g])
		}
	}
}

func (x *valueExtreme) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	for i, b := range x.best[low:high] {
		b.Null = !b.seen
		dst.Set(i, b.Value)
	}
	return true
}
