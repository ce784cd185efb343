package aggregate

import (
	"math/big"
	"math/bits"
	"unsafe"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func newSum(arg, result schema.Type, mean bool) Accumulator {
	if arg.IsFloat() {
		return &floatSum{mean: mean}
	}
	return &exactSum{arg: arg, result: result, mean: mean}
}

// exactSum adds in 192 bits, so that only the final total can overflow, in whatever order rows come.
type exactSum struct {
	arg, result schema.Type
	mean        bool
	totals      []exactTotal
}

type exactTotal struct {
	sum   schema.Int128
	wraps int64 // multiples of 2^128
	count int64
}

func (t *exactTotal) add(v schema.Int128) {
	sum := t.sum.Add(v)
	if (t.sum.Hi^sum.Hi)&(v.Hi^sum.Hi) < 0 {
		t.wraps += v.Hi>>63 | 1
	}
	t.sum = sum
}

func (t *exactTotal) merge(part *exactTotal) {
	t.add(part.sum)
	t.wraps += part.wraps
	t.count += part.count
}

func (t *exactTotal) big() *big.Int {
	total := big.NewInt(t.wraps)
	return total.Lsh(total, 128).Add(total, t.sum.Big())
}

func (s *exactSum) Resize(groups int) { s.totals = resized(s.totals, groups) }

func (s *exactSum) Size() int { return cap(s.totals) * int(unsafe.Sizeof(exactTotal{})) }

func (s *exactSum) Add(groups []int32, values *vector.Vector) {
	totals := s.totals
	if values.IsWide() || values.HasNulls() {
		for i, g := range groups {
			if !values.IsNull(i) {
				totals[g].add(values.Int128(i))
				totals[g].count++
			}
		}
		return
	}
	words := values.Words[:len(groups)]
	for i, g := range groups {
		t, w := &totals[g], words[i]
		low, carry := bits.Add64(t.sum.Lo, uint64(w), 0)
		t.sum.Lo = low
		t.count++
		if change := w>>63 + int64(carry); change != 0 {
			t.sum.Lo -= uint64(w)
			t.add(schema.Int128From(w))
		}
	}
}

func (s *exactSum) Merge(into []int32, other Accumulator, from []int32) {
	totals := other.(*exactSum).totals
	for i, g := range into {
		s.totals[g].merge(&totals[from[i]])
	}
}

func (s *exactSum) Result(dst *vector.Vector, low, high int) bool {
	dst.Reset(high - low)
	least, most := s.result.Range()
	for i, t := range s.totals[low:high] {
		v, fits := t.sum, t.wraps == 0
		switch {
		case t.count == 0:
			dst.NullMarks()[i] = true
		case s.mean && fits:
			v, fits = v.ScaledDiv(s.result.Scale-s.arg.Scale, schema.Int128From(t.count))
		case s.mean:
			v, fits = schema.ScaledQuotient(t.big(), s.result.Scale-s.arg.Scale, schema.Int128From(t.count))
		}
		if !fits || !v.Within(least, most) {
			return false
		}
		dst.SetInt128(i, v)
	}
	return true
}
