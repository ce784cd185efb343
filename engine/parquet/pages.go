package parquet

import (
	"errors"
	"hash/crc32"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/vector"
)

const (
	maxPageBytes   = 1 << 30
	maxHeaderBytes = 64 << 20
	readAhead      = 4 << 10
)

var errHugePage = errors.New("a page is over 1 GiB, the limit; write the file with smaller pages or row groups")

// room is vector.Resize for a size that a file states: it is checked and charged first. Slack follows it.
func room[T byte | int64](account *memory.Account, s []T, n int) ([]T, error) {
	if n+vector.Slack <= cap(s) {
		return s[:n], nil
	}
	size, want := int(unsafe.Sizeof(T(0))), n+n/8+vector.Slack
	if n > maxPageBytes/size {
		return s, errHugePage
	}
	if err := account.Charge((want - cap(s)) * size); err != nil {
		return s, err
	}
	return make([]T, n, want), nil
}

// pageReader walks the pages of a column chunk.
type pageReader struct {
	account  *memory.Account
	expander *expander

	file    *file
	chunk   *format.ColumnMetaData
	at, end int64
	header  format.PageHeader

	window   []byte // a header, and what follows it
	windowAt int64
	ahead    int // how much more than is needed it takes in
}

func (p *pageReader) start(f *file, chunk *format.ColumnMetaData) error {
	p.file, p.chunk, p.at, p.window, p.windowAt = f, chunk, chunk.DataPageOffset, p.window[:0], 0
	if first := chunk.DictionaryPageOffset; first > 0 && first < p.at {
		p.at = first
	}
	if p.at < int64(len(magic)) || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > f.start-p.at {
		return damage("its pages would lie outside the file")
	}
	p.end = p.at + chunk.TotalCompressedSize
	return nil
}

// peek returns at least the next n bytes, or all that the chunk has left.
func (p *pageReader) peek(n int) (_ []byte, err error) {
	left := p.end - p.at
	if p.at+min(int64(n), left) > p.windowAt+int64(len(p.window)) {
		if p.window, err = room(p.account, p.window, int(min(int64(n+p.ahead), left))); err != nil {
			return nil, err
		}
		p.windowAt, err = p.at, p.file.Fill(p.window, p.at)
	}
	return p.window[p.at-p.windowAt:], err
}

// next reads a page's header. Either skip or body must follow.
func (p *pageReader) next() error {
	if p.at == p.end {
		return damage("it has fewer values than rows")
	}
	for want := 256; ; want *= 16 {
		data, err := p.peek(want)
		if err != nil {
			return err
		}
		p.header = format.PageHeader{}
		if size, err := unmarshal(data, &p.header); err == nil {
			p.at += int64(size)
			break
		}
		if want >= maxHeaderBytes || int64(len(data)) == p.end-p.at {
			return damage("a page's header cannot be read")
		}
	}
	stored, size := int64(p.header.CompressedPageSize), int64(p.header.UncompressedPageSize)
	if stored < 0 || stored > p.end-p.at || size < 0 || size > max(p.chunk.TotalUncompressedSize, pageBytes) {
		return damage("a page would be larger than its column")
	}
	return nil
}

func (p *pageReader) skip() { p.at += int64(p.header.CompressedPageSize) }

// take returns the page as it is stored. A large one goes to storage that all columns share.
func (p *pageReader) take() (stored []byte, err error) {
	defer p.skip()
	size := int(p.header.CompressedPageSize)
	read := p.window[p.at-p.windowAt:]
	if size <= len(read) {
		return read[:size], nil
	}
	if p.expander.stored, err = room(p.account, p.expander.stored, size); err != nil {
		return nil, err
	}
	had := copy(p.expander.stored, read)
	return p.expander.stored, p.file.Fill(p.expander.stored[had:], p.at+int64(had))
}

// body returns the page's content in dst's storage. Its first bare bytes are never compressed.
func (p *pageReader) body(dst []byte, bare int) ([]byte, error) {
	size := int(p.header.UncompressedPageSize)
	stored, err := p.take()
	if err != nil {
		return dst, err
	}
	if p.chunk.Codec == format.Uncompressed {
		bare = size
	}
	switch {
	case p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(stored):
		return dst, damage("a page does not match its checksum")
	case bare < 0 || bare > min(size, len(stored)):
		return dst, errShortPage
	}
	if dst, err = room(p.account, dst, size); err != nil {
		return dst, err
	}
	if copy(dst, stored[:bare]); bare == size {
		return dst, nil
	}
	return dst, p.expander.expand(p.chunk.Codec, dst[bare:], stored[bare:])
}
