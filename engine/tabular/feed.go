package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// MaxRecordBytes is the size of the longest record that can be read.
const MaxRecordBytes = schema.MaxTextBytes

// mostPending is a little more, since a cutter must see a record's ending, and perhaps what follows.
const mostPending = MaxRecordBytes + 1<<10

// TooLong is the error for a record past the limit. advice says what to look for.
func TooLong(name string, line int64, advice string) error {
	return fmt.Errorf("%s line %d: the record is over 16 MiB, the limit; %s", name, line, advice)
}

// Cutter is given data that starts a record. It returns how many bytes are whole records, and how many lines
// (or records, where there are no lines) those take up. A size of 0 asks for more. It is not asked about the stream's last bytes.
type Cutter func(data []byte) (size, lines int)

// CutLines is the Cutter of records that end at every line feed.
func CutLines(data []byte) (size, lines int) {
	return bytes.LastIndexByte(data, '\n') + 1, bytes.Count(data, []byte{'\n'})
}

// Stream is one input that can only be read from its start.
type Stream struct {
	io.ReadCloser
	Name   string
	Origin flow.Origin
	Cut    Cutter
	Above  int64  // lines that have been read from it already
	Advice string // for a record that is too long
}

// Chunk is some whole records of a stream. The last is whatever remains, so it may be empty or end within a record.
type Chunk struct {
	*Stream
	Input  int    // the stream's number
	Data   []byte // the worker's own until its next chunk, with ChunkSlack of spare capacity
	Line   int64  // of its first record, from 1
	Offset int64  // of its first byte, in what the feed has read of the stream
	Last   bool
}

// ChunkSlack lets a vector point into a chunk, and a scan run on to the end of a block.
const ChunkSlack = vector.Slack + 128

// Feed hands workers the chunks of some streams, in order. One worker reads at a time, while the others parse.
type Feed struct {
	inputs int
	open   func(input int) (*Stream, error)

	mu     sync.Mutex
	next   Chunk // has no stream between two
	rest   []byte
	chunks int
	err    error
}

// NewFeed returns a feed of some streams, each of which is opened when the one before has been read and closed.
func NewFeed(inputs int, open func(input int) (*Stream, error)) *Feed {
	return &Feed{inputs: inputs, open: open}
}

// Produce is a worker's part. It calls emit for each of its chunks, as one unit.
func (f *Feed) Produce(lane *flow.Lane, emit func(*Chunk) error) error {
	var c Chunk
	gauge := lane.NewGauge()
	for {
		index, err := f.claim(&c, lane.ChunkBytes)
		if err != nil || c.Stream == nil {
			return err
		}
		err = lane.RunUnit(index, index%lane.Partitions, func() error {
			if err := gauge.Set(cap(c.Data)); err != nil {
				return err
			}
			return emit(&c)
		})
		if err != nil {
			return err
		}
	}
}

// claim makes c the next chunk, which has no stream at the end, and returns its number.
func (f *Feed) claim(c *Chunk, size int) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil && f.next.Stream == nil && f.next.Input < f.inputs {
		if f.next.Stream, f.err = f.open(f.next.Input); f.err == nil {
			f.next.Line = f.next.Above + 1
		}
	}
	*c = Chunk{Stream: f.next.Stream, Input: f.next.Input, Line: f.next.Line, Offset: f.next.Offset, Data: append(c.Data[:0], f.rest...)}
	if f.err == nil && c.Stream != nil {
		f.err = f.read(c, size)
	}
	f.chunks++
	return f.chunks - 1, f.err
}

func (f *Feed) read(c *Chunk, size int) error {
	for want := len(c.Data) + size; ; want = min(2*want, mostPending) {
		switch err := c.fill(want); {
		case errors.Is(err, io.EOF):
			c.Last, f.rest, f.next = true, f.rest[:0], Chunk{Input: c.Input + 1}
			return c.Close()
		case err != nil:
			return err
		}
		if whole, lines := c.Cut(c.Data); whole > 0 {
			f.rest, c.Data = append(f.rest[:0], c.Data[whole:]...), c.Data[:whole]
			f.next.Line, f.next.Offset = f.next.Line+int64(lines), f.next.Offset+int64(whole)
			return nil
		}
		if want >= mostPending {
			return TooLong(c.Name, c.Line, c.Advice)
		}
	}
}

// fill is not io.ReadFull, whose error for a short stream is also that of a damaged one.
func (c *Chunk) fill(size int) error {
	c.Data = slices.Grow(c.Data, size-len(c.Data)+ChunkSlack)
	for len(c.Data) < size {
		n, err := c.Read(c.Data[len(c.Data):size])
		if c.Data = c.Data[:len(c.Data)+n]; err != nil {
			return err
		}
	}
	return nil
}

// Close lets go of a stream that a failure has left open.
func (f *Feed) Close() {
	if f.next.Stream != nil {
		_ = f.next.Close() // it was only read
	}
}
