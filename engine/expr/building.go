package expr

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var oneSpace, doubleQuote = []byte(" "), []byte(`"`)

func buildingFunctions() []*Function {
	count := param("count", integers)
	padding := []Param{subject, param("width", integers), param("pad", texts).optional()}
	return []*Function{
		{
			Name: "pad_left", Params: padding,
			Doc: "With spaces, or `pad` repeated, put in front to make `width` characters. A longer string is not cut.", Example: "pad_left('42', 5, '0')", Gives: "00042",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) {
				dst, problem := appendPadding(r, dst)
				return append(dst, r.text(0)...), problem
			}),
		},
		{
			Name: "pad_right", Params: padding,
			Doc: "As `pad_left`, at the end.", Example: "pad_right('Łoś', 5, '.')", Gives: "Łoś..",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) { return appendPadding(r, append(dst, r.text(0)...)) }),
		},
		{
			Name: "repeat", Params: []Param{subject, count},
			Doc: "The string `count` times.", Example: "repeat('ab', 3)", Gives: "ababab",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) { return appendRepeated(dst, r.text(0), r.word(1)) }),
		},
		{
			Name: "space", Params: []Param{count},
			Doc: "So many spaces.", Example: "'a' + space(1) + 'b'", Gives: "a b",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) { return appendRepeated(dst, oneSpace, r.word(0)) }),
		},
		{
			Name: "reverse", Params: []Param{subject},
			Doc: "The characters, last first.", Example: "reverse('Łódź')", Gives: "źdóŁ",
			bind: noLonger(buildText(appendReversed)),
		},
		{
			Name: "quote", Params: []Param{subject, param("mark", texts).optional()},
			Doc: "Between double quotes, or between two of `mark`. Each mark inside is doubled.", Example: "quote('a|b', '|')", Gives: "|a||b|",
			bind: builds(appendQuoted),
		},
		{
			Name: "concat_ws", Params: []Param{param("separator", texts), subject.repeated()}, seesNulls: true,
			Doc: "The strings with `separator` between them. Nulls are left out, and a null separator is empty.", Example: "concat_ws(' ', 'Bo', nil, 'Lee')", Gives: "Bo Lee",
			bind: builds(appendJoined),
		},
		{
			Name: "convert", Params: []Param{param("from", texts), param("to", texts), subject},
			Doc:     "`s`, which comes last, with each character of `from` replaced by the one at its place in `to`, or removed if there is none.",
			Example: "convert(',.', '.', '1.234,50')", Gives: "1234.50",
			bind: func(e *Expr) error {
				e.Type, e.mayFail = stringType, true
				e.kernel = func() kernel { return buildText(new(translation).apply) }
				return nil
			},
		},
	}
}

func appendRepeated(dst, s []byte, count int64) ([]byte, *schema.Problem) {
	switch {
	case count <= 0 || len(s) == 0:
		return dst, nil
	case count > schema.MaxTextBytes || count*int64(len(s)) > schema.MaxTextBytes:
		return dst, schema.TooLong
	}
	start := len(dst)
	dst = vector.Extend(dst, int(count)*len(s))
	for done := copy(dst[start:], s); start+done < len(dst); done *= 2 {
		copy(dst[start+done:], dst[start:start+done])
	}
	return dst, nil
}

func appendPadding(r row, dst []byte) ([]byte, *schema.Problem) {
	missing := max(r.word(1), 0) - int64(text.Characters(r.text(0)))
	if missing <= 0 {
		return dst, nil
	}
	if len(r.args) < 3 {
		return appendRepeated(dst, oneSpace, missing)
	}
	pad := r.text(2)
	length := int64(text.Characters(pad))
	if length == 0 {
		return dst, schema.Undefined
	}
	dst, problem := appendRepeated(dst, pad, missing/length)
	return append(dst, pad[:text.Skip(pad, missing%length)]...), problem
}

func appendReversed(r row, dst []byte) ([]byte, *schema.Problem) {
	s := r.text(0)
	if text.IsASCII(s) {
		dst = append(dst, s...)
		slices.Reverse(dst[len(dst)-len(s):])
		return dst, nil
	}
	for len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst, nil
}

func appendQuoted(r row, dst []byte) ([]byte, *schema.Problem) {
	s, mark := r.text(0), r.secondTextOr(doubleQuote)
	dst = append(dst, mark...)
	for range occurrences(s, mark) {
		end := after(s, mark, 1)
		dst, s = append(append(dst, s[:end]...), mark...), s[end:]
	}
	return append(append(dst, s...), mark...), nil
}

func appendJoined(r row, dst []byte) ([]byte, *schema.Problem) {
	var separator []byte
	start := len(dst)
	for arg := 1; arg < len(r.args); arg++ {
		if r.args[arg].IsNull(r.index) {
			continue
		}
		if len(dst)-start+len(separator)+len(r.text(arg)) > schema.MaxTextBytes {
			return dst, schema.TooLong
		}
		if dst = append(append(dst, separator...), r.text(arg)...); !r.args[0].IsNull(r.index) {
			separator = r.text(0)
		}
	}
	return dst, nil
}

// translation is the table for the last from and to that convert was given.
type translation struct {
	from, to []byte
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune
}

func (t *translation) apply(r row, dst []byte) ([]byte, *schema.Problem) {
	if from, to := r.text(0), r.text(1); t.others == nil || !bytes.Equal(from, t.from) || !bytes.Equal(to, t.to) {
		t.load(from, to)
	}
	return appendMapped(dst, r.text(2), func(c rune) rune {
		if c < utf8.RuneSelf {
			return t.ascii[c]
		}
		if mapped, found := t.others[c]; found {
			return mapped
		}
		return c
	}), nil
}

func (t *translation) load(from, to []byte) {
	t.from, t.to = append(t.from[:0], from...), append(t.to[:0], to...)
	if clear(t.others); t.others == nil {
		t.others = map[rune]rune{}
	}
	for c := range t.ascii {
		t.ascii[c] = rune(c)
	}
	for _, c := range borrowed(from) {
		partner, size := utf8.DecodeRune(to)
		if to = to[size:]; size == 0 {
			partner = dropped
		}
		if _, mentioned := t.others[c]; mentioned {
			continue
		}
		if t.others[c] = partner; c < utf8.RuneSelf {
			t.ascii[c] = partner
		}
	}
}
