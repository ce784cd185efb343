package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/partita-etl/partita/engine/vector"
)

// Compression is how a target's pages are compressed.
type Compression string

// The compressions.
const (
	Snappy Compression = "snappy"
	Zstd   Compression = "zstd"
	Gzip   Compression = "gzip"
	None   Compression = "none"
)

var codecs = map[Compression]format.CompressionCodec{Snappy: format.Snappy, Zstd: format.Zstd, Gzip: format.Gzip, None: format.Uncompressed}

// compressor compresses one goroutine's pages.
type compressor struct {
	codec  format.CompressionCodec
	buffer []byte
	zstd   *zstd.Encoder
	gzip   *gzip.Writer
}

// compress returns bytes that last until the next call, and no longer than page.
func (c *compressor) compress(page []byte) (_ []byte, err error) {
	switch c.codec {
	case format.Snappy:
		c.buffer = s2.EncodeSnappy(vector.Resize(c.buffer, s2.MaxEncodedLen(len(page))), page)
	case format.Zstd:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pageBytes), zstd.WithEncoderCRC(false)); err != nil {
				return nil, err
			}
		}
		c.buffer = c.zstd.EncodeAll(page, c.buffer[:0])
	case format.Gzip:
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(nil)
		}
		out := bytes.NewBuffer(c.buffer[:0])
		c.gzip.Reset(out)
		_, err = c.gzip.Write(page)
		err = errors.Join(err, c.gzip.Close())
		c.buffer = out.Bytes()
	default:
		return page, nil
	}
	return c.buffer, err
}

// expander decompresses one goroutine's pages.
type expander struct {
	stored []byte // a page as it was read
	zstd   *zstd.Decoder
	gzip   gzip.Reader
	brotli *brotli.Reader
}

// expand fills dst exactly, whatever size src claims to have.
func (e *expander) expand(codec format.CompressionCodec, dst, src []byte) (err error) {
	var filled bool
	switch codec {
	case format.Snappy:
		if size, err := s2.DecodedLen(src); err == nil && size == len(dst) {
			_, err = s2.Decode(dst, src)
			filled = err == nil
		}
	case format.Zstd:
		if e.zstd == nil {
			if e.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return err
			}
		}
		out, err := e.zstd.DecodeAll(src, dst[:0])
		filled = err == nil && len(out) == len(dst) && copy(dst, out) == len(dst)
	case format.Gzip:
		filled = e.gzip.Reset(bytes.NewReader(src)) == nil && fills(dst, &e.gzip)
	case format.Brotli:
		if e.brotli == nil {
			e.brotli = brotli.NewReader(nil)
		}
		filled = e.brotli.Reset(bytes.NewReader(src)) == nil && fills(dst, e.brotli)
	case format.Lz4:
		filled = expandHadoopLZ4(dst, src) || expandLZ4(dst, src) // writers have meant either
	case format.Lz4Raw:
		filled = expandLZ4(dst, src)
	default:
		return fmt.Errorf("its compression, %s, is not supported; write the file with snappy, zstd, gzip, brotli or lz4", codec)
	}
	if !filled {
		return damaged("a page is not valid %s", codec)
	}
	return nil
}

// fills reads to the end, where a stream checks its own sum.
func fills(dst []byte, r io.Reader) bool {
	if _, err := io.ReadFull(r, dst); err != nil {
		return false
	}
	_, err := io.ReadFull(r, make([]byte, 1))
	return errors.Is(err, io.EOF)
}

func expandLZ4(dst, src []byte) bool {
	n, err := lz4.UncompressBlock(src, dst)
	return err == nil && n == len(dst)
}

// expandHadoopLZ4 reads blocks that each follow their two sizes.
func expandHadoopLZ4(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) || !expandLZ4(dst[:size], src[:stored]) {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst)+len(src) == 0
}
