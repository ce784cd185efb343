package expr

import (
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/partita-etl/partita/engine/text"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

var (
	binaries  = kinds("binary", schema.Binary)
	someBytes = param("b", kinds("string or binary", schema.String, schema.Char, schema.Binary))

	encodingNames = []string{"utf-8", "latin-1", "windows-1252", "ibm037", "ibm1047", "ibm1140"}
)

func rawFunctions() []*Function {
	encoding, raw := param("encoding", texts).optional().constant(), param("b", binaries)
	return []*Function{
		{
			Name: "to_bytes", Params: []Param{subject, encoding},
			Doc:     "The bytes of a string in `utf-8`, or in `latin-1`, `windows-1252` or the EBCDIC `ibm037`, `ibm1047` or `ibm1140`. A character that it lacks rejects the row.",
			Example: "to_bytes('A1', 'ibm037')", Gives: "c1f1",
			bind: bindCoding(binaryType, appendEncoded),
		},
		{
			Name: "from_bytes", Params: []Param{raw, encoding},
			Doc: "The inverse of `to_bytes`. Bytes that are no text in the encoding reject the row.", Example: "from_bytes(binary('5065c3b161'))", Gives: "Peña",
			bind: bindCoding(stringType, appendDecoded),
		},
		{
			Name: "byte_length", Params: []Param{someBytes},
			Doc: "The number of bytes. Here and in the hashes, a string stands for its UTF-8.", Example: "byte_length('Peña')", Gives: "5",
			bind: gives(intType, eachWord(func(r row) int64 { return int64(len(r.text(0))) })),
		},
		{
			Name: "byte_at", Params: []Param{someBytes, param("position", integers)}, givesNull: true,
			Doc: "The byte at a position, counted from 1; null if there is none.", Example: "byte_at(binary('00ff'), 2)", Gives: "255",
			bind: gives(schema.Of(schema.Uint8), eachChecked(func(r row) (int64, *schema.Problem) {
				if b, position := r.text(0), r.word(1); position >= 1 && position <= int64(len(b)) {
					return int64(b[position-1]), nil
				}
				return 0, noResult
			})),
		},
		{
			Name: "byte_range", Params: []Param{raw, param("start", integers), param("count", integers).optional()},
			Doc: "As `substring`, in bytes.", Example: "byte_range(binary('0a0b0c'), 2, 1)", Gives: "0b",
			bind: gives(binaryType, eachPart(func(r row, b []byte) (int, int) {
				size := int64(len(b))
				start := min(max(r.word(1), 1)-1, size)
				return int(start), int(start + min(max(r.wordOr(2, size), 0), size-start))
			})),
		},
		{
			Name: "to_hex", Params: []Param{someBytes},
			Doc: "Two hexadecimal digits for each byte. `binary` reads them back.", Example: "to_hex('Añ')", Gives: "41c3b1",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) { return hex.AppendEncode(dst, r.text(0)), nil }),
		},
		{
			Name: "to_base64", Params: []Param{someBytes},
			Doc: "The standard, padded base64 of the bytes.", Example: "to_base64('Ann!')", Gives: "QW5uIQ==",
			bind: builds(func(r row, dst []byte) ([]byte, *schema.Problem) {
				return base64.StdEncoding.AppendEncode(dst, r.text(0)), nil
			}),
		},
		{
			Name: "from_base64", Params: []Param{subject},
			Doc: "The bytes that base64 spells. Line ends in it are ignored.", Example: "from_bytes(from_base64('QW5uIQ=='))", Gives: "Ann!",
			bind: givesOrFails(binaryType, buildText(func(r row, dst []byte) ([]byte, *schema.Problem) {
				s, start := r.text(0), len(dst)
				dst = vector.Extend(dst, len(s))
				n, err := base64.StdEncoding.Decode(dst[start:], s)
				if err != nil {
					return dst, schema.NotBase64
				}
				return dst[:start+n], nil
			})),
		},
	}
}

// bindCoding passes code the table of the call's encoding, which is nil for UTF-8.
func bindCoding(t schema.Type, code func(dst, src []byte, table *charmap.Charmap) ([]byte, *schema.Problem)) func(*Expr) error {
	return func(e *Expr) (err error) {
		choice := 0
		if len(e.Args) > 1 {
			choice, err = e.choiceArg(1, encodingNames...)
		}
		encoding, _ := text.EncodingNamed(encodingNames[choice])
		table := encoding.Charmap()
		e.Type, e.mayFail = t, true
		e.uses(buildText(func(r row, dst []byte) ([]byte, *schema.Problem) { return code(dst, r.text(0), table) }))
		return err
	}
}

func appendEncoded(dst, s []byte, table *charmap.Charmap) ([]byte, *schema.Problem) {
	if table == nil {
		return append(dst, s...), nil
	}
	for _, c := range borrowed(s) {
		b, ok := table.EncodeRune(c)
		if !ok {
			return dst, schema.NotEncodable
		}
		dst = append(dst, b)
	}
	return dst, nil
}

func appendDecoded(dst, raw []byte, table *charmap.Charmap) ([]byte, *schema.Problem) {
	if table == nil {
		if !utf8.Valid(raw) {
			return dst, schema.NotEncoded
		}
		return append(dst, raw...), nil
	}
	for _, b := range raw {
		c := table.DecodeByte(b)
		if c == utf8.RuneError {
			return dst, schema.NotEncoded
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, nil
}
