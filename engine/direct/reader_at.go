package direct

import (
	"errors"
	"os"
	"syscall"
)

// File reads stretches of a file that a Writer has written. Goroutines may use it at once.
type File struct{ cached, uncached *os.File }

// Open returns one that must be closed.
func Open(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{cached: file}
	if info, err := file.Stat(); err == nil && info.Size() >= BlockSize {
		f.uncached = Reopen(file, os.O_RDONLY)
	}
	return f, nil
}

// ReadAt implements io.ReaderAt. It goes past the page cache where the memory and the offset are both aligned, as those of a Window are.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.uncached != nil {
		if n, err := f.uncached.ReadAt(p, offset); !errors.Is(err, syscall.EINVAL) { // or the file system wants another alignment, as it may at the file's end
			return n, err
		}
	}
	return f.cached.ReadAt(p, offset)
}

// Window returns aligned memory, within a buffer that it may replace, for the whole blocks around a stretch of a file. Those begin at start.
func Window(buffer *[]byte, from, to int64) (window []byte, start int64) {
	start = from / alignment * alignment
	size := int((to - start + alignment - 1) / alignment * alignment)
	if cap(*buffer) < size {
		*buffer = aligned(size + size/4)
	}
	return (*buffer)[:size], start
}

func (f *File) closeUncached() {
	if f.uncached != nil {
		_ = f.uncached.Close() // it was only read
	}
}

// Close closes the file.
func (f *File) Close() error {
	f.closeUncached()
	return f.cached.Close()
}
