package odbc

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Encoding is how text crosses to a driver. Its value is the bytes of one unit.
type Encoding int

// UTF16 is the only one that ODBC defines. UTF8 is for a driver that has no wide functions, and passes bytes on as they are.
const (
	UTF8  Encoding = 1
	UTF16 Encoding = 2
)

func (e Encoding) pick(f textFunction) function {
	if e == UTF8 {
		return f.narrow
	}
	return f.wide
}

func (e Encoding) cType() cType {
	if e == UTF8 {
		return cChar
	}
	return cWide
}

// buffer has room for some units and a terminator.
func (e Encoding) buffer(units int) []byte { return make([]byte, (units+1)*int(e)) }

// argument returns a text with a terminator, and its units without that.
func (e Encoding) argument(text string) ([]byte, uintptr) {
	encoded := e.appendEncoded(nil, []byte(text))
	return append(encoded, 0, 0), uintptr(len(encoded) / int(e))
}

// terminated returns what a buffer holds before its terminator. Drivers disagree on the unit of the length that they state.
func (e Encoding) terminated(buffer []byte) string {
	text, _, _ := strings.Cut(string(e.appendDecoded(nil, buffer)), "\x00")
	return text
}

func (e Encoding) appendEncoded(dst, text []byte) []byte {
	if e == UTF8 {
		return append(dst, text...)
	}
	for len(text) > 0 {
		r, size := rune(text[0]), 1
		if r >= utf8.RuneSelf {
			if r, size = utf8.DecodeRune(text); utf16.RuneLen(r) == 2 {
				var high rune
				high, r = utf16.EncodeRune(r)
				dst = binary.LittleEndian.AppendUint16(dst, uint16(high))
			}
		}
		dst, text = binary.LittleEndian.AppendUint16(dst, uint16(r)), text[size:]
	}
	return dst
}

// notUTF8 stands for half a surrogate pair, so that its row is rejected. A decoder would put a valid character there.
const notUTF8 = 0xff

func (e Encoding) appendDecoded(dst, units []byte) []byte {
	if e == UTF8 {
		return append(dst, units...)
	}
	for len(units) >= 2 {
		if len(units) >= 8 && binary.LittleEndian.Uint64(units)&0xff80ff80ff80ff80 == 0 {
			dst, units = append(dst, units[0], units[2], units[4], units[6]), units[8:]
			continue
		}
		r := rune(binary.LittleEndian.Uint16(units))
		if units = units[2:]; !utf16.IsSurrogate(r) {
			dst = utf8.AppendRune(dst, r)
		} else if len(units) < 2 {
			dst = append(dst, notUTF8)
		} else if r = utf16.DecodeRune(r, rune(binary.LittleEndian.Uint16(units))); r == utf8.RuneError {
			dst = append(dst, notUTF8)
		} else {
			dst, units = utf8.AppendRune(dst, r), units[2:]
		}
	}
	return dst
}
