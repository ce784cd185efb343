package schema

import "bytes"

// farthestExponent is beyond that of any float, and bounds a numeral's plain text.
const farthestExponent = 400

// AppendShortest appends a numeral with no exponent and no needless zero or sign, so that equal numbers have equal texts.
// It appends nothing for any other text.
func AppendShortest(dst, text []byte) (_ []byte, ok bool) {
	n, problem := splitNumeral(bytes.Trim(text, " "))
	if problem != nil || n.exponent > farthestExponent || n.exponent < -farthestExponent {
		return dst, false
	}
	if n.exponent != 0 {
		n.shift()
	}
	for len(n.fraction) > 0 && n.fraction[len(n.fraction)-1] == '0' {
		n.fraction = n.fraction[:len(n.fraction)-1]
	}
	return n.appendUnpadded(dst), true
}

// shift moves the point by the exponent.
func (n *numeral) shift() {
	zeros := bytes.Repeat([]byte("0"), max(n.exponent, -n.exponent))
	digits, point := bytes.Join([][]byte{zeros, n.whole, n.fraction, zeros}, nil), len(zeros)+len(n.whole)+n.exponent
	n.whole, n.fraction, n.exponent = digits[:point], digits[point:], 0
}

func (n *numeral) appendUnpadded(dst []byte) []byte {
	whole := n.whole
	for len(whole) > 0 && whole[0] == '0' {
		whole = whole[1:]
	}
	if n.negative && len(whole)+len(bytes.TrimLeft(n.fraction, "0")) > 0 {
		dst = append(dst, '-')
	}
	if dst = append(dst, whole...); len(whole) == 0 {
		dst = append(dst, '0')
	}
	if len(n.fraction) > 0 {
		dst = append(append(dst, '.'), n.fraction...)
	}
	return dst
}

// IsPaddedDecimal reports whether a text can only be a decimal as DataStage pads one: a blank, or a minus and a needless zero, then digits with a point.
func IsPaddedDecimal(text []byte) bool {
	if len(text) < 3 || text[0] != ' ' && (string(text[:2]) != "-0" || text[2] == '.') {
		return false
	}
	_, rest := CutDigits(text[1:])
	if len(rest) == 0 || rest[0] != '.' {
		return false
	}
	_, rest = CutDigits(rest[1:])
	return len(rest) == 0
}

// AppendUnpadded appends a text that IsPaddedDecimal without its padding. It keeps its places.
func AppendUnpadded(dst, padded []byte) []byte {
	whole, fraction, _ := bytes.Cut(padded[1:], []byte("."))
	return (&numeral{negative: padded[0] == '-', whole: whole, fraction: fraction}).appendUnpadded(dst)
}
