package infer

import (
	"bytes"
	"strconv"

	"github.com/partita-etl/partita/schema"
)

// numbers is the evidence on a column that may hold them.
type numbers struct {
	ruledOut      bool
	code          string // the first value that a number would spell in another way
	whole, places int    // the most digits
	significant   int
	notInt64      bool
	notFloat      bool
	exponents     bool
}

// add reports whether a value is a numeral.
func (n *numbers) add(value []byte, as spelling) bool {
	if !schema.IsNumeral(value) {
		n.ruledOut = true
		return false
	}
	if n.ruledOut = n.ruledOut || as == asString; n.ruledOut {
		return true
	}
	mantissa, exponent := bytes.TrimLeft(value, "+-"), []byte(nil)
	if i := bytes.IndexAny(mantissa, "eE"); i >= 0 {
		mantissa, exponent = mantissa[:i], mantissa[i+1:]
	}
	whole, fraction, hasPoint := bytes.Cut(mantissa, []byte("."))
	// 007, +4712345678 and 12E3 are more often a code, a telephone and a seat.
	if as != asNumber && n.code == "" && (len(whole) > 1 && whole[0] == '0' || !hasPoint && (value[0] == '+' || len(exponent) > 0 && exponent[0] >= '0')) {
		n.code = shown(value)
	}
	whole = bytes.TrimLeft(whole, "0")
	shift := 0
	if exponent != nil {
		parsed, _ := strconv.ParseInt(string(exponent), 10, 16) // out of range, it is the nearest
		shift, n.exponents = int(parsed), true
	}
	n.whole, n.places = max(n.whole, len(whole)+shift), max(n.places, len(fraction)-shift)
	digits := len(whole) + len(fraction)
	if len(whole) == 0 {
		digits = len(bytes.TrimLeft(fraction, "0"))
	}
	if n.significant = max(n.significant, digits); len(whole)+shift > 18 || shift < -18 {
		_, notInteger := schema.Parse(schema.Of(schema.Int64), value)
		f, notFloat := schema.Parse(schema.Of(schema.Float64), value)
		n.notInt64, n.notFloat = n.notInt64 || notInteger != nil, n.notFloat || notFloat != nil || f.Float == 0 && digits > 0
	}
	return true
}

const (
	wordDigits  = 18 // of a decimal that is one word
	floatDigits = 17
	spareDigits = 2 // for a later file's larger values
)

func (n *numbers) conclude() (_ schema.Type, note string) {
	switch digits := n.whole + n.places; {
	case n.code != "":
		return schema.Of(schema.String), "As a number, " + n.code + " would be spelt differently."
	case n.places == 0 && !n.notInt64:
		return schema.Of(schema.Int64), ""
	case digits+spareDigits <= wordDigits:
		return schema.DecimalOf(wordDigits, n.places), ""
	case n.significant <= floatDigits && !n.notFloat && (digits > schema.MaxPrecision || n.exponents && n.places > wordDigits):
		return schema.Of(schema.Float64), ""
	case digits <= schema.MaxPrecision:
		return schema.DecimalOf(schema.MaxPrecision, n.places), ""
	}
	return schema.Of(schema.String), "No number type holds all of its digits."
}
