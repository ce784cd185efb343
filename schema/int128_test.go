package schema

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// operands returns numbers of every size, and those around each power of two and ten, with both signs.
func operands() (numbers []*big.Int) {
	r := rand.New(rand.NewPCG(1, 1))
	add := func(n *big.Int) {
		if n.BitLen() <= 127 {
			numbers = append(numbers, n, new(big.Int).Neg(n))
		}
	}
	for _, step := range []int64{-1, 0, 1} {
		for _, bits := range []uint{1, 32, 63, 64, 65, 96, 126, 127} {
			add(new(big.Int).Add(new(big.Int).Lsh(big.NewInt(1), bits), big.NewInt(step)))
		}
		for _, digits := range []int{0, 1, 18, 19, 20, 37, 38} {
			add(new(big.Int).Add(tenTo(digits), big.NewInt(step)))
		}
	}
	for bits := range uint(128) {
		n := new(big.Int).Lsh(new(big.Int).SetUint64(r.Uint64()), 64)
		add(n.Or(n, new(big.Int).SetUint64(r.Uint64())).Rsh(n, bits))
	}
	return numbers
}

func tenTo(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func roundedQuotient(a, b *big.Int) *big.Int {
	rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(a, b).FloatString(0), 10)
	return rounded
}

func TestInt128AgainstBig(t *testing.T) {
	numbers := operands()
	for i, x := range numbers {
		a, fits := Int128FromBig(x)
		if !fits || a.Big().Cmp(x) != 0 || a.IsInt64() != x.IsInt64() || string(appendExact(nil, a, 0)) != x.String() {
			t.Fatalf("%s becomes %+v", x, a)
		}
		for j, y := range numbers {
			b, _ := Int128FromBig(y)
			check := func(operation string, got Int128, fits bool, want *big.Int) {
				if fits != (want.BitLen() <= 127) || fits && got.Big().Cmp(want) != 0 {
					t.Fatalf("%s %s %s: got %s (fits: %t), want %s", x, operation, y, got.Big(), fits, want)
				}
			}
			sum, difference := new(big.Int).Add(x, y), new(big.Int).Sub(x, y)
			check("+", a.Add(b), sum.BitLen() <= 127, sum)
			check("-", a.Sub(b), difference.BitLen() <= 127, difference)
			check("compared with", Int128From(int64(a.Cmp(b))), true, big.NewInt(int64(x.Cmp(y))))
			product, fits := a.Mul(b)
			check("*", product, fits, new(big.Int).Mul(x, y))
			if y.Sign() == 0 {
				continue
			}
			quo, rem := a.QuoRem(b)
			check("quo", quo, true, new(big.Int).Quo(x, y))
			check("rem", rem, true, new(big.Int).Rem(x, y))
			shift := (i + j) % 77
			scaled, fits := a.ScaledDiv(shift, b)
			check("shifted and /", scaled, fits, roundedQuotient(new(big.Int).Mul(x, tenTo(shift)), y))
			check("/", a.DivRound(b), true, roundedQuotient(x, y))
		}
	}
}

// A quotient is hardest to estimate where the dividend is next to a multiple of the divisor.
func TestQuoRemNearMultiples(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 100_000 {
		divisor := Int128{Hi: r.Int64() >> r.IntN(63), Lo: r.Uint64() | 1}
		quo := Int128From(r.Int64() >> r.IntN(63))
		product, fits := divisor.Mul(quo)
		rem := []Int128{{}, divisor.Sub(Int128From(1))}[r.IntN(2)]
		if dividend := product.Add(rem); fits && dividend.Hi >= 0 {
			if gotQuo, gotRem := dividend.QuoRem(divisor); gotQuo != quo || gotRem != rem {
				t.Fatalf("%s / %s: got %s and %s", dividend.Big(), divisor.Big(), gotQuo.Big(), gotRem.Big())
			}
		}
	}
}
