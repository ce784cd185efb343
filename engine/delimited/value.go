package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/partita-etl/partita/schema"
)

// needsQuotes is true of the empty string too, which a null would otherwise look like.
func needsQuotes(value []byte, delimiter byte) bool {
	if len(value) < 8 {
		return len(value) == 0 || slices.ContainsFunc(value, func(c byte) bool { return c == delimiter || c == '"' || c == '\n' || c == '\r' })
	}
	for at := 0; at < len(value); at += 8 { // the last word may overlap the one before
		w := binary.LittleEndian.Uint64(value[min(at, len(value)-8):])
		if equalBytes(w, delimiter)|equalBytes(w, '"')|equalBytes(w, '\n')|equalBytes(w, '\r') != 0 {
			return true
		}
	}
	return false
}

func appendQuoted(dst, value []byte, quote byte) []byte {
	dst = append(dst, quote)
	for i := bytes.IndexByte(value, quote); i >= 0; i = bytes.IndexByte(value, quote) {
		dst, value = append(append(dst, value[:i+1]...), quote), value[i+1:]
	}
	return append(append(dst, value...), quote)
}

// AppendField appends a value that is not null as a field, in quotes if it needs them.
func AppendField(dst, value []byte, delimiter byte) []byte {
	if needsQuotes(value, delimiter) {
		return appendQuoted(dst, value, '"')
	}
	return append(dst, value...)
}

// Splitter cuts up a record that is a column's value. A file's rules hold, except that line ends are plain text.
type Splitter struct {
	Delimiter byte

	dialect         *dialect
	text, unescaped []byte
	ends            []uint32
}

// neverInUTF8 stands for the end of the line.
const neverInUTF8 = "\xff"

var badQuotes = &schema.Problem{Reason: MalformedQuotes, Cause: "has a quoted field that does not end at a delimiter; a quote inside one must be doubled"}

// Split takes the next record, and returns how many fields it has.
func (s *Splitter) Split(record []byte) (int, *schema.Problem) {
	if s.dialect == nil {
		s.dialect = Syntax{}.dialect(string(s.Delimiter), neverInUTF8)
	}
	s.text = append(append(s.text[:0], record...), neverInUTF8...)
	var whole, malformed bool
	s.splitUnquoted()
	s.ends, whole, malformed = s.dialect.splitRecord(s.text, int(s.ends[len(s.ends)-1]+1), s.ends)
	if !whole || malformed {
		return 0, badQuotes
	}
	return len(s.ends) - 1, nil
}

// splitUnquoted finds the ends of the first fields, a word at a time, as far as they have nothing but delimiters between them.
func (s *Splitter) splitUnquoted() {
	s.ends = append(s.ends[:0], ^uint32(0))
	for at := 0; at+8 <= len(s.text); at += 8 {
		w := binary.LittleEndian.Uint64(s.text[at:])
		others := equalBytes(w, '"') | equalBytes(w, neverInUTF8[0])
		for found := equalBytes(w, s.Delimiter) & (others - 1) &^ others; found != 0; found &= found - 1 {
			s.ends = append(s.ends, uint32(at+bits.TrailingZeros64(found)>>3))
		}
		if others != 0 {
			return
		}
	}
}

func (s *Splitter) raw(i int) []byte { return s.text[s.ends[i]+1 : s.ends[i+1]] }

// Field returns a field's text, which lasts until the next call, and whether it was in quotes.
func (s *Splitter) Field(i int) (text []byte, quoted bool) {
	field := s.raw(i)
	if !s.dialect.opens(field) {
		return field, false
	}
	s.unescaped = s.dialect.appendUnescaped(s.unescaped[:0], field[1:len(field)-1], true)
	return s.unescaped, true
}
