package aggregate

import (
	"math"
	"math/big"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// floatSum is exact, and so gives the same bits in any order of adding. Each value is cut along a
// fixed grid of 64-bit limbs, and each limb is summed with no carry between limbs. The highest
// limbs met reach at least 128 bits below the largest value. What is lower still is rare, and goes to a big number.
type floatSum struct {
	mean   bool
	totals []floatTotal
	tails  int // how many of the totals have one
}

const (
	keptLimbs   = 4
	minExponent = -1074 // of the lowest bit that a float64 has
	tailBytes   = 640   // holds any sum of squares
)

type floatTotal struct {
	limbs [keptLimbs]schema.Int128 // limbs[i] is limb top-i
	top   int
	count int64
	tail  *big.Int // the sum of the lower limbs
}

func (t *floatTotal) addLimb(limb int, v schema.Int128) {
	if rise := min(limb-t.top, keptLimbs); rise > 0 {
		for i := keptLimbs - rise; i < keptLimbs; i++ {
			t.addLowLimb(t.top-i, t.limbs[i])
		}
		copy(t.limbs[rise:], t.limbs[:])
		clear(t.limbs[:rise])
		t.top = limb
	}
	if i := t.top - limb; i < keptLimbs {
		t.limbs[i] = t.limbs[i].Add(v)
	} else {
		t.addLowLimb(limb, v)
	}
}

func (t *floatTotal) addLowLimb(limb int, v schema.Int128) {
	if !v.IsZero() {
		low := v.Big()
		t.addTail(low.Lsh(low, uint(64*limb)))
	}
}

func (t *floatTotal) addTail(v *big.Int) {
	if t.tail == nil {
		t.tail = new(big.Int)
	}
	t.tail.Add(t.tail, v)
}

func (t *floatTotal) tails() int { return int(vector.Bit(t.tail != nil)) }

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
	if part.tail != nil {
		t.addTail(part.tail)
	}
	t.count += part.count
}

// exact returns the total, given the exponent of position 0.
func (t *floatTotal) exact(lowest int) *big.Float {
	sum := new(big.Int)
	for _, limb := range t.limbs {
		sum.Lsh(sum, 64).Add(sum, limb.Big())
	}
	shift := 64 * (t.top - keptLimbs + 1)
	if t.tail != nil {
		sum.Lsh(sum, uint(shift)).Add(sum, t.tail)
		shift = 0
	}
	exact := new(big.Float).SetPrec(uint(sum.BitLen() + guardBits)).SetInt(sum)
	return exact.SetMantExp(exact, shift+lowest)
}

// guardBits keeps a quotient by a count from being rounded onto the point midway between two floats.
const guardBits = 256

func (t *floatTotal) value(mean bool) float64 {
	exact := t.exact(minExponent)
	if mean {
		exact.Quo(exact, new(big.Float).SetInt64(t.count))
	}
	f, _ := exact.Float64()
	return schema.PlainZero(f)
}

func (s *floatSum) Resize(groups int) {
	if s.totals = resized(s.totals, groups); groups == 0 {
		s.tails = 0
	}
}

func (s *floatSum) Size() int {
	return cap(s.totals)*int(unsafe.Sizeof(floatTotal{})) + s.tails*tailBytes
}

func (s *floatSum) Add(groups []int32, values *vector.Vector) {
	for i, g := range groups {
		if t := &s.totals[g]; !values.IsNull(i) {
			had := t.tails()
			t.add(values.Words[i])
			s.tails += t.tails() - had
		}
	}
}

func (s *floatSum) Merge(into []int32, other Accumulator, from []int32) {
	totals := other.(*floatSum).totals
	for i, g := range into {
		had := s.totals[g].tails()
		s.totals[g].merge(&totals[from[i]])
		s.tails += s.totals[g].tails() - had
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
