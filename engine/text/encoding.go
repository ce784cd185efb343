package text

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Encoding is a way to store characters as bytes. The zero one is UTF-8.
type Encoding struct {
	name   string
	coding encoding.Encoding // nil for UTF-8
	marked bool              // a file starts with a byte order mark
	whole  bool              // it has every character
}

// EncodingExamples is for messages and reference pages.
const EncodingExamples = "utf-8, utf-8-bom, utf-16, utf-16le, utf-16be, ascii, latin-1, windows-1252, shift_jis, ibm037, ibm1047 or ibm1140"

// usualNames are spellings that IANA does not list.
var usualNames = map[string]string{
	"ascii": "us-ascii", "latin-1": "latin1", "latin-9": "iso-8859-15", "cp1047": "ibm1047", "cp1140": "ibm01140", "ibm1140": "ibm01140",
	"cp1250": "windows-1250", "cp1251": "windows-1251", "cp1252": "windows-1252",
}

// EncodingNamed returns the encoding that has an IANA name or a usual one, in any case.
func EncodingNamed(name string) (Encoding, bool) {
	switch name = strings.ToLower(name); name {
	case "utf-8", "utf8":
		return Encoding{}, true
	case "utf-8-bom":
		return Encoding{name: name, marked: true}, true
	case "utf-16", "utf-16le":
		return Encoding{name, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), name == "utf-16", true}, true
	case "utf-16be":
		return Encoding{name, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), false, true}, true
	}
	coding, err := ianaindex.IANA.Encoding(cmp.Or(usualNames[name], name))
	if err != nil || coding == nil {
		return Encoding{}, false
	}
	// The index's own UTF-16 would put a mark before every piece that is encoded.
	if canonical, _ := ianaindex.IANA.Name(coding); strings.HasPrefix(canonical, "UTF-") {
		return EncodingNamed(canonical)
	}
	return Encoding{name: name, coding: coding, whole: name == "gb18030"}, true
}

func (e Encoding) String() string { return cmp.Or(e.name, "utf-8") }

// IsUTF8 reports whether text is stored as it is.
func (e Encoding) IsUTF8() bool { return e.coding == nil }

// HasEveryCharacter reports whether any text can be written in it.
func (e Encoding) HasEveryCharacter() bool { return e.whole || e.IsUTF8() }

// IsMarked reports whether a file that is written starts with a byte order mark.
func (e Encoding) IsMarked() bool { return e.marked }

// Charmap returns the table of an encoding that has one byte for each character, such as an EBCDIC code page, or else nil.
func (e Encoding) Charmap() *charmap.Charmap {
	table, _ := e.coding.(*charmap.Charmap)
	return table
}

// NewEncoder returns what turns UTF-8 into the encoding, with no mark. It fails at a character that the encoding lacks.
func (e Encoding) NewEncoder() transform.Transformer {
	if e.IsUTF8() {
		return transform.Nop
	}
	return e.coding.NewEncoder()
}

// NewDecoder returns what turns the encoding into UTF-8. Bytes that stand for no character come out as one that is not UTF-8.
func (e Encoding) NewDecoder() transform.Transformer {
	switch {
	case e.IsUTF8():
		return transform.Nop
	case e.whole:
		return e.coding.NewDecoder()
	}
	return spoiler{e.coding.NewDecoder()}
}

// spoiler keeps the library's replacement character from passing for data.
type spoiler struct{ transform.Transformer }

func (s spoiler) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	replacement := []byte(string(utf8.RuneError))
	if bytes.Contains(dst[:written], replacement) {
		written = copy(dst, bytes.ReplaceAll(dst[:written], replacement, []byte{0xff}))
	}
	return written, read, err
}
