package expr

import (
	"bytes"
	"cmp"
	"unicode"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

func characterFunctions() []*Function {
	madeOf := func(name, what, example string, wanted func(rune) bool) *Function {
		return &Function{
			Name: name, Params: []Param{subject}, Doc: "Whether it is one or more " + what + ", and nothing else.", Example: example, Gives: "true",
			bind: gives(boolType, eachWord(func(r row) int64 {
				for _, c := range borrowed(r.text(0)) {
					if !wanted(c) {
						return 0
					}
				}
				return vector.Bit(len(r.text(0)) > 0)
			})),
		}
	}
	ordering := func(name, doc, example, result string, order func(a, b []byte) int) *Function {
		return &Function{
			Name: name, Params: []Param{param("a", texts), param("b", texts)}, Doc: doc, Example: example, Gives: result,
			bind: gives(int32Type, eachWord(func(r row) int64 { return int64(order(r.text(0), r.text(1))) })),
		}
	}
	return []*Function{
		madeOf("is_alpha", "letters, of any script", "is_alpha('Peña')", unicode.IsLetter),
		madeOf("is_alnum", "letters or digits, of any script", "is_alnum('R2D2')", isAlphanumeric),
		madeOf("is_digits", "of 0 to 9", "is_digits('0042')", isDigit),
		{
			Name: "is_num", Params: []Param{subject},
			Doc: "Whether it is spelled as a number, of whatever size.", Example: "is_num(' -1.5e3')", Gives: "true",
			bind: gives(boolType, eachWord(func(r row) int64 { return vector.Bit(schema.IsNumeral(r.text(0))) })),
		},
		ordering("compare", "-1, 0 or 1 as `a` is before, equal to or after `b`, by bytes.", "compare('AB100', 'AB99')", "-1", bytes.Compare),
		ordering("compare_no_case", "As `compare`, with both in lower case.", "compare_no_case('Peña', 'PEÑA')", "0", compareCaseless),
		ordering("compare_natural", "As `compare`, but runs of digits compare by value.", "compare_natural('AB100', 'AB99')", "1", compareNatural),
		{
			Name: "soundex", Params: []Param{subject},
			Doc: "The American Soundex code of the letters A to Z in it; empty if there are none.", Example: "soundex('Ashcraft')", Gives: "A261",
			bind: gives(schema.Type{Kind: schema.String, Length: soundexLength}, buildText(appendSoundex)),
		},
		{
			Name: "chr", Params: []Param{param("code", integers)},
			Doc: "The character with a Unicode code point. A number that is none rejects the row.", Example: "chr(321)", Gives: "Ł",
			bind: givesOrFails(schema.Type{Kind: schema.String, Length: 1}, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
				if code := r.word(0); code == int64(rune(code)) && utf8.ValidRune(rune(code)) {
					return utf8.AppendRune(dst, rune(code)), nil
				}
				return dst, schema.Undefined
			})),
		},
		{
			Name: "code_point", Params: []Param{subject, param("position", integers).optional()}, givesNull: true,
			Doc: "The code point of the first character, or of the one at `position`, counted from 1; null if there is none.", Example: "code_point('AŁ', 2)", Gives: "321",
			bind: gives(int32Type, eachChecked(func(r row) (int64, *schema.Problem) {
				s, position := r.text(0), r.wordOr(1, 1)
				c, size := utf8.DecodeRune(s[text.Skip(s, position-1):])
				if size == 0 || position < 1 {
					return 0, noResult
				}
				return int64(c), nil
			})),
		},
	}
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func compareCaseless(a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		x, xSize := utf8.DecodeRune(a)
		y, ySize := utf8.DecodeRune(b)
		if x != y && unicode.ToLower(x) != unicode.ToLower(y) {
			return cmp.Compare(unicode.ToLower(x), unicode.ToLower(y))
		}
		a, b = a[xSize:], b[ySize:]
	}
	return cmp.Compare(len(a), len(b))
}

func compareNatural(a, b []byte) int {
	for len(a) > 0 && len(b) > 0 {
		var order int
		if isDigit(rune(a[0])) && isDigit(rune(b[0])) {
			var x, y []byte
			x, a = cutNumber(a)
			y, b = cutNumber(b)
			order = cmp.Or(cmp.Compare(len(x), len(y)), bytes.Compare(x, y))
		} else {
			order, a, b = cmp.Compare(a[0], b[0]), a[1:], b[1:]
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(len(a), len(b))
}

// cutNumber returns the digits that s starts with, less their leading zeros, and the rest.
func cutNumber(s []byte) (digits, rest []byte) {
	s = bytes.TrimLeft(s, "0")
	rest = bytes.TrimLeftFunc(s, isDigit)
	return s[:len(s)-len(rest)], rest
}

const soundexLength = 4

func appendSoundex(r row, dst []byte) ([]byte, *schema.Problem) {
	const codes = "0123012-02245501262301-202" // of a to z; a vowel parts two equal codes, and h or w does not
	start := len(dst)
	var previous byte
	for _, c := range r.text(0) {
		letter := c | 0x20 - 'a'
		if letter >= 26 {
			continue
		}
		code := codes[letter]
		switch {
		case len(dst) == start:
			dst = append(dst, 'A'+letter)
		case code == '-':
			continue
		case code != '0' && code != previous && len(dst) < start+soundexLength:
			dst = append(dst, code)
		}
		previous = code
	}
	for len(dst) > start && len(dst) < start+soundexLength {
		dst = append(dst, '0')
	}
	return dst, nil
}
