package direct

import (
	"io"
	"os"
)

const blocksAhead = 3

// reader reads a file once, ahead of its caller. Where that was written past the page cache, filling the cache would cost several times as much.
type reader struct {
	full    chan filled
	emptied chan []byte
	current filled
	unread  []byte
}

type filled struct {
	block []byte
	err   error // that follows it
}

// NewReader reads from a file's start. It must be closed, which leaves the file open.
func NewReader(file *os.File) io.ReadCloser {
	if info, err := file.Stat(); err == nil && info.Size() < BlockSize {
		return io.NopCloser(io.NewSectionReader(file, 0, info.Size()))
	}
	r := &reader{full: make(chan filled, blocksAhead), emptied: make(chan []byte, blocksAhead)}
	go r.readAhead(file)
	return r
}

func (r *reader) readAhead(file *os.File) {
	defer close(r.full)
	from := &File{cached: file, uncached: Reopen(file, os.O_RDONLY)}
	defer from.closeUncached()
	for i := int64(0); ; i++ {
		var block []byte
		if i < blocksAhead {
			block = NewBlock()
		} else if block = <-r.emptied; block == nil {
			return
		}
		n, err := from.ReadAt(block[:BlockSize], i*BlockSize)
		if r.full <- (filled{block[:n], err}); err != nil {
			return
		}
	}
}

func (r *reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.current.err != nil {
			return 0, r.current.err
		} else if r.current.block != nil {
			r.emptied <- r.current.block
		}
		r.current = <-r.full
		r.unread = r.current.block
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Close waits for a read that is under way.
func (r *reader) Close() error {
	close(r.emptied)
	for open := true; open; {
		_, open = <-r.full
	}
	return nil
}
