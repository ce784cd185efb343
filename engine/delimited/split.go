package delimited

import "bytes"

// splitRecord appends the end of each field of the record at start. It defines
// the format: a quote is special only at the start of a field. It reports
// whether text holds the whole record, and whether a quoted field had more after its closing quote.
func splitRecord(d dialect, text []byte, start int, ends []uint32) (_ []uint32, whole, malformed bool) {
	for at := start; ; at++ {
		if d.spaced && at > start && at < len(text) && text[at] == ' ' {
			at++
		}
		quoted := at < len(text) && text[at] == quote
		for open := quoted; open; open = at < len(text) && text[at] == quote {
			closing := bytes.IndexByte(text[at+1:], quote)
			if closing < 0 {
				return ends, false, false
			}
			at += closing + 2
		}
		for ; at < len(text) && text[at] != d.delimiter && text[at] != d.newline; at++ {
			malformed = malformed || quoted && text[at] != '\r'
		}
		if at == len(text) {
			return ends, false, false
		}
		malformed = malformed || quoted && text[at] == d.delimiter && text[at-1] != quote
		if ends = append(ends, uint32(at)); text[at] == d.newline {
			return ends, true, malformed
		}
	}
}

// appendUnescaped appends what stood between a field's quotes, with doubled quotes made single.
func appendUnescaped(dst, inner []byte) []byte {
	for {
		i := bytes.IndexByte(inner, quote)
		if i < 0 || i == len(inner)-1 {
			return append(dst, inner...)
		}
		dst, inner = append(dst, inner[:i+1]...), inner[i+2:]
	}
}

// isEmptyRecord reports whether a record holds nothing but delimiters, blanks, empty quotes and DOS's end-of-file mark.
func isEmptyRecord(d dialect, record []byte) bool {
	for i := 0; i < len(record); i++ {
		switch c := record[i]; {
		case bytes.HasPrefix(record[i:], []byte(`""`)) && !bytes.HasPrefix(record[i:], []byte(`"""`)):
			i++
		case c != d.delimiter && c != ' ' && c != '\t' && c != '\r' && c != 0x1a:
			return false
		}
	}
	return true
}
