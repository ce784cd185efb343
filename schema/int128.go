package schema

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// Int128 is a signed 128-bit integer: the unscaled value of a decimal.
type Int128 struct {
	Hi int64
	Lo uint64
}

// MaxInt128 is greater than any decimal.
var MaxInt128 = Int128{Hi: math.MaxInt64, Lo: math.MaxUint64}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128From(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Int128From(10))
	}
	return powers
}()

// Pow10 returns 10 to the power n, for n from 0 to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// Int128From widens v.
func Int128From(v int64) Int128 { return Int128{Hi: v >> 63, Lo: uint64(v)} }

// IsInt64 reports whether Int64 is exact.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Int64 returns the low 64 bits.
func (a Int128) Int64() int64 { return int64(a.Lo) }

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Add returns a+b, wrapping. Two decimals that wrap land outside every decimal's range.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{Hi: a.Hi + b.Hi + int64(carry), Lo: lo}
}

// Sub returns a-b, wrapping as Add does.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{Hi: a.Hi - b.Hi - int64(borrow), Lo: lo}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude of a.
func (a Int128) Abs() Int128 { return a.NegIf(a.Hi < 0) }

// NegIf returns -a if negative is set, and a otherwise.
func (a Int128) NegIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Within reports whether low <= a <= high.
func (a Int128) Within(low, high Int128) bool { return a.Cmp(low) >= 0 && a.Cmp(high) <= 0 }

// Mul returns a*b and whether that fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if x.Hi == 0 {
		x, y = y, x
	}
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	over, cross := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	if y.Hi != 0 || over != 0 || carry != 0 || hi > math.MaxInt64 {
		return Int128{}, false
	}
	return Int128{Hi: int64(hi), Lo: lo}.NegIf(a.Hi < 0 != (b.Hi < 0)), true
}

// QuoRem returns a/b truncated toward zero, and the remainder. b must not be 0.
func (a Int128) QuoRem(b Int128) (quo, rem Int128) {
	x, y := a.Abs(), b.Abs()
	if y.Hi == 0 {
		quo.Hi = int64(uint64(x.Hi) / y.Lo)
		quo.Lo, rem.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
		return quo.NegIf(a.Hi < 0 != (b.Hi < 0)), rem.NegIf(a.Hi < 0)
	}
	// Dividing by y's top 64 bits gives the quotient or one more (Hacker's Delight, 9-5).
	shift := uint(bits.LeadingZeros64(uint64(y.Hi)))
	estimate, _ := bits.Div64(uint64(x.Hi)>>1, uint64(x.Hi)<<63|x.Lo>>1, uint64(y.Hi)<<shift|y.Lo>>(64-shift))
	quo.Lo = max(estimate>>(63-shift), 1) - 1
	product, _ := y.Mul(quo)
	if rem = x.Sub(product); rem.Cmp(y) >= 0 {
		quo.Lo, rem = quo.Lo+1, rem.Sub(y)
	}
	return quo.NegIf(a.Hi < 0 != (b.Hi < 0)), rem.NegIf(a.Hi < 0)
}

// DivRound returns a/b rounded half away from zero. b must not be 0.
func (a Int128) DivRound(b Int128) Int128 {
	quo, rem := a.QuoRem(b)
	if rem = rem.Abs(); rem.Cmp(b.Abs().Sub(rem)) >= 0 {
		return quo.Add(Int128From(1).NegIf(a.Hi < 0 != (b.Hi < 0)))
	}
	return quo
}

// ScaledDiv returns a * 10^shift / b rounded half away from zero, and whether that fits.
func (a Int128) ScaledDiv(shift int, b Int128) (Int128, bool) {
	if shift <= MaxPrecision {
		if scaled, ok := a.Mul(Pow10(shift)); ok {
			return scaled.DivRound(b), true
		}
	}
	return ScaledQuotient(a.Big(), shift, b)
}

// ScaledQuotient is ScaledDiv for a dividend of any size.
func ScaledQuotient(a *big.Int, shift int, b Int128) (Int128, bool) {
	// Half away from zero is (2|a| + |b|) / 2|b|, truncated.
	n := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(shift)), nil)
	d := b.Abs().Big()
	n.Mul(n, a).Abs(n).Lsh(n, 1).Add(n, d)
	quo, ok := Int128FromBig(n.Quo(n, d.Lsh(d, 1)))
	return quo.NegIf(a.Sign() < 0 != (b.Hi < 0)), ok
}

// Big returns a as a big integer.
func (a Int128) Big() *big.Int {
	b := big.NewInt(a.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(a.Lo))
}

// Int128FromBig narrows b and reports whether it fits.
func Int128FromBig(b *big.Int) (Int128, bool) {
	if b.BitLen() > 127 {
		return Int128{}, false
	}
	var raw [16]byte
	b.FillBytes(raw[:])
	v := Int128{Hi: int64(binary.BigEndian.Uint64(raw[:8])), Lo: binary.BigEndian.Uint64(raw[8:])}
	return v.NegIf(b.Sign() < 0), true
}
