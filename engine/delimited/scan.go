// Package delimited reads and writes delimited text, such as CSV.
package delimited

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const blockSize = 64

// scan is the state and findings of a pass that finds the end of every field.
// The pass takes each quote to open or close a quoted region, which is right
// unless it reports stray ones. The assembly depends on this layout.
type scan struct {
	marks
	noQuotes    uint64 // all ones where there is no quote
	inQuotes    uint64 // all ones while inside a quoted region
	afterEnd    uint64 // 1 if the last byte ended a field
	afterClose  uint64 // 1 if the last byte closed a quoted region
	afterReturn uint64 // 1 if the last byte was a carriage return outside quotes

	lines, records uint64 // newlines, and those outside quotes

	// Each of these is non-zero if such a thing was seen.
	quotes, doubled, escapes, stray, nonASCII uint64
}

// scanBlocksPortable writes the offset of each field end in data, which is whole
// blocks, to ends, and returns how many. It may write blockSize entries more.
func scanBlocksPortable(s *scan, data []byte, ends []uint32) int {
	found := 0
	for base := 0; base < len(data); base += blockSize {
		var quotes, delimiters, newlines, returns uint64
		for at := 0; at < blockSize; at += 8 {
			w := binary.LittleEndian.Uint64(data[base+at:])
			quotes |= matches(w, s.quote) << at
			delimiters |= matches(w, s.delimiter) << at
			newlines |= matches(w, s.newline) << at
			returns |= matches(w, '\r') << at
			s.nonASCII |= w & topBits
		}
		quotes &^= s.noQuotes
		inside := quotes
		for shift := 1; shift < 64; shift *= 2 {
			inside ^= inside << shift
		}
		inside ^= s.inQuotes
		opens, closes, fieldEnds := quotes&inside, quotes&^inside, (delimiters|newlines)&^inside
		afterClose, afterEnd := closes<<1|s.afterClose, fieldEnds<<1|s.afterEnd
		s.inQuotes, s.afterClose, s.afterEnd = uint64(int64(inside)>>63), closes>>63, fieldEnds>>63
		s.quotes |= quotes
		s.doubled |= opens & afterClose
		s.stray |= opens&^(afterEnd|afterClose) | afterClose&^(quotes|delimiters|newlines|returns)
		// Carriage returns may follow a closing quote only on the way to a newline.
		bare := returns &^ newlines &^ inside
		s.stray |= (bare<<1 | s.afterReturn) &^ (returns | newlines)
		s.afterReturn = bare >> 63
		s.lines += uint64(bits.OnesCount64(newlines))
		s.records += uint64(bits.OnesCount64(newlines &^ inside))
		for ; fieldEnds != 0; fieldEnds &= fieldEnds - 1 {
			ends[found] = uint32(base + bits.TrailingZeros64(fieldEnds))
			found++
		}
	}
	return found
}

const (
	eachByte = 0x0101010101010101
	topBits  = 0x80 * eachByte
)

// equalBytes returns the top bit of each byte of w that is c.
func equalBytes(w uint64, c byte) uint64 {
	x := w ^ eachByte*uint64(c)
	return ^(x&^topBits + 0x7f*eachByte | x) & topBits
}

// matches returns one bit for each byte of w, set where that is c.
func matches(w uint64, c byte) uint64 { return equalBytes(w, c) >> 7 * 0x0102040810204080 >> 56 }

// scanText runs the pass over lines that start a record and are followed by a block of spare capacity.
func (d *dialect) scanText(text []byte, ends []uint32) (scan, int) {
	s, sifted := scan{marks: d.marks, afterEnd: 1}, len(d.separator) > 1
	if d.escape != 0 && bytes.IndexByte(text, d.escape) >= 0 {
		return scan{stray: 1}, 0
	}
	if d.quote == 0 || sifted {
		s.noQuotes = ^uint64(0)
	}
	padded := text[:(len(text)+blockSize-1)/blockSize*blockSize]
	var saved [blockSize]byte
	copy(saved[:], padded[len(text):])
	clear(padded[len(text):])
	found := scanBlocks(&s, padded, ends[:len(text)+blockSize])
	copy(padded[len(text):], saved[:])
	if sifted {
		found = d.sift(&s, text, ends[:found])
	}
	return s, found
}
