package text

import (
	"encoding/hex"
	"unicode/utf8"

	"github.com/partita-etl/partita/schema"
)

// AppendReadable makes a reject's record a string: a byte that is no UTF-8 becomes \xNN, and a record too long for one ends in dots.
func AppendReadable(dst, record []byte) []byte {
	if len(record) <= schema.MaxTextBytes && utf8.Valid(record) {
		return append(dst, record...)
	}
	for limit := len(dst) + schema.MaxTextBytes - len(`\xNN...`); len(record) > 0; {
		if len(dst) > limit {
			return append(dst, "..."...)
		}
		r, size := utf8.DecodeRune(record)
		if r == utf8.RuneError && size == 1 {
			dst = hex.AppendEncode(append(dst, `\x`...), record[:1])
		} else {
			dst = append(dst, record[:size]...)
		}
		record = record[size:]
	}
	return dst
}
