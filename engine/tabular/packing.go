package tabular

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/text"
)

// Compression is that of a whole file.
type Compression string

// The compressions.
const (
	Uncompressed Compression = "none"
	Gzip         Compression = "gzip"
	Zstd         Compression = "zstd"
)

// CompressionOf returns the compression that a name's extension promises, and the name without that.
func CompressionOf(name string) (_ Compression, inner string) {
	extension := path.Ext(name)
	switch inner = strings.TrimSuffix(name, extension); strings.ToLower(extension) {
	case ".gz", ".gzip":
		return Gzip, inner
	case ".zst", ".zstd":
		return Zstd, inner
	}
	return Uncompressed, name
}

// Packing is how a stream of text is stored. The zero one is UTF-8, compressed as each file's name says.
type Packing struct {
	Compression Compression
	Encoding    text.Encoding
}

// For returns the packing of one file.
func (p Packing) For(name string) Packing {
	named, _ := CompressionOf(name)
	p.Compression = cmp.Or(p.Compression, named)
	return p
}

// IsCompressed is for a packing that For has settled.
func (p Packing) IsCompressed() bool { return p.Compression == Gzip || p.Compression == Zstd }

// maxZstdWindow is what the zstd command itself will read without being told to.
const maxZstdWindow = 128 << 20

type readCloser struct {
	io.Reader
	close func() error
}

func (r readCloser) Close() error { return r.close() }

// Decompress returns a stream's bytes. Closing the result leaves the stream open.
func (c Compression) Decompress(stored io.Reader) (io.ReadCloser, error) {
	if c != Gzip && c != Zstd {
		return io.NopCloser(stored), nil
	}
	buffered := bufio.NewReaderSize(stored, 64<<10)
	if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if c == Gzip {
		return gzip.NewReader(buffered)
	}
	decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// Decode returns a stream's text as UTF-8. A byte order mark overrules the encoding, and is dropped.
func Decode(stored io.Reader, e text.Encoding) io.Reader {
	buffered := bufio.NewReader(stored)
	head, err := buffered.Peek(len(utf8Mark))
	if err != nil && !errors.Is(err, io.EOF) {
		return failedReader{err}
	}
	if e.IsUTF8() && markOf(head) == "" { // spared two copies
		return buffered
	}
	return transform.NewReader(buffered, unicode.BOMOverride(e.NewDecoder()))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

const utf8Mark = "\xef\xbb\xbf"

// markOf returns the byte order mark that a file starts with, if any.
func markOf(head []byte) string {
	for _, mark := range []string{utf8Mark, "\xff\xfe", "\xfe\xff"} {
		if bytes.HasPrefix(head, []byte(mark)) {
			return mark
		}
	}
	return ""
}

// IsPlainText reports whether the file's own bytes are its text in UTF-8, apart from a byte order mark.
func (f *File) IsPlainText(p Packing) bool {
	if f.IsPiped() || p.For(f.Name).IsCompressed() || !p.Encoding.IsUTF8() || f.OpenFor(files.Scattered) != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, min(2, f.Size))
	return f.Fill(head, 0) == nil && markOf(head) == ""
}

// ArePlainText is IsPlainText for some files. It asks a store about many at once.
func ArePlainText(listed []*File, p Packing) bool {
	workers := 1
	if len(listed) > 0 && listed[0].IsRemote() {
		workers = 16
	}
	var other atomic.Bool
	return flow.Parallel(workers, len(listed), func(i int) error {
		if !other.Load() && !listed[i].IsPlainText(p) {
			other.Store(true)
		}
		return nil
	}) == nil && !other.Load()
}

// From returns the bytes of an open file from an offset on.
func (f *File) From(offset int64) io.Reader {
	return &fileStream{file: f, compression: Uncompressed, bytes: io.NopCloser(io.NewSectionReader(f.Handle, offset, f.Size-offset))}
}

// OpenBytes opens the file as a stream, decompressed. At its end, the stream checks that the file has not changed.
func (f *File) OpenBytes(c Compression) (io.ReadCloser, error) {
	if f.IsPiped() {
		return f.openPipe(c)
	} else if err := f.Open(); err != nil {
		return nil, err
	}
	s := &fileStream{file: f, compression: Packing{Compression: c}.For(f.Name).Compression}
	var err error
	if s.bytes, err = s.compression.Decompress(f.Bytes()); err != nil {
		f.Close()
		return nil, s.failed(err)
	}
	return s, nil
}

// OpenText is OpenBytes for text, which it gives as UTF-8.
func (f *File) OpenText(p Packing) (io.ReadCloser, error) {
	stored, err := f.OpenBytes(p.Compression)
	if err != nil {
		return nil, err
	}
	return readCloser{Decode(stored, p.Encoding), stored.Close}, nil
}

type fileStream struct {
	file        *File
	compression Compression
	bytes       io.ReadCloser
}

func (s *fileStream) Read(p []byte) (int, error) {
	n, err := s.bytes.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		return n, cmp.Or(s.file.CheckUnchanged(), io.EOF)
	case err != nil:
		return n, s.failed(err)
	}
	return n, nil
}

func (s *fileStream) failed(err error) error {
	switch {
	case files.IsUnreadable(err):
		return s.file.failed(err)
	case s.compression == Uncompressed:
		return fmt.Errorf("cannot read %s: %w", s.file.Name, files.Cause(err))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("cannot read %s as %s: it is cut short", s.file.Name, s.compression)
	}
	return fmt.Errorf("cannot read %s as %s: %w; if it is not damaged, set `compression`", s.file.Name, s.compression, files.Cause(err))
}

func (s *fileStream) Close() error {
	s.file.Close()
	return s.bytes.Close()
}
