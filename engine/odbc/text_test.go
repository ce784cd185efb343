package odbc

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// Units that are text come back as the standard library decodes them, and any others as no valid text at all.
func FuzzUTF16(f *testing.F) {
	f.Add([]byte("a\x00b\x00c\x00d\x00\x41\x01\x3d\xd8\x42\xde"))
	f.Add([]byte("\x3d\xd8a\x00"))
	f.Add([]byte("\xfd\xff\x42\xde"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		raw = raw[:len(raw)&^1]
		var units []uint16
		for pair := range slices.Chunk(raw, 2) {
			units = append(units, binary.LittleEndian.Uint16(pair))
		}
		runes, got := utf16.Decode(units), UTF16.appendDecoded(nil, raw)
		if !slices.Equal(utf16.Encode(runes), units) {
			if utf8.Valid(got) {
				t.Errorf("%x passes for %q", raw, got)
			}
		} else if string(got) != string(runes) || !slices.Equal(UTF16.appendEncoded(nil, got), raw) {
			t.Errorf("%x gives %q", raw, got)
		}
	})
}

func TestAMissingDriverManagerIsNamed(t *testing.T) {
	if _, err := load("no-such-library"); err == nil || !strings.Contains(err.Error(), "ODBC") {
		t.Error(err)
	}
}
