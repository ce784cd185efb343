package cobol

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/schema/copybook"
)

// Records is how a file's records are told apart.
type Records string

// The ways.
const (
	Fixed   Records = "fixed"
	RDW     Records = "rdw"     // each has its length before it
	Blocked Records = "blocked" // and so has each block of them
	Lines   Records = "lines"
	Counted Records = "counted" // each is as long as its counts make it
)

// IBMPrefix is a record descriptor word.
const IBMPrefix = "HL00"

// Framing is how a file holds its records.
type Framing struct {
	Records Records
	Length  int // of a fixed record

	Prefix         string // the bytes before a record: its length's high and low ones, and zeros
	Exclusive      bool   // a length does not count its prefix
	PrefixInRecord bool   // the copybook describes it

	HeaderBytes, TrailerBytes     int
	HeaderRecords, TrailerRecords int
}

// frame is where a record is.
type frame struct {
	lead       int32 // the nearest place before it at which a file can be cut
	start, end int32
}

// damage is why no more records can be found.
type damage struct {
	at    int
	cause string
}

// The line ends in EBCDIC.
const (
	newLine  = 0x15
	lineFeed = 0x25
)

const (
	blockPrefixBytes = 4
	maxBlockBytes    = 8 << 20
)

// splitter finds records.
type splitter struct {
	*Framing
	page   *CodePage
	walker *walker // of counted records
	frames []frame
}

// split finds the whole records that data starts with, and returns how many bytes they take up.
func (s *splitter) split(data []byte, last bool) (size int, d *damage) {
	switch s.frames = s.frames[:0]; s.Records {
	case Fixed:
		for ; size+s.Length <= len(data); size += s.Length {
			s.add(size, size, size+s.Length)
		}
	case RDW:
		size, d = s.splitPrefixed(data, 0, -1)
	case Blocked:
		size, d = s.splitBlocks(data)
	case Lines:
		size = s.splitLines(data, last)
	case Counted:
		size, d = s.splitCounted(data)
	}
	if d == nil && last && size < len(data) {
		d = &damage{size, fmt.Sprintf("the file ends %d bytes into a record or block; it is cut short, or `records` or the copybook is not the file's", len(data)-size)}
	}
	return size, d
}

func (s *splitter) add(lead, start, end int) {
	s.frames = append(s.frames, frame{int32(lead), int32(start), int32(end)})
}

// splitPrefixed starts at an offset. block is where the records' block starts, or -1.
func (s *splitter) splitPrefixed(data []byte, at, block int) (int, *damage) {
	size, high, low := len(s.Prefix), strings.IndexByte(s.Prefix, 'H'), strings.IndexByte(s.Prefix, 'L')
	for at+size <= len(data) {
		prefix := data[at : at+size]
		length, spare := int(prefix[high])<<8|int(prefix[low]), 0
		if s.Exclusive {
			length += size
		}
		if size == 4 {
			spare = int(binary.BigEndian.Uint16(prefix[high&2^2:]))
		}
		switch {
		case s.Prefix == IBMPrefix && length >= size && spare&^0x300 == 0 && spare != 0:
			return at, &damage{at, fmt.Sprintf("the length prefix X'%X' marks a segment of a spanned record (RECFM=VBS), which is not supported", prefix)}
		case spare != 0 || length < size:
			return at, &damage{at, fmt.Sprintf("X'%X' is not a record's length prefix; check `records`, `prefix` and `length_includes_prefix`", prefix)}
		case at+length > len(data):
			return at, nil
		}
		lead, start := at, at+size
		if block >= 0 {
			lead = block
		}
		if s.PrefixInRecord {
			start = at
		}
		s.add(lead, start, at+length)
		at += length
	}
	return at, nil
}

func (s *splitter) splitBlocks(data []byte) (at int, _ *damage) {
	const extended = 1 << 31
	for at+blockPrefixBytes <= len(data) {
		word := binary.BigEndian.Uint32(data[at:])
		length := int(word >> 16)
		if word&extended != 0 {
			length = int(word - extended)
		}
		switch {
		case length < blockPrefixBytes || length > maxBlockBytes || word&extended == 0 && uint16(word) != 0:
			return at, &damage{at, fmt.Sprintf("X'%08X' is not the length prefix of a block of up to 8 MiB; check `records`", word)}
		case at+length > len(data):
			return at, nil
		}
		end, d := s.splitPrefixed(data[:at+length], at+blockPrefixBytes, at)
		if d == nil && end < at+length {
			d = &damage{end, fmt.Sprintf("the record's length prefix X'%X' runs past the end of its block", data[end:min(end+len(s.Prefix), at+length)])}
		}
		if d != nil {
			return at, d
		}
		at += length
	}
	return at, nil
}

func (s *splitter) lineEnd(data []byte) int {
	if !s.page.EBCDIC {
		return bytes.IndexByte(data, '\n')
	}
	for i, b := range data {
		if b == newLine || b == lineFeed {
			return i
		}
	}
	return -1
}

func (s *splitter) splitLines(data []byte, last bool) (at int) {
	for at < len(data) {
		length := s.lineEnd(data[at:])
		if length < 0 && !last {
			break
		} else if length < 0 {
			length = len(data) - at
		}
		s.add(at, at, at+len(bytes.TrimRight(data[at:at+length], "\r")))
		at = min(at+length+1, len(data))
	}
	return at
}

func (s *splitter) splitCounted(data []byte) (at int, _ *damage) {
	for at < len(data) {
		s.walker.places = s.walker.places[:0]
		size, f := s.walker.walk(data, at, min(len(data), at+copybook.MaxRecordBytes))
		if f == cutShort || f == nil && at+size > len(data) {
			break
		} else if f != nil {
			return at, &damage{at, f.detail + ", so the records after it cannot be found"}
		}
		s.add(at, at, at+size)
		at += size
	}
	return at, nil
}

// beforeTrailer returns how many of the frames come before the trailer, if they are the file's last. Blank lines are no part of its count.
func (s *splitter) beforeTrailer(data []byte) (n int, found bool) {
	n = len(s.frames)
	for left := s.TrailerRecords; left > 0; {
		if n--; n < 0 {
			return 0, false
		} else if s.Records != Lines || !s.page.isBlank(data[s.frames[n].start:s.frames[n].end]) {
			left--
		}
	}
	return n, true
}

// cut is a tabular.Cutter. It holds back what may prove to be the trailer, and leaves damage for the chunk's worker to meet again.
func (s *splitter) cut(data []byte) (size, records int) {
	body := data[:max(len(data)-s.TrailerBytes, 0)]
	if s.Records == Fixed {
		records = max(len(body)/s.Length-s.TrailerRecords, 0)
		return records * s.Length, records
	}
	size, d := s.split(body, false)
	if d != nil {
		return len(data), len(s.frames)
	}
	if records, _ = s.beforeTrailer(body); records < len(s.frames) {
		size = int(s.frames[records].lead)
		for records > 0 && int(s.frames[records-1].lead) == size {
			records--
		}
	}
	return size, records
}
