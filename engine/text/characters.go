package text

import (
	"math/bits"
	"unicode/utf8"

	"github.com/partita-etl/partita/engine/vector"
)

// These functions read whole words, so s must be part of a vector's text, which has slack after it.
// A character is a byte that is no UTF-8 continuation, with the continuations that follow it.

const topBits = 0x80 * eachByte

// IsASCII reports whether every character of s is one byte.
func IsASCII(s []byte) bool {
	var seen uint64
	for at := 0; at < len(s); at += 8 {
		seen |= wordAt(s, at)
	}
	return seen&topBits == 0
}

func wordAt(s []byte, at int) uint64 { return vector.BytesOf(s).Prefix(vector.SpanOf(at, len(s)-at)) }

// Characters counts those of s.
func Characters(s []byte) int {
	n := len(s)
	for at := 0; at < len(s); at += 8 {
		w := wordAt(s, at)
		n -= bits.OnesCount64(w &^ (w << 1) & topBits)
	}
	return n
}

// Skip returns the offset after n characters of s, or its length.
func Skip(s []byte, n int64) int {
	switch {
	case n <= 0:
		return 0
	case n >= int64(len(s)):
		return len(s)
	case IsASCII(s[:n]):
		return int(n)
	}
	for at, c := range s {
		if utf8.RuneStart(c) {
			if n--; n < 0 {
				return at
			}
		}
	}
	return len(s)
}
