package reconcile

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Rule says which spellings are one value. A text that a rule cannot read stays as it is, and so equals only itself.
type Rule string

// The rules.
const (
	Plain       Rule = "plain"   // text, except for the padding of a DataStage decimal
	Text        Rule = "text"    // the very bytes
	Decimal     Rule = "decimal" // a numeral with a point or a signed exponent is a number, but 007 is a code
	Number      Rule = "number"  // every numeral is
	Bool        Rule = "bool"
	Date        Rule = "date"
	Time        Rule = "time"
	Timestamp   Rule = "timestamp"
	TimestampTZ Rule = "timestamptz"
)

// Rules is those that a user can ask for.
var Rules = []Rule{Text, Decimal, Number, Bool, Date, Time, Timestamp, TimestampTZ}

var parsedAs = map[Rule]schema.Kind{Bool: schema.Bool, Date: schema.Date, Time: schema.Time, Timestamp: schema.Timestamp, TimestampTZ: schema.TimestampTZ}

// RuleFor returns the one for a column that has a type.
func RuleFor(t schema.Type) Rule {
	if _, parsed := parsedAs[Rule(t.Kind.String())]; parsed {
		return Rule(t.Kind.String())
	} else if t.IsNumber() {
		return Decimal
	}
	return Plain
}

// respeller appends the one spelling of a value, if it is not the text itself.
type respeller func(dst, text []byte) (_ []byte, ok bool)

func (r Rule) respeller() respeller {
	switch r {
	case Text:
		return nil
	case Plain:
		return unpad
	case Decimal:
		return shortenDecimal
	case Number:
		return schema.AppendShortest
	}
	t := schema.Of(parsedAs[r])
	return func(dst, text []byte) ([]byte, bool) {
		value, problem := schema.Parse(t, text)
		if problem != nil {
			return dst, false
		}
		return schema.AppendText(dst, t, value), true
	}
}

func unpad(dst, text []byte) ([]byte, bool) {
	if !schema.IsPaddedDecimal(text) {
		return dst, false
	}
	return schema.AppendUnpadded(dst, text), true
}

func shortenDecimal(dst, text []byte) ([]byte, bool) {
	if !isFractional(text) {
		return dst, false
	}
	return schema.AppendShortest(dst, text)
}

// isFractional tells 7.0 and 1e+21 from codes such as 007, +47 and 12E3.
func isFractional(numeral []byte) bool {
	for i, c := range numeral {
		if c == '.' || (c == '+' || c == '-') && i > 0 && numeral[i-1]|0x20 == 'e' {
			return true
		}
	}
	return false
}

// mayBePadded reports whether any row starts as a padded decimal does.
func mayBePadded(v *vector.Vector) bool {
	data := vector.BytesOf(v.Data)
	for _, s := range v.Spans() {
		if first := data.Byte(s.Offset()); first == ' ' || first == '-' {
			return true
		}
	}
	return false
}

// Tolerance is how far apart two numbers may be.
type Tolerance struct {
	Text     string // as it was stated
	limit    *big.Rat
	rough    float64
	relative bool // the limit is a share of the larger
}

// ParseTolerance reads an amount or a percentage.
func ParseTolerance(text string) (*Tolerance, error) {
	number, relative := strings.CutSuffix(text, "%")
	t := &Tolerance{Text: text, limit: exactly([]byte(number)), relative: relative}
	if t.limit == nil || t.limit.Sign() < 0 {
		return nil, errors.New("a tolerance is an amount or a percentage, such as 0.01 or 0.5%")
	} else if relative {
		t.limit.Quo(t.limit, big.NewRat(100, 1))
	}
	t.rough, _ = t.limit.Float64()
	return t, nil
}

// longestNumeral keeps exact arithmetic quick.
const longestNumeral = 1000

// exactly returns a numeral's value, or nil.
func exactly(text []byte) *big.Rat {
	plain, ok := schema.AppendShortest(nil, text)
	if !ok || len(plain) > longestNumeral {
		return nil
	}
	value, _ := new(big.Rat).SetString(string(plain))
	return value
}

// admits reports whether two texts are numbers that are near enough. Floats decide only where they cannot be wrong.
func (t *Tolerance) admits(a, b []byte) bool {
	if !schema.IsNumeral(a) || !schema.IsNumeral(b) {
		return false
	}
	x, xErr := strconv.ParseFloat(string(a), 64)
	y, yErr := strconv.ParseFloat(string(b), 64)
	larger, limit := max(math.Abs(x), math.Abs(y)), t.rough
	if t.relative {
		limit *= larger
	}
	if beyond := math.Abs(x-y) - limit; xErr == nil && yErr == nil && math.Abs(beyond) > 1e-14*(larger+limit)+1e-300 {
		return beyond < 0
	}
	return t.admitsExactly(exactly(a), exactly(b))
}

func (t *Tolerance) admitsExactly(x, y *big.Rat) bool {
	if x == nil || y == nil {
		return false
	}
	distance, limit := new(big.Rat).Sub(x, y), t.limit
	if t.relative {
		if x.Abs(x).Cmp(y.Abs(y)) < 0 {
			x = y
		}
		limit = x.Mul(x, limit)
	}
	return distance.Abs(distance).Cmp(limit) <= 0
}

// alike reports whether two values differ only in blanks, in null for empty, or in how a number is written.
func alike(a, b []byte) bool {
	a, b = bytes.Trim(a, " "), bytes.Trim(b, " ")
	var room [2][48]byte
	x, xOK := schema.AppendShortest(room[0][:0], a)
	y, yOK := schema.AppendShortest(room[1][:0], b)
	return bytes.Equal(a, b) || xOK && yOK && bytes.Equal(x, y)
}
