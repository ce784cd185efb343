package aggregate

import (
	"math"
	"math/big"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// floatSum gives the same bits in any order of adding. Each value is cut along a
// fixed grid of 64-bit limbs, and each limb is summed exactly, with no carry
// between limbs. Only the highest limbs met are kept: at least 128 bits below the largest value.
type floatSum struct {
	mean   bool
	totals []floatTotal
}

const (
	keptLimbs   = 4
	minExponent = -1074 // of the lowest bit that a float64 has
)

type floatTotal struct {
	limbs [keptLimbs]schema.Int128 // limbs[i] is limb top-i
	top   int
	count int64
}

func (t *floatTotal) addLimb(limb int, v schema.Int128) {
	if rise := min(limb-t.top, keptLimbs); rise > 0 {
		copy(t.limbs[rise:], t.limbs[:])
		clear(t.limbs[:rise])
		t.top = limb
	}
	if i := t.top - limb; i < keptLimbs {
		t.limbs[i] = t.limbs[i].Add(v)
	}
}

// splitFloat returns a float's magnitude as a mantissa, and the place of its lowest bit above minExponent.
func splitFloat(word int64) (mantissa uint64, position int) {
	mantissa, position = uint64(word)&(1<<52-1), int(word>>52&0x7ff)
	if position > 0 {
		return mantissa | 1<<52, position - 1
	}
	return mantissa, 0
}

func (t *floatTotal) addBits(mantissa uint64, position int, negative bool) {
	limb, shift := position/64, position%64
	t.addLimb(limb+1, schema.Int128{Lo: mantissa >> (64 - shift)}.NegIf(negative))
	t.addLimb(limb, schema.Int128{Lo: mantissa << shift}.NegIf(negative))
}

func (t *floatTotal) add(word int64) {
	mantissa, position := splitFloat(word)
	t.addBits(mantissa, position, word < 0)
	t.count++
}

func (t *floatTotal) merge(part *floatTotal) {
	for below, limb := range part.limbs {
		t.addLimb(part.top-below, limb)
	}
	t.count += part.count
}

// exact returns the total, given the exponent of position 0.
func (t *floatTotal) exact(lowest int) *big.Float {
	sum := new(big.Int)
	for _, limb := range t.limbs {
		sum.Lsh(sum, 64).Add(sum, limb.Big())
	}
	exact := new(big.Float).SetPrec(64 * (keptLimbs + 2)).SetInt(sum)
	return exact.SetMantExp(exact, 64*(t.top-keptLimbs+1)+lowest)
}

func (t *floatTotal) value(mean bool) float64 {
	exact := t.exact(minExponent)
	if mean {
		exact.Quo(exact, new(big.Float).SetInt64(t.count))
	}
	f, _ := exact.Float64()
	return schema.PlainZero(f)
}

func (s *floatSum) Resize(groups int) { s.totals = resized(s.totals, groups) }

func (s *floatSum) Size() int { return cap(s.totals) * int(unsafe.Sizeof(floatTotal{})) }

func (s *floatSum) Add(groups []int32, values *vector.Vector) {
	for i, g := range groups {
		if !values.IsNull(i) {
			s.totals[g].add(values.Words[i])
		}
	}
}

func (s *floatSum) Merge(into []int32, other Accumulator, from []int32) {
	totals := other.(*floatSum).totals
	for i, g := range into {
		s.totals[g].merge(&totals[from[i]])
	}
}

func (s *floatSum) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	for i, t := range s.totals[low:high] {
		value := schema.Value{Null: t.count == 0}
		if !value.Null {
			value.Float = t.value(s.mean)
		}
		if math.IsInf(value.Float, 0) {
			return false
		}
		dst.Set(i, value)
	}
	return true
}
