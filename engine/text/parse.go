// Package text turns vectors into text and back, a column at a time. Its loops
// take the common spellings eight bytes at a time and leave the rest to package
// schema, which defines the result.
package text

import (
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Fault is a row whose value was refused.
type Fault struct {
	Row     int32
	Problem *schema.Problem
}

// Parser reads text vectors as one type.
type Parser struct {
	Type   schema.Type
	Format *schema.TimeFormat // optional
	Marks  schema.Marks       // of a number

	left    []int32 // rows that a fast loop did not take
	faults  []Fault
	plain   vector.Vector // numbers without their marks
	scratch []byte
}

// Parse makes dst the values of src. Nulls stay null, whatever the type says,
// and strings are taken to be UTF-8. The faults last until the next call.
func (p *Parser) Parse(dst, src *vector.Vector) []Fault {
	if p.Marks != (schema.Marks{}) {
		return p.parseMarked(dst, src)
	}
	return p.parsePlain(dst, src)
}

func (p *Parser) parsePlain(dst, src *vector.Vector) []Fault {
	p.faults = p.faults[:0]
	if p.Type.Kind == schema.String {
		dst.Share(src)
		return p.checkLengths(dst)
	}
	dst.Reset(src.Len())
	dst.AddNulls(src)
	p.left = p.left[:0]
	switch data := vector.BytesOf(src.Data); {
	case p.Format != nil:
		p.left = vector.Sequence(p.left, 0, src.Len())
	case p.Type.IsExact():
		limits := exactLimitsOf(p.Type)
		p.left = parseExact(dst, data, src.Spans(), p.Type, parseShort(dst.Words, data, src.Spans(), limits, p.left))
	case p.Type.IsFloat():
		p.left = parseFloats(dst.Floats(), src, p.Type.FloatBits(), p.left)
	case p.Type.Kind == schema.Bool:
		p.left = parseBools(dst.Words, data, src.Spans(), p.left)
	case p.Type.Kind == schema.Char:
		p.left = padChars(dst, src, p.Type.Length, p.left)
	case p.Type.Kind == schema.Binary:
		p.left = parseHex(dst, src, p.left)
	case p.Type.Kind == schema.Date:
		p.left = parseDates(dst.Words, data, src.Spans(), p.left)
	case p.Type.Kind == schema.Timestamp:
		p.left = parseTimestamps(dst.Words, data, src.Spans(), p.left)
	default:
		p.left = vector.Sequence(p.left, 0, src.Len())
	}
	for _, row := range p.left {
		if src.IsNull(int(row)) {
			dst.Words[row] = 0
			continue
		}
		value, problem := p.parseOne(src.Text(int(row)))
		if dst.Set(int(row), value); problem != nil {
			p.faults = append(p.faults, Fault{row, problem})
		}
	}
	return p.faults
}

func (p *Parser) parseOne(text []byte) (schema.Value, *schema.Problem) {
	if p.Format == nil {
		return schema.Parse(p.Type, text)
	}
	v, problem := p.Format.Parse(text)
	return schema.IntValue(v), problem
}

func (p *Parser) checkLengths(v *vector.Vector) []Fault {
	limit := p.Type.Length
	if limit == 0 {
		return nil
	}
	for i, s := range v.Spans() {
		if s.Len() > limit && !v.IsNull(i) && Characters(v.Text(i)) > limit {
			p.faults = append(p.faults, Fault{int32(i), schema.TooLong})
		}
	}
	return p.faults
}

// padChars takes valid text of at most length characters.
func padChars(dst, src *vector.Vector, length int, left []int32) []int32 {
	for i := range dst.Words {
		s := src.Text(i)
		missing := length - Characters(s)
		if missing < 0 || src.IsNull(i) || !utf8.Valid(s) {
			left = append(left, int32(i))
			continue
		}
		at := dst.Reserve(len(s) + missing)
		dst.Spans()[i] = vector.SpanOf(at, len(s)+missing)
		for at += copy(dst.Data[at:], s); at < len(dst.Data); at++ {
			dst.Data[at] = ' '
		}
	}
	return left
}

// parseHex takes digits with no blanks around them.
func parseHex(dst, src *vector.Vector, left []int32) []int32 {
	for i := range dst.Words {
		s := src.Text(i)
		at := dst.Reserve(len(s) / 2)
		dst.Spans()[i] = vector.SpanOf(at, len(s)/2)
		if _, err := hex.Decode(dst.Data[at:], s); err != nil {
			left = append(left, int32(i))
		}
	}
	return left
}

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

// nonDigits returns the top bit of each byte over 9 in a word of text less zeros.
func nonDigits(w uint64) uint64 { return (w + 0x76*eachByte | w) & (0x80 * eachByte) }

// digitsValue returns the number that eight digit values spell.
func digitsValue(w uint64) uint64 {
	w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

const int64Digits = 18

var pow10 = func() (powers [32]uint64) {
	for i := range int64Digits + 2 {
		powers[i] = schema.Pow10(i).Lo
	}
	return powers
}()

type exactLimits struct {
	scale     int
	low, high int64
}

func exactLimitsOf(t schema.Type) exactLimits {
	limits := exactLimits{scale: t.Scale, low: math.MinInt64, high: math.MaxInt64}
	low, high := t.Range()
	if low.IsInt64() {
		limits.low = low.Int64()
	}
	if high.IsInt64() {
		limits.high = high.Int64()
	}
	return limits
}

// parseExact takes an optional minus, digits and an optional point. It tries some rows, and returns those that it leaves.
func parseExact(dst *vector.Vector, data vector.Bytes, spans []vector.Span, t schema.Type, rows []int32) []int32 {
	left := rows[:0]
	low, high := t.Range()
	for _, row := range rows {
		at, end := spans[row].Offset(), spans[row].Offset()+spans[row].Len()
		minus := data.Byte(at) == '-'
		at += int(vector.Bit(minus))
		var v schema.Int128
		digits, places, ok := end-at, 0, end > at && end-at <= schema.MaxPrecision+1
		for pointSeen := false; ok && at < end; at += 8 {
			n := min(end-at, 8)
			w := (data.Word(at) ^ zeros) << (uint(64-8*n) & 63)
			if other := nonDigits(w); other != 0 {
				point := uint(bits.TrailingZeros64(other)) & 56
				ok = !pointSeen && other&(other-1) == 0 && byte(w>>point) == '.'^'0' && digits > 1
				below := uint64(1)<<point - 1
				w = w&^(below<<8|0xff) | w&below<<8
				places = end - at - n + 7 - int(point/8)
				pointSeen, digits, n = true, digits-1, n-1
			}
			hi, lo := bits.Mul64(v.Lo, pow10[n&31])
			v = schema.Int128{Hi: v.Hi*int64(pow10[n&31]) + int64(hi), Lo: lo}.Add(schema.Int128{Lo: digitsValue(w)})
		}
		missing := t.Scale - places
		if ok = ok && missing >= 0 && digits+missing <= schema.MaxPrecision; ok && missing > 0 {
			v, _ = v.Mul(schema.Pow10(missing))
		}
		if v = v.NegIf(minus); ok && v.Within(low, high) {
			dst.SetInt128(int(row), v)
		} else {
			left = append(left, row)
		}
	}
	return left
}

// plainNumeral reports whether text is an optional minus, then digits with at most one point, and ends in a digit.
func plainNumeral(text string) bool {
	text = strings.TrimPrefix(text, "-")
	var others int64
	for i := range len(text) {
		others += vector.Bit(text[i]-'0' > 9)
	}
	point := strings.IndexByte(text, '.')
	return others == vector.Bit(point >= 0) && point < len(text)-1
}

// parseFloats takes plain numerals. strconv would read more, such as NaN, and allocates for what it refuses.
func parseFloats(floats []float64, src *vector.Vector, size int, left []int32) []int32 {
	for row := range floats {
		if text := src.Peek(row).Text; plainNumeral(text) {
			if f, err := strconv.ParseFloat(text, size); err == nil {
				floats[row] = schema.PlainZero(f)
				continue
			}
		}
		left = append(left, int32(row))
	}
	return left
}

// parseBools takes true, false, 1 and 0.
func parseBools(words []int64, data vector.Bytes, spans []vector.Span, left []int32) []int32 {
	const yes, no = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24 | 4<<56, 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32 | 5<<56
	for row, s := range spans {
		w := data.Prefix(s) | uint64(min(s.Len(), 8))<<56
		words[row] = vector.Bit(w == yes) | vector.Bit(w == '1'|1<<56)
		if words[row]|vector.Bit(w == no)|vector.Bit(w == '0'|1<<56) == 0 {
			left = append(left, int32(row))
		}
	}
	return left
}

// parseDate takes YYYY-MM-DD.
func parseDate(data vector.Bytes, at int) (int64, bool) {
	const shape = '0' | '0'<<8 | '0'<<16 | '0'<<24 | '-'<<32 | '0'<<40 | '0'<<48 | '-'<<56
	head, tail := data.Word(at)^shape, (data.Word(at+2)^zeros)>>48
	w := head&0xffffffff | head>>8&0xffff00000000 | tail<<48
	pairs := w * (10<<8 + 1) >> 8
	year, month, day := uint32(pairs&0xff*100+pairs>>16&0xff), uint32(pairs>>32&0xff), uint32(pairs>>48&0xff)
	return schema.DateOf(year, month, day), nonDigits(w)|head&0xff0000ff00000000 == 0 && schema.IsDate(year, month, day)
}

func parseDates(words []int64, data vector.Bytes, spans []vector.Span, left []int32) []int32 {
	words = words[:len(spans)]
	for i, s := range spans {
		date, ok := parseDate(data, s.Offset())
		if words[i] = date; !ok || s.Len() != len("YYYY-MM-DD") {
			left = append(left, int32(i))
		}
	}
	return left
}

// parseTimestamps takes YYYY-MM-DD hh:mm:ss, with up to six decimals.
func parseTimestamps(words []int64, data vector.Bytes, spans []vector.Span, left []int32) []int32 {
	const shape = '0' | '0'<<8 | ':'<<16 | '0'<<24 | '0'<<32 | ':'<<40 | '0'<<48 | '0'<<56
	const plain = len("YYYY-MM-DD hh:mm:ss")
	words = words[:len(spans)]
	for i, s := range spans {
		at := s.Offset()
		date, ok := parseDate(data, at)
		w := data.Word(at+11) ^ shape
		pairs := w * (10<<8 + 1) >> 8
		hour, minute, second := pairs&0xff, pairs>>24&0xff, pairs>>48&0xff
		ok = ok && nonDigits(w)|w&0x0000ff0000ff0000 == 0 && hour < 24 && minute < 60 && second < 60 &&
			(data.Byte(at+10) == ' ' || data.Byte(at+10) == 'T')
		micros := (hour*3600 + minute*60 + second) * schema.MicrosPerSecond
		if decimals := s.Len() - plain - 1; decimals >= 1 && decimals <= 6 {
			fraction := (data.Word(at+plain+1) ^ zeros) << (64 - 8*decimals)
			micros += digitsValue(fraction) * pow10[6-decimals]
			ok = ok && nonDigits(fraction) == 0 && data.Byte(at+plain) == '.'
		} else {
			ok = ok && s.Len() == plain
		}
		if words[i] = date*schema.MicrosPerDay + int64(micros); !ok {
			left = append(left, int32(i))
		}
	}
	return left
}
