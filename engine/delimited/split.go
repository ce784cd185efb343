package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// splitRecord appends where the mark after each field of the record at start has its last byte. It defines
// the format: a quote is special only at the start of a field. It reports
// whether text holds the whole record, and whether a quoted field had more after its closing quote.
func (d *dialect) splitRecord(text []byte, start int, ends []uint32) (_ []uint32, whole, malformed bool) {
	for at := start; ; at++ {
		if d.spaced && at > start && at < len(text) && text[at] == ' ' {
			at++
		}
		quoted := d.opens(text[at:])
		if quoted {
			at = d.afterQuotes(text, at)
		}
		mark, last := d.nextMark(text, at)
		if mark < 0 {
			return ends, false, false
		}
		malformed = malformed || quoted && d.isMalformed(text[at:mark], last)
		if last {
			return append(ends, uint32(mark+len(d.ending)-1)), true, malformed
		}
		at = mark + len(d.separator) - 1
		ends = append(ends, uint32(at))
	}
}

// isMalformed judges what stands between a closing quote and the next mark.
func (d *dialect) isMalformed(between []byte, last bool) bool {
	return len(between) > 0 && (!last || len(d.trimReturns(between)) > 0)
}

// afterQuotes returns the offset after the quote that closes the one at an offset, or else the text's length.
func (d *dialect) afterQuotes(text []byte, at int) int {
	for at++; ; at += 2 {
		next := d.nextSpecial(text[min(at, len(text)):])
		if next < 0 {
			return len(text)
		}
		switch at += next; {
		case text[at] == d.escape:
			if !d.escapes(text[at:]) {
				at--
			}
		case !d.opens(text[at+1:]):
			return at + 1
		}
	}
}

// nextSpecial returns the offset of the first quote or escape, or -1.
func (d *dialect) nextSpecial(text []byte) int {
	if d.escape == 0 {
		return bytes.IndexByte(text, d.quote)
	}
	for at, c := range text {
		if c == d.escape || c == d.quote && c != 0 {
			return at
		}
	}
	return -1
}

// nextMark returns where the first delimiter or ending from an offset on starts, or -1, and whether it is an ending.
func (d *dialect) nextMark(text []byte, at int) (_ int, last bool) {
	delimiter, newline := d.delimiter, d.newline
	for ; at < len(text); at++ {
		if at+8 <= len(text) {
			w := binary.LittleEndian.Uint64(text[at:])
			found := equalBytes(w, delimiter) | equalBytes(w, newline) | equalBytes(w, d.escape)
			at += bits.TrailingZeros64(found|1<<63) >> 3
		}
		switch c := text[at]; {
		case c == newline && startsWithRest(text[at:], d.ending):
			return at, true
		case c == delimiter && startsWithRest(text[at:], d.separator):
			return at, false
		case c == d.escape && d.escapes(text[at:]):
			at++
		}
	}
	return -1, false
}

// startsWithRest is bytes.HasPrefix where the first bytes are known to be equal. Marks are too short to repay a call.
func startsWithRest(text, mark []byte) bool {
	for i := 1; i < len(mark); i++ {
		if i >= len(text) || text[i] != mark[i] {
			return false
		}
	}
	return true
}

// appendUnescaped appends a field's text, given what stood between its quotes if it had any.
func (d *dialect) appendUnescaped(dst, inner []byte, quoted bool) []byte {
	for {
		i := d.nextSpecial(inner)
		switch {
		case i < 0 || i == len(inner)-1:
			return append(dst, inner...)
		case quoted && inner[i] == d.quote || d.escapes(inner[i:]):
			dst, inner = append(append(dst, inner[:i]...), inner[i+1]), inner[i+2:]
		default:
			dst, inner = append(dst, inner[:i+1]...), inner[i+1:]
		}
	}
}

// isEmptyRecord reports whether a record holds nothing but delimiters, blanks, empty quotes and DOS's end-of-file mark.
func (d *dialect) isEmptyRecord(record []byte) bool {
	for len(record) > 0 {
		switch c := record[0]; {
		case d.opens(record) && d.opens(record[1:]) && !d.opens(record[2:]):
			record = record[2:]
		case bytes.HasPrefix(record, d.separator):
			record = record[len(d.separator):]
		case c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == 0x1a:
			record = record[1:]
		default:
			return false
		}
	}
	return true
}
