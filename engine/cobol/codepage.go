// Package cobol reads and writes the records that a copybook describes.
package cobol

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/schema"
)

// CodePage is an encoding that has one byte for each character.
type CodePage struct {
	EBCDIC bool

	characters [256]rune // utf8.RuneError where there is none
	ascii      asciiTable
	plain      [utf8.RuneSelf]byte // the byte of each ASCII character
	others     map[rune]byte
}

// CodePageExamples is for messages.
const CodePageExamples = "ibm037, ibm273, ibm277, ibm278, ibm280, ibm284, ibm285, ibm297, ibm500, ibm871, ibm1047, ibm1140 to ibm1149, ascii, latin-1 or windows-1252"

// CodePageNamed returns the code page that has a name, or nil.
func CodePageNamed(name string) *CodePage {
	national, isNational := nationalPages[strings.Replace(strings.ToLower(name), "cp", "ibm", 1)]
	if isNational {
		name = "ibm037"
	}
	e, _ := text.EncodingNamed(name)
	if e.Charmap() == nil && !strings.HasSuffix(e.String(), "ascii") {
		return nil
	}
	p := &CodePage{others: map[rune]byte{}}
	for b := range p.characters {
		decoded, _, _ := transform.Bytes(e.NewDecoder(), []byte{byte(b)})
		p.characters[b], _ = utf8.DecodeRune(decoded)
	}
	for i, r := range []rune(national.characters) {
		p.characters[national.bytes[i]] = r
	}
	for b, r := range p.characters {
		if p.ascii.direct[b] = byte(min(r, notASCII)); r < utf8.RuneSelf {
			p.plain[r] = byte(b)
		} else if r != utf8.RuneError {
			p.others[r] = byte(b)
		}
	}
	p.ascii.prepare()
	p.EBCDIC = p.plain['0'] == 0xf0
	return p
}

func (p *CodePage) isASCII() bool { return len(p.others) == 0 }

// Space returns that character's byte.
func (p *CodePage) Space() byte { return p.plain[' '] }

func (p *CodePage) appendDecoded(dst, raw []byte) ([]byte, *schema.Problem) {
	for _, b := range raw {
		if p.characters[b] == utf8.RuneError {
			return dst, schema.NotEncoded
		}
		dst = utf8.AppendRune(dst, p.characters[b])
	}
	return dst, nil
}

// encode writes UTF-8 text at the start of a field, and returns how many bytes it takes.
func (p *CodePage) encode(field, value []byte) (n int, _ *schema.Problem) {
	for ; n < len(field) && n < len(value) && value[n] < utf8.RuneSelf; n++ {
		field[n] = p.plain[value[n]]
	}
	for _, r := range string(value[n:]) {
		b, has := p.plain[r%utf8.RuneSelf], true
		if r >= utf8.RuneSelf {
			b, has = p.others[r]
		}
		if !has {
			return n, schema.NotEncodable
		} else if n == len(field) {
			return n, schema.TooLong
		}
		field[n] = b
		n++
	}
	return n, nil
}

// isBlank reports whether bytes are all spaces and low values.
func (p *CodePage) isBlank(raw []byte) bool {
	for _, b := range raw {
		if b != 0 && b != p.Space() {
			return false
		}
	}
	return true
}

func fill(field []byte, b byte) {
	for i := range field {
		field[i] = b
	}
}
