package schema

import (
	"bytes"
	"math"
	"strconv"
)

// numeral is number text cut into its parts.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

// CutDigits parts text after the digits that it starts with.
func CutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return text[:n], text[n:]
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func splitNumeral(text []byte) (n numeral, problem *Problem) {
	n.negative, text = cutSign(text)
	n.whole, text = CutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = CutDigits(text[1:])
	}
	switch {
	case len(n.whole)+len(n.fraction) == 0:
		return n, NotNumber
	case len(text) == 0:
		return n, nil
	case text[0] == ',':
		return n, CommaInNumber
	case text[0]|0x20 != 'e':
		return n, NotNumber
	}
	negative, text := cutSign(text[1:])
	digits, rest := CutDigits(text)
	if len(digits) == 0 || len(rest) > 0 {
		return n, NotNumber
	}
	for _, d := range digits {
		n.exponent = min(n.exponent*10+int(d-'0'), 4*MaxTextBytes) // further than any digits can make up for
	}
	if negative {
		n.exponent = -n.exponent
	}
	return n, nil
}

// IsNumeral reports whether text is spelled as a number, whether or not a type holds it.
func IsNumeral(text []byte) bool {
	_, problem := splitNumeral(bytes.TrimSpace(text))
	return problem == nil
}

func parseExact(t Type, text []byte) (Int128, *Problem) {
	n, problem := splitNumeral(text)
	if problem != nil {
		return Int128{}, problem
	}
	// The digits that land at or before the type's last place; the rest must be zeros.
	places := len(n.whole) + n.exponent + t.Scale
	var v Int128
	var pending uint64
	pendingDigits, significant := 0, 0
	for _, digits := range [2][]byte{n.whole, n.fraction} {
		for _, c := range digits {
			switch places--; {
			case places < 0 && c != '0':
				return Int128{}, LostDigits
			case places < 0 || significant == 0 && c == '0':
				continue
			}
			if significant++; significant > MaxPrecision {
				continue // a digit that would be lost is reported first, at any size
			}
			pending = pending*10 + uint64(c-'0')
			if pendingDigits++; pendingDigits == 19 {
				v, pending, pendingDigits = shiftIn(v, pendingDigits, pending), 0, 0
			}
		}
	}
	if significant > 0 {
		if places = max(places, 0); significant+places > MaxPrecision {
			return Int128{}, Overflow
		}
		if v = shiftIn(v, pendingDigits, pending); places > 0 {
			v = shiftIn(v, places, 0)
		}
	}
	if v = v.NegIf(n.negative); !v.Within(t.Range()) {
		return Int128{}, Overflow
	}
	return v, nil
}

// shiftIn writes count more digits after those of v. The caller has counted them, so they fit.
func shiftIn(v Int128, count int, digits uint64) Int128 {
	v, _ = v.Mul(Pow10(count))
	return v.Add(Int128{Lo: digits})
}

func parseFloat(t Type, text []byte) (float64, *Problem) {
	// strconv alone would also take NaN, infinities and hexadecimal.
	if _, problem := splitNumeral(text); problem != nil {
		return 0, problem
	}
	f, err := strconv.ParseFloat(string(text), t.FloatBits())
	if err != nil {
		return 0, Overflow
	}
	return PlainZero(f), nil
}

// PlainZero turns negative zero into zero, so that equal floats have equal bits.
func PlainZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

// FloatBits returns the size of a float type.
func (t Type) FloatBits() int {
	if t.Kind == Float32 {
		return 32
	}
	return 64
}

func appendExact(dst []byte, v Int128, scale int) []byte {
	if v.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [MaxPrecision + 2]byte
	var digits []byte
	if v = v.Abs(); v.Hi == 0 {
		digits = strconv.AppendUint(buffer[:0], v.Lo, 10)
	} else {
		high, low := v.QuoRem(Pow10(19))
		digits = appendPadded(strconv.AppendUint(buffer[:0], high.Lo, 10), low.Lo, 19)
	}
	whole := max(len(digits)-scale, 0)
	if dst = append(dst, digits[:whole]...); whole == 0 {
		dst = append(dst, '0')
	}
	if scale == 0 {
		return dst
	}
	return append(appendZeros(append(dst, '.'), scale-len(digits)), digits[whole:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

func appendPadded(dst []byte, v uint64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], v, 10)
	return append(appendZeros(dst, width-len(digits)), digits...)
}

// AppendFloat writes the fewest digits that read back as f.
func AppendFloat(dst []byte, t Type, f float64) []byte {
	smallest := 1e-4
	if t.Kind == Float32 {
		smallest = float64(float32(smallest))
	}
	if size := math.Abs(f); size != 0 && (size < smallest || size >= 1e16) {
		return strconv.AppendFloat(dst, f, 'e', -1, t.FloatBits())
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, t.FloatBits())
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
