package keys

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Collation is how a sort key orders strings.
type Collation uint8

// The collations.
const (
	Bytes    Collation = iota
	Caseless           // as if in lower case
	EBCDIC             // code page 037; characters that it lacks come last
)

// appendKey appends bytes whose plain order is the collation's order of text.
func (c Collation) appendKey(dst, text []byte) []byte {
	if c == Caseless {
		start := len(dst)
		for _, b := range text {
			if b >= utf8.RuneSelf {
				return append(dst[:start], bytes.ToLower(text)...)
			}
			dst = append(dst, b|byte(vector.Bit(b-'A' < 26))<<5)
		}
		return dst
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch code, has := charmap.CodePage037.EncodeRune(r); {
		case !has:
			dst = append(append(dst, 0xff), text[:size]...)
		case code == 0xff:
			dst = append(dst, code, 0)
		default:
			dst = append(dst, code)
		}
		text = text[size:]
	}
	return dst
}

func (c Collation) compare(a, b []byte) int {
	var aKey, bKey [64]byte
	return bytes.Compare(c.appendKey(aKey[:0], a), c.appendKey(bKey[:0], b))
}

// keysOf makes dst the sort keys of src. One longer than any value can be is cut.
func (c Collation) keysOf(dst, src *vector.Vector) {
	dst.Class = vector.Text
	dst.Reset(src.Len())
	dst.AddNulls(src)
	var key []byte
	for row := range src.Len() {
		key = c.appendKey(key[:0], src.Text(row))
		dst.SetText(row, key[:min(len(key), schema.MaxTextBytes)])
	}
}
