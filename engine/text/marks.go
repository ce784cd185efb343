package text

import (
	"bytes"
	"cmp"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// WrongMarks is the problem of a number that is not spelled with its column's separators.
var WrongMarks = &schema.Problem{Reason: schema.NotNumber.Reason, Cause: "is not a number with the stated decimal_separator and thousands_separator"}

// respell makes dst what appendOther makes of each text of src.
func respell(dst, src *vector.Vector, scratch *[]byte, appendOther func(dst, number []byte) []byte) {
	dst.Class = vector.Text
	dst.Reset(src.Len())
	dst.AddNulls(src)
	texts := (*scratch)[:0]
	for row := range dst.Words {
		start := len(texts)
		if !src.IsNull(row) {
			texts = appendOther(texts, src.Text(row))
		}
		dst.Words[row] = int64(vector.SpanOf(start, len(texts)-start))
	}
	dst.Reserve(len(texts))
	copy(dst.Data, texts)
	*scratch = texts
}

// parseMarked is Parse for numbers that have separators.
func (p *Parser) parseMarked(dst, src *vector.Vector) []Fault {
	respell(&p.plain, src, &p.scratch, func(dst, number []byte) []byte {
		if plain, ok := AppendUnmarked(dst, bytes.TrimSpace(number), p.Marks, p.Type.Scale); ok && len(plain)-len(dst) <= schema.MaxTextBytes {
			return plain
		}
		return dst
	})
	faults := p.parsePlain(dst, &p.plain)
	for i, fault := range faults {
		if len(p.plain.Text(int(fault.Row))) == 0 {
			faults[i].Problem = WrongMarks
		}
	}
	return faults
}

func moveSign(dst, number []byte) (_, rest []byte) {
	if len(number) > 0 && (number[0] == '-' || number[0] == '+') {
		return append(dst, number[0]), number[1:]
	}
	return dst, number
}

// AppendUnmarked appends a number's plain text. Thousands must be whole groups of three, so that a decimal mark is not taken for theirs.
func AppendUnmarked(dst, number []byte, m schema.Marks, scale int) (_ []byte, ok bool) {
	dst, number = moveSign(dst, number)
	digits, rest := schema.CutDigits(number)
	if m.Point == schema.NoMark {
		whole := max(len(digits)-scale, 0)
		dst = append(append(dst, digits[:whole]...), '.')
		for range scale - len(digits) {
			dst = append(dst, '0')
		}
		return append(dst, digits[whole:]...), len(digits) > 0 && len(rest) == 0
	}
	dst = append(dst, digits...)
	mayGroup := m.Thousands != "" && len(digits) > 0 && len(digits) <= 3 && digits[0] != '0'
	for mayGroup && bytes.HasPrefix(rest, []byte(m.Thousands)) {
		if digits, rest = schema.CutDigits(rest[len(m.Thousands):]); len(digits) != 3 {
			return dst, false
		}
		dst = append(dst, digits...)
	}
	if fraction, found := bytes.CutPrefix(rest, []byte(cmp.Or(m.Point, "."))); found {
		digits, rest = schema.CutDigits(fraction)
		dst = append(append(dst, '.'), digits...)
	}
	return append(dst, rest...), len(rest) == 0 || rest[0]|0x20 == 'e'
}

// appendMarked is the inverse of AppendUnmarked.
func appendMarked(dst, plain []byte, m schema.Marks) []byte {
	dst, plain = moveSign(dst, plain)
	digits, rest := schema.CutDigits(plain)
	for i, digit := range digits {
		if i > 0 && (len(digits)-i)%3 == 0 {
			dst = append(dst, m.Thousands...)
		}
		dst = append(dst, digit)
	}
	fraction, found := bytes.CutPrefix(rest, []byte("."))
	switch {
	case found && m.Point != schema.NoMark:
		dst = append(dst, cmp.Or(m.Point, ".")...)
	case found && string(digits) == "0": // it would take a place that the type does not have
		dst = dst[:len(dst)-1]
	}
	return append(dst, fraction...)
}
