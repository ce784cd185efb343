package schema

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf8"
)

// Value is one value of a Type, which says what field holds it.
type Value struct {
	Null bool
	// Int is a bool (0 or 1), an integer, an unscaled decimal, days since
	// 1970, or microseconds since midnight or 1970.
	Int   Int128
	Float float64 // always finite, and never negative zero
	Text  string  // a string, a char or a binary
}

// IntValue returns the Value whose Int is v.
func IntValue(v int64) Value { return Value{Int: Int128From(v)} }

// Parse reads the text form of a value. Blanks around anything but a string are ignored.
func Parse(t Type, text []byte) (Value, *Problem) {
	if t.IsString() {
		return parseString(t, text)
	}
	text = bytes.TrimSpace(text)
	switch {
	case t.IsExact():
		v, problem := parseExact(t, text)
		return Value{Int: v}, problem
	case t.IsFloat():
		f, problem := parseFloat(t, text)
		return Value{Float: f}, problem
	case t.IsTemporal():
		v, problem := parseTemporal(t.Kind, text)
		return IntValue(v), problem
	case t.Kind == Bool:
		return parseBool(text)
	}
	var buffer [64]byte
	raw, err := hex.AppendDecode(buffer[:0], text)
	if err != nil {
		return Value{}, NotHex
	}
	return Value{Text: string(raw)}, nil
}

func parseString(t Type, text []byte) (Value, *Problem) {
	length := utf8.RuneCount(text)
	switch {
	case !utf8.Valid(text):
		return Value{}, NotUTF8
	case len(text) > MaxTextBytes || t.Length > 0 && length > t.Length:
		return Value{}, TooLong
	case t.Kind == Char:
		return Value{Text: string(text) + strings.Repeat(" ", t.Length-length)}, nil
	}
	return Value{Text: string(text)}, nil
}

var boolSpellings = [2][]string{{"false", "f", "0", "no", "n"}, {"true", "t", "1", "yes", "y"}}

func parseBool(text []byte) (Value, *Problem) {
	for truth, spellings := range boolSpellings {
		for _, spelling := range spellings {
			if len(text) == len(spelling) && strings.EqualFold(spelling, string(text)) {
				return IntValue(int64(truth)), nil
			}
		}
	}
	return Value{}, NotBool
}

// AppendText appends the text form of v, which is nothing for a null.
func AppendText(dst []byte, t Type, v Value) []byte {
	switch {
	case v.Null:
		return dst
	case t.IsExact():
		return appendExact(dst, v.Int, t.Scale)
	case t.IsFloat():
		return AppendFloat(dst, t, v.Float)
	case t.IsTemporal():
		return appendTemporal(dst, t.Kind, v.Int.Int64())
	case t.Kind == Bool:
		return append(dst, boolSpellings[v.Int.Lo&1][0]...)
	case t.Kind == Binary:
		return hex.AppendEncode(dst, []byte(v.Text))
	}
	return append(dst, v.Text...)
}

// Format returns the text form of v.
func Format(t Type, v Value) string { return string(AppendText(nil, t, v)) }
