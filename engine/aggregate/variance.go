package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// spread is variance or standard deviation. It sums values and their squares without
// rounding, so that neither the order of rows nor cancellation can change the result.
type spread struct {
	arg              schema.Type
	root, population bool
	exact            []exactMoments
	float            []floatMoments
	tails            int // as in floatSum
}

type exactMoments struct {
	exactTotal
	squares [5]uint64 // least significant first
}

type floatMoments struct{ sum, squares floatTotal }

func (m *exactMoments) addSquares(at int, hi, lo uint64) {
	var carry uint64
	m.squares[at], carry = bits.Add64(m.squares[at], lo, 0)
	for at++; at < len(m.squares) && hi|carry != 0; at, hi = at+1, 0 {
		m.squares[at], carry = bits.Add64(m.squares[at], hi, carry)
	}
}

func (m *exactMoments) addValue(v schema.Int128) {
	m.add(v)
	m.count++
	v = v.Abs()
	hi, lo := bits.Mul64(v.Lo, v.Lo)
	if m.addSquares(0, hi, lo); v.Hi != 0 {
		hi, lo = bits.Mul64(v.Lo, uint64(v.Hi)<<1)
		m.addSquares(1, hi, lo)
		hi, lo = bits.Mul64(uint64(v.Hi), uint64(v.Hi))
		m.addSquares(2, hi, lo)
	}
}

func (m *floatMoments) addValue(word int64) {
	m.sum.add(word)
	mantissa, position := splitFloat(word)
	hi, lo := bits.Mul64(mantissa, mantissa)
	m.squares.addBits(hi, 2*position+64, false)
	m.squares.addBits(lo, 2*position, false)
}

func (m *floatMoments) tails() int { return m.sum.tails() + m.squares.tails() }

func (s *spread) Resize(groups int) {
	if groups == 0 {
		s.tails = 0
	}
	if s.arg.IsFloat() {
		s.float = resized(s.float, groups)
	} else {
		s.exact = resized(s.exact, groups)
	}
}

func (s *spread) Size() int {
	return cap(s.exact)*int(unsafe.Sizeof(exactMoments{})) + cap(s.float)*int(unsafe.Sizeof(floatMoments{})) + s.tails*tailBytes
}

func (s *spread) Add(groups []int32, values *vector.Vector) {
	for i, g := range groups {
		switch {
		case values.IsNull(i):
		case values.Class == vector.Float:
			had := s.float[g].tails()
			s.float[g].addValue(values.Words[i])
			s.tails += s.float[g].tails() - had
		default:
			s.exact[g].addValue(values.Int128(i))
		}
	}
}

func (s *spread) Merge(into []int32, other Accumulator, from []int32) {
	part := other.(*spread)
	for i, g := range into {
		if s.arg.IsFloat() {
			had := s.float[g].tails()
			s.float[g].sum.merge(&part.float[from[i]].sum)
			s.float[g].squares.merge(&part.float[from[i]].squares)
			s.tails += s.float[g].tails() - had
			continue
		}
		s.exact[g].merge(&part.exact[from[i]].exactTotal)
		for at, word := range part.exact[from[i]].squares {
			s.exact[g].addSquares(at, 0, word)
		}
	}
}

// moments returns a group's count, sum and sum of squares.
func (s *spread) moments(group int) (count int64, sum, squares *big.Float) {
	if s.arg.IsFloat() {
		m := &s.float[group]
		return m.sum.count, m.sum.exact(minExponent), m.squares.exact(2 * minExponent)
	}
	m := &s.exact[group]
	squared := new(big.Int)
	for at := len(m.squares) - 1; at >= 0; at-- {
		squared.Lsh(squared, 64).Add(squared, new(big.Int).SetUint64(m.squares[at]))
	}
	return m.count, new(big.Float).SetInt(m.big()), new(big.Float).SetInt(squared)
}

func (s *spread) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	unit := new(big.Float).SetPrec(256).SetInt(schema.Pow10(s.arg.Scale).Big())
	unit.Mul(unit, unit)
	for i := range high - low {
		count, sum, squares := s.moments(low + i)
		degrees := count - vector.Bit(!s.population)
		if degrees <= 0 {
			dst.Set(i, schema.Value{Null: true})
			continue
		}
		// It holds n times the sum of squares, and the square of the sum, exactly.
		precision := max(2*sum.MinPrec(), squares.MinPrec()) + unit.MinPrec() + guardBits
		wide := func() *big.Float { return new(big.Float).SetPrec(precision) }
		n := wide().SetInt64(count)
		deviation, divisor := wide().Mul(n, squares), wide().SetInt64(degrees)
		deviation.Abs(deviation.Sub(deviation, wide().Mul(sum, sum)))
		variance := wide().Quo(deviation, divisor.Mul(divisor.Mul(divisor, n), unit))
		if s.root {
			variance.Sqrt(variance)
		}
		f, _ := variance.Float64()
		if math.IsInf(f, 0) {
			return false
		}
		dst.Set(i, schema.Value{Float: f})
	}
	return true
}
