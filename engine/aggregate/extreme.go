package aggregate

import (
	"cmp"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// newExtreme returns an accumulator for the greatest value (sign 1) or the least (sign -1).
func newExtreme(t schema.Type, sign int) Accumulator {
	if vector.ClassOf(t) == vector.Int && t.Kind != schema.Uint64 && t.Precision <= 18 {
		return &wordExtreme{flip: int64(min(sign, 0))}
	}
	if vector.ClassOf(t) == vector.Text {
		return &textExtreme{sign: sign}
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

// valueExtreme serves floats and wide decimals.
type valueExtreme struct {
	sign  int
	class vector.Class
	best  []bestValue
}

type bestValue struct {
	seen  bool
	exact schema.Int128
	float float64
}

func (x *valueExtreme) Resize(groups int) { x.best = resized(x.best, groups) }

func (x *valueExtreme) Size() int { return cap(x.best) * int(unsafe.Sizeof(bestValue{})) }

func (x *valueExtreme) offer(v bestValue, b *bestValue) {
	if !b.seen || x.sign*(v.exact.Cmp(b.exact)+cmp.Compare(v.float, b.float)) > 0 {
		*b = v
	}
}

func (x *valueExtreme) Add(groups []int32, values *vector.Vector) {
	for i, g := range groups {
		switch {
		case values.IsNull(i):
		case x.class == vector.Float:
			x.offer(bestValue{seen: true, float: values.Floats()[i]}, &x.best[g])
		default:
			x.offer(bestValue{seen: true, exact: values.Int128(i)}, &x.best[g])
		}
	}
}

func (x *valueExtreme) Merge(into []int32, other Accumulator, from []int32) {
	best := other.(*valueExtreme).best
	for i, g := range into {
		if part := best[from[i]]; part.seen {
			x.offer(part, &x.best[g])
		}
	}
}

func (x *valueExtreme) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	for i, b := range x.best[low:high] {
		dst.Set(i, schema.Value{Null: !b.seen, Int: b.exact, Float: b.float})
	}
	return true
}
