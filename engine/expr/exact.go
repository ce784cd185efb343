package expr

import (
	"math"
	"math/big"
	"math/bits"
	"slices"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Exact kernels first try a whole batch in 64 bits. If any row might not fit,
// they do the batch again in 128, checking each result against its type.

type narrowOperation func(out, a, b []int64) (fits bool)

type wideOperation func(a, b schema.Int128) (result schema.Int128, fits bool)

type hugeOperation func(result, a, b *big.Int) *big.Int

// aligning multiplies each operand by its unit first, and turns to huge where that passes 38 digits.
func aligning(aUnit, bUnit schema.Int128, wide wideOperation, huge hugeOperation) wideOperation {
	low, high := schema.DecimalOf(schema.MaxPrecision, 0).Range()
	return func(a, b schema.Int128) (schema.Int128, bool) {
		x, xFits := a.Mul(aUnit)
		y, yFits := b.Mul(bUnit)
		if xFits && yFits && x.Within(low, high) && y.Within(low, high) {
			return wide(x, y)
		}
		bigA, bigB := a.Big(), b.Big()
		return schema.Int128FromBig(huge(new(big.Int), bigA.Mul(bigA, aUnit.Big()), bigB.Mul(bigB, bUnit.Big())))
	}
}

// scalingWords adds or subtracts operands that each need so many more decimal places.
func scalingWords(aPlaces, bPlaces int, subtract bool) narrowOperation {
	aUnit, bUnit := schema.Pow10(aPlaces), schema.Pow10(bPlaces)
	signed := bUnit.NegIf(subtract).Int64()
	return func(out, a, b []int64) bool {
		var aBits, bBits int64
		for i := range out {
			aBits |= a[i] ^ a[i]>>63
			bBits |= b[i] ^ b[i]>>63
			out[i] = a[i]*aUnit.Int64() + b[i]*signed
		}
		return aUnit.IsInt64() && bUnit.IsInt64() &&
			bits.Len64(uint64(aBits))+bits.Len64(aUnit.Lo) < 62 && bits.Len64(uint64(bBits))+bits.Len64(bUnit.Lo) < 62
	}
}

func exactKernel(narrow narrowOperation, wide wideOperation) kernel {
	return func(c *call) {
		a, b := c.args[0], c.args[1]
		if a.IsWide() || b.IsWide() || !narrow(c.out.Words, a.Words, b.Words) {
			c.eachExact(func(row int) (schema.Int128, *schema.Problem) { return orOverflow(wide(a.Int128(row), b.Int128(row))) })
		}
	}
}

// divisionKernel is exactKernel where a divisor of zero fails. narrow, if there is one, takes it as one.
func divisionKernel(narrow narrowOperation, divide wideOperation) kernel {
	return func(c *call) {
		if a, b := c.args[0], c.args[1]; narrow != nil && !a.IsWide() && !b.IsWide() && narrow(c.out.Words, a.Words, b.Words) {
			for row, divisor := range b.Words {
				if divisor == 0 {
					c.fail(row, schema.DivisionByZero)
				}
			}
			return
		}
		c.eachExact(func(row int) (schema.Int128, *schema.Problem) {
			divisor := c.args[1].Int128(row)
			if divisor.IsZero() {
				return divisor, schema.DivisionByZero
			}
			return orOverflow(divide(c.args[0].Int128(row), divisor))
		})
	}
}

func orOverflow(v schema.Int128, fits bool) (schema.Int128, *schema.Problem) {
	if !fits {
		return v, schema.Overflow
	}
	return v, nil
}

// eachExact computes the rows that are not null one by one, and fails those outside the result's type.
func (c *call) eachExact(compute func(row int) (schema.Int128, *schema.Problem)) {
	low, high := c.Type.Range()
	for row := range c.out.Words {
		var v schema.Int128
		var problem *schema.Problem
		if !c.out.IsNull(row) {
			v, problem = compute(row)
		}
		if problem == nil && !v.Within(low, high) {
			problem = schema.Overflow
		}
		if problem != nil {
			v = schema.Int128{}
			c.fail(row, problem)
		}
		c.out.SetInt128(row, v)
	}
}

func addWords(out, a, b []int64) bool {
	var overflow int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		sum := a[i] + b[i]
		overflow |= (a[i] ^ sum) & (b[i] ^ sum)
		out[i] = sum
	}
	return overflow >= 0
}

func subtractWords(out, a, b []int64) bool {
	var overflow int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		difference := a[i] - b[i]
		overflow |= (a[i] ^ b[i]) & (a[i] ^ difference)
		out[i] = difference
	}
	return overflow >= 0
}

func multiplyWords(out, a, b []int64) bool {
	var aBits, bBits int64
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		x, y := a[i], b[i]
		aBits |= x ^ x>>63
		bBits |= y ^ y>>63
		out[i] = x * y
	}
	return bits.Len64(uint64(aBits))+bits.Len64(uint64(bBits)) < 63
}

// dividingWords gives a * 10^shift / b, rounded half away from zero.
func dividingWords(shift int) narrowOperation {
	if shift > schema.MaxPrecision || !schema.Pow10(shift).IsInt64() {
		return nil
	}
	unit := schema.Pow10(shift).Lo
	return func(out, a, b []int64) bool {
		var seen uint64
		for i := range out {
			aSign, bSign := a[i]>>63, b[i]>>63
			divisor := max(uint64(b[i]^bSign-bSign), 1)
			high, low := bits.Mul64(uint64(a[i]^aSign-aSign), unit)
			low, carry := bits.Add64(low, divisor/2, 0)
			if high += carry; high >= divisor {
				return false
			}
			quo, _ := bits.Div64(high, low, divisor)
			seen |= quo
			out[i] = int64(quo) ^ (aSign ^ bSign) - (aSign ^ bSign)
		}
		return seen <= math.MaxInt64
	}
}

func remainderWords(out, a, b []int64) bool {
	for i := range out {
		out[i] = a[i] % (b[i] | vector.Bit(b[i] == 0))
	}
	return true
}

func quotientWords(out, a, b []int64) bool {
	for i := range out {
		out[i] = a[i] / (b[i] | vector.Bit(b[i] == 0))
	}
	return !slices.Contains(a, math.MinInt64) // whose quotient by -1 wraps
}

// rescaleKernel converts between exact types. It fails a row that would lose any digit.
func rescaleKernel(from, to schema.Type) kernel {
	shift := to.Scale - from.Scale
	unit := schema.Pow10(max(shift, -shift))
	low, high := to.Range()
	return func(c *call) {
		x := c.args[0]
		if shift >= 0 && unit.IsInt64() && !x.IsWide() && scaleWords(c.out.Words, x, unit.Int64(), low, high) {
			return
		}
		c.eachExact(func(row int) (schema.Int128, *schema.Problem) {
			if shift >= 0 {
				return orOverflow(x.Int128(row).Mul(unit))
			}
			quo, rem := x.Int128(row).QuoRem(unit)
			if !rem.IsZero() {
				return quo, schema.LostDigits
			}
			return quo, nil
		})
	}
}

func scaleWords(out []int64, x *vector.Vector, unit int64, low, high schema.Int128) (fits bool) {
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	out = out[:len(x.Words)]
	for i, w := range x.Words {
		least, most = min(least, w), max(most, w)
		out[i] = w * unit
	}
	return least >= math.MinInt64/unit && most <= math.MaxInt64/unit &&
		schema.Int128From(least*unit).Within(low, high) && schema.Int128From(most*unit).Within(low, high)
}
