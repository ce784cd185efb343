package tabular

import (
	"bytes"
	"cmp"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// blockBytes is how much text goes into one gzip member or zstd frame.
const blockBytes = 1 << 20

// block is one member or frame, and the state that compresses it.
type block struct {
	plain  []byte
	packed bytes.Buffer
	writer interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	done chan error
}

func (b *block) compress(c Compression) (err error) {
	b.packed.Reset()
	switch {
	case b.writer != nil:
		b.writer.Reset(&b.packed)
	case c == Gzip:
		b.writer = gzip.NewWriter(&b.packed)
	default:
		b.writer, err = zstd.NewWriter(&b.packed, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(blockBytes), zstd.WithZeroFrames(true))
	}
	if err != nil {
		return err
	}
	_, err = b.writer.Write(b.plain)
	return cmp.Or(err, b.writer.Close())
}

// compressor cuts what is written to it into blocks of one size, so that the result does not depend on how it came.
// It compresses several at once.
type compressor struct {
	out         io.Writer
	compression Compression
	parallel    int

	filling *block
	busy    []*block // oldest first
}

// size is about the most memory that it takes.
func (c *compressor) size() int { return (c.parallel + 1) * 3 * blockBytes }

func (c *compressor) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if c.filling == nil {
			c.filling = &block{}
		}
		n := min(len(rest), blockBytes-len(c.filling.plain))
		if c.filling.plain, rest = append(c.filling.plain, rest[:n]...), rest[n:]; len(c.filling.plain) < blockBytes {
			break
		}
		if c.start(); len(c.busy) > c.parallel {
			if err := c.writeOldest(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (c *compressor) start() {
	b := c.filling
	b.done, c.filling, c.busy = make(chan error, 1), nil, append(c.busy, b)
	go func() { b.done <- b.compress(c.compression) }()
}

func (c *compressor) writeOldest() error {
	b := c.busy[0]
	if err := <-b.done; err != nil {
		return err
	}
	b.plain, c.filling, c.busy = b.plain[:0], b, c.busy[1:]
	_, err := c.out.Write(b.packed.Bytes())
	return err
}

func (c *compressor) flush() error {
	if c.filling != nil && len(c.filling.plain) > 0 {
		c.start()
	}
	for len(c.busy) > 0 {
		if err := c.writeOldest(); err != nil {
			return err
		}
	}
	return nil
}
