package text

import (
	"bytes"

	"github.com/partita-etl/partita/schema"
)

// AppendDataStageDecimal respells an exact number's plain text with a place for its sign, every digit of its type,
// and always a point. Users store checksums of this text, so it may never change.
func AppendDataStageDecimal(dst []byte, t schema.Type, plain []byte) []byte {
	sign := byte(' ')
	if plain[0] == '-' {
		sign = '-'
	}
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(plain, "-0"), []byte("."))
	dst = append(dst, sign)
	for range t.WholeDigits() - len(whole) {
		dst = append(dst, '0')
	}
	return append(append(append(dst, whole...), '.'), fraction...)
}
