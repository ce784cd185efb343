package record

import (
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/partita-etl/partita/engine/vector"
)

// jsonScanner passes over the tokens of RFC 8259, eight bytes at a time. Its
// methods take the offset where one starts, and return the offset after it, or failed.
type jsonScanner struct {
	text []byte // a vector's, so it has slack
	data vector.Bytes
	end  int // of the record

	escaped bool // the last string had escapes, and its text is in scratch
	scratch []byte

	fault   string
	faultAt int
}

const (
	failed   = -1
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

func (s *jsonScanner) fail(at int, fault string) int {
	s.fault, s.faultAt = fault, at
	return failed
}

// peek gives 0 past the end.
func (s *jsonScanner) peek(at int) byte {
	if at >= s.end {
		return 0
	}
	return s.data.Byte(at)
}

func (s *jsonScanner) space(at int) int {
	const spaces uint64 = 1<<' ' | 1<<'\t' | 1<<'\r' | 1<<'\n'
	for spaces>>s.peek(at)&1 != 0 {
		at++
	}
	return at
}

func (s *jsonScanner) word(at int, word string) int {
	if end := at + len(word); end <= s.end && string(s.text[at:end]) == word {
		return end
	}
	return s.fail(at, "a value should come")
}

// specialBytes marks the top bit of the first quote, backslash or control character in a word. A borrow may mark later bytes too.
func specialBytes(w uint64) uint64 {
	return ((w ^ '"'*eachByte - eachByte) | (w ^ '\\'*eachByte - eachByte) | (w - ' '*eachByte)) &^ w & topBits
}

func (s *jsonScanner) quoted(start int) int {
	s.escaped = false
	for at := start + 1; at < s.end; {
		special := specialBytes(s.data.Word(at))
		if special == 0 {
			at += 8
			continue
		}
		switch at += bits.TrailingZeros64(special) / 8; s.peek(at) {
		case '"':
			if s.escaped {
				return s.unescape(start, at+1)
			}
			return at + 1
		case '\\':
			s.escaped, at = true, at+2
		default:
			return s.fail(at, "a control character is not escaped")
		}
	}
	return s.fail(s.end, "")
}

func (s *jsonScanner) unescape(start, end int) int {
	var err error
	if s.scratch, err = jsontext.AppendUnquote(s.scratch[:0], s.text[start:end]); err != nil {
		return s.fail(start, "a string has an unknown escape or half a surrogate pair")
	}
	return end
}

// digits passes one or more.
func (s *jsonScanner) digits(start int) int {
	at := start
	for n := 8; n == 8 && at < s.end; at += n {
		w := s.data.Word(at) ^ '0'*eachByte
		n = bits.TrailingZeros64((w+0x76*eachByte|w)&topBits) / 8
	}
	if at == start {
		return s.fail(at, "a digit should come")
	}
	return min(at, s.end)
}

func (s *jsonScanner) number(at int) int {
	first := s.peek(at)
	if first == '-' {
		at++
	} else if first-'0' > 9 {
		return s.fail(at, "a value should come")
	}
	end := s.digits(at)
	switch {
	case end == failed:
		return failed
	case s.data.Byte(at) == '0' && end > at+1:
		return s.fail(at, "a number has a leading zero")
	case s.peek(end) == '.':
		if end = s.digits(end + 1); end == failed {
			return failed
		}
	}
	if s.peek(end)|0x20 != 'e' {
		return end
	}
	if sign := s.peek(end + 1); sign == '-' || sign == '+' {
		end++
	}
	return s.digits(end + 1)
}
