package delimited

import (
	"encoding/binary"

	"github.com/partita-etl/partita/engine/vector"
)

// longestSifted is how many bytes of a delimiter one comparison covers.
const longestSifted = 8

// sift finishes the scan for a delimiter of several bytes. Given where every newline and every first byte of
// the delimiter is, quoted or not, it puts the ends of the fields in their place, and returns how many.
func (d *dialect) sift(s *scan, text []byte, found []uint32) (ends int) {
	var padded [longestSifted]byte
	size, data, newline, quote := copy(padded[:], d.separator), vector.BytesOf(text), d.newline, d.quote
	separator, mask := binary.LittleEndian.Uint64(padded[:]), vector.FirstBytes(^uint64(0), size)
	from, quoted, records := 0, d.opens(text), uint64(0)
	if quoted {
		from, s.quotes = d.afterQuotes(text, 0), 1
	}
	for _, first := range found {
		mark := int(first)
		if mark < from {
			continue
		}
		word, end := data.Word(mark), mark
		last := byte(word) == newline
		if last {
			records++
		} else if end += size - 1; word&mask != separator {
			continue
		}
		if quoted && d.isMalformed(text[from:mark], last) {
			s.stray = 1
			break
		}
		found[ends], from = uint32(end), end+1
		ends++
		if quoted = data.Byte(from) == quote && d.opens(text[from:]); quoted {
			from, s.quotes = d.afterQuotes(text, from), 1
		}
	}
	s.records, s.inQuotes, s.doubled = records, uint64(vector.Bit(quoted)), s.quotes // doubled ones are yet to be looked for
	return ends
}
