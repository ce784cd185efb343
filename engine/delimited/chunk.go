package delimited

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/engine/vector"
)

// readAhead is read past a chunk's end, to hold the rest of its last record.
const readAhead = 4 << 10

// chunkRecords is one worker's chunk, split into records and fields.
type chunkRecords struct {
	chunk
	buffer []byte // the file from base on, ending in a newline if it reaches the end
	base   int64
	atEnd  bool

	text      []byte   // the chunk's records, within buffer
	ends      []uint32 // -1, then the offset in text of each field's end
	malformed []uint32 // the starts of records with text after a closing quote
	scan      scan
	line      int64 // of the first record
}

func (c *chunkRecords) size() int { return cap(c.buffer) + 4*cap(c.ends) }

// load reads a chunk and finds its fields. It guesses that the first newline
// ends a record, and does the work before the previous chunk says whether that is so.
func (c *chunkRecords) load(ctx context.Context, next chunk) error {
	c.chunk, c.base, c.buffer, c.atEnd = next, max(next.from-1, next.start), c.buffer[:0], false
	own := int(c.to - c.base)
	if err := c.fill(own + readAhead); err != nil {
		return err
	}
	guess, limit := 0, c.lineAfter(own-1)
	if c.from > c.start {
		guess = c.lineAfter(0)
	}
	c.split(guess, limit)
	var first boundary
	select {
	case first = <-c.before:
	case <-ctx.Done():
		return ctx.Err()
	}
	c.line = first.line
	if first.offset >= c.to { // a long record covers the whole chunk
		c.split(0, 0)
		c.after <- first
		return nil
	}
	start := int(first.offset - c.base)
	if start != guess {
		c.split(start, limit)
	}
	if len(c.text) == 0 || c.scan.inQuotes|c.scan.stray != 0 {
		if err := c.splitWithCare(start, own); err != nil {
			return err
		}
	}
	c.after <- boundary{first.offset + int64(len(c.text)), first.line + int64(c.scan.lines)}
	return nil
}

// fill reads until the buffer holds n bytes or the rest of the file.
func (c *chunkRecords) fill(n int) error {
	had := len(c.buffer)
	n = int(min(int64(n), c.Size-c.base))
	c.buffer = slices.Grow(c.buffer, n-had+1+blockSize+vector.Slack+c.width)[:n]
	if err := c.Fill(c.buffer[had:], c.base+int64(had)); err != nil {
		return err
	}
	if c.atEnd = c.base+int64(n) == c.Size; c.atEnd && c.buffer[n-1] != c.newline {
		c.buffer = append(c.buffer, c.newline)
	}
	return nil
}

// lineAfter returns the offset after the first newline at or past an offset, or -1.
func (c *chunkRecords) lineAfter(offset int) int {
	i := bytes.IndexByte(c.buffer[offset:], c.newline)
	if i < 0 {
		return -1
	}
	return offset + i + 1
}

// split scans the buffer from start up to limit, or nothing if either is unknown.
func (c *chunkRecords) split(start, limit int) {
	if start < 0 || limit < start {
		start, limit = 0, 0
	}
	c.text, c.malformed = c.buffer[start:limit], c.malformed[:0]
	c.ends = vector.Resize(c.ends, 1+len(c.text)+blockSize)
	c.ends[0] = ^uint32(0)
	var found int
	c.scan, found = c.scanText(c.text, c.ends[1:])
	c.ends = c.ends[:1+found]
}

// splitWithCare finishes what the scan could not, a record at a time, through the last that starts before own.
func (c *chunkRecords) splitWithCare(start, own int) error {
	if c.scan.stray != 0 {
		c.ends, c.scan.records = c.ends[:1], 0
	}
	for len(c.ends) > 1 && c.text[c.ends[len(c.ends)-1]] != c.newline {
		c.ends = c.ends[:len(c.ends)-1]
	}
	at := int(c.ends[len(c.ends)-1] + 1)
	for start+at < own {
		c.text = c.buffer[start:]
		ends, whole, malformed := c.splitRecord(c.text, at, c.ends)
		record := c.text[at:]
		if whole {
			record = c.text[at : int(ends[len(ends)-1])+1-len(c.ending)]
		}
		switch {
		case len(record) > MaxRecordBytes:
			return tabular.TooLong(c.Name, c.lineOf(at), unclosedAdvice)
		case !whole && c.atEnd && (c.quote == 0 || bytes.IndexByte(record, c.quote) < 0):
			return fmt.Errorf("%s line %d: the file ends within a record", c.Name, c.lineOf(at))
		case !whole && c.atEnd:
			return fmt.Errorf("%s line %d: a quote is never closed, so the rows after it cannot be told apart", c.Name, c.lineOf(at))
		case !whole:
			if err := c.fill(min(2*len(c.buffer), start+at+MaxRecordBytes+1)); err != nil {
				return err
			}
			continue
		case malformed && bytes.Contains(record, c.ending):
			return fmt.Errorf("%s line %d: a quote is not closed properly, so the rows after it cannot be told apart", c.Name, c.lineOf(at))
		case malformed:
			c.malformed = append(c.malformed, uint32(at))
		}
		c.ends, at = ends, at+len(record)+len(c.ending)
		c.scan.records++
	}
	c.text = c.text[:at]
	c.scan.lines = uint64(c.lineOf(at) - c.line)
	c.scan.quotes, c.scan.doubled, c.scan.escapes, c.scan.nonASCII = 1, 1, uint64(c.escape), 1 // unknown, so to be checked
	return nil
}

// lineOf returns the line of the record after those that have been counted, which starts at an offset in text.
func (c *chunkRecords) lineOf(offset int) int64 {
	return c.line + int64(c.linesIn(c.text[:offset], int(c.scan.records)))
}

// regular reports whether every record has the right number of well-formed fields.
func (c *chunkRecords) regular() bool {
	if len(c.malformed) > 0 || len(c.ends)-1 != int(c.scan.records)*c.width {
		return false
	}
	for i := c.width; i < len(c.ends); i += c.width {
		if !c.endsRecord(c.text, c.ends[i]) || c.final && !c.endsEmpty(c.ends[i-1], c.ends[i]) {
			return false
		}
	}
	return true
}

// endsEmpty reports whether a record's last field, which lies between two ends, is empty.
func (c *chunkRecords) endsEmpty(before, end uint32) bool {
	field := c.trimReturns(c.text[before+1 : int(end)+1-len(c.ending)])
	return len(field) == 0 || c.spaced && string(field) == " "
}

// spare makes room after text for n more bytes.
func (c *chunkRecords) spare(n int) {
	if n += vector.Slack; cap(c.text)-len(c.text) < n {
		c.buffer = append(make([]byte, 0, len(c.text)+n+2*readAhead), c.text...)
		c.text = c.buffer
	}
}
