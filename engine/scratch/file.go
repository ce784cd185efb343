package scratch

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/vector"
)

// Usage is one owner's open files, and how much it has written.
type Usage struct {
	bytes atomic.Int64
	open  sync.Map // its keys are *os.File
}

// Bytes returns how many were written.
func (u *Usage) Bytes() int64 { return u.bytes.Load() }

// CloseFiles closes those that are still open.
func (u *Usage) CloseFiles() {
	for file := range u.open.Range {
		u.close(file.(*os.File))
	}
}

func (u *Usage) close(file *os.File) {
	u.open.Delete(file)
	_ = file.Close() // what it holds is no longer wanted
}

// File is a series of records, which goroutines may write and read at once. It is made by its first write.
type File struct {
	folder  *Folder
	stopped func() error
	usage   *Usage

	once sync.Once
	path string // of its folder
	file *os.File
	err  error
	size atomic.Int64
}

// NewFile returns an empty file, whose reads and writes fail once stopped does.
func (f *Folder) NewFile(stopped func() error, usage *Usage) *File {
	return &File{folder: f, stopped: stopped, usage: usage}
}

// Extent is where a record lies.
type Extent struct {
	Offset         int64
	Size, Checksum uint32
}

// After returns where a record lies once its buffer has been written at an offset.
func (e Extent) After(offset int64) Extent {
	e.Offset += offset
	return e
}

// Buffer is one goroutine's compressed records. Writing many at once costs the system less.
type Buffer []byte

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Add compresses a record, and returns where it lies in the buffer.
func (b *Buffer) Add(record []byte) (Extent, error) {
	start, most := len(*b), s2.MaxEncodedLen(len(record))
	if most < 0 {
		return Extent{}, errors.New("one batch of rows is over 4 GiB, and cannot be spilled; select fewer columns")
	}
	*b = slices.Grow(*b, most)
	packed := s2.Encode((*b)[start:start+most], record)
	*b = (*b)[:start+len(packed)]
	return ExtentOf(packed).After(int64(start)), nil
}

// ExtentOf returns that of some bytes at the start of a file.
func ExtentOf(stored []byte) Extent {
	return Extent{Size: uint32(len(stored)), Checksum: crc32.Checksum(stored, castagnoli)}
}

// Check fails unless some bytes are those that were written.
func (e Extent) Check(stored []byte) error {
	if ExtentOf(stored).After(e.Offset) != e {
		return errors.New("the disk gave back other bytes than were written")
	}
	return nil
}

// Unpack returns the record that Add made some bytes of, in dst's storage if that is large enough.
func Unpack(dst, packed []byte) ([]byte, error) {
	size, err := s2.DecodedLen(packed)
	if err != nil {
		return nil, err
	}
	return s2.Decode(vector.Resize(dst, size), packed)
}

// Write adds a buffer's records, empties it, and returns the offset at which they start.
func (f *File) Write(buffer *Buffer) (int64, error) {
	f.once.Do(func() {
		f.path = f.folder.next()
		if f.file, f.err = create(f.path); f.err == nil {
			f.usage.open.Store(f.file, nil)
		}
	})
	if f.err != nil {
		return 0, f.err
	}
	size := int64(len(*buffer))
	offset := f.size.Add(size) - size
	if _, err := f.file.WriteAt(*buffer, offset); err != nil {
		return 0, cannotSpill(f.path, err)
	}
	*buffer = (*buffer)[:0]
	f.usage.bytes.Add(size)
	return offset, f.stopped()
}

// Read returns a record, in dst's storage if that is large enough.
func (f *File) Read(dst []byte, at Extent, buffer *Buffer) ([]byte, error) {
	*buffer = vector.Resize(*buffer, int(at.Size))
	_, err := f.file.ReadAt(*buffer, at.Offset)
	if err == nil {
		err = at.Check(*buffer)
	}
	if err == nil {
		dst, err = Unpack(dst, *buffer)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read spilled rows back from %s: %w", f.path, files.Cause(err))
	}
	return dst, f.stopped()
}

// Close frees the file's room on the disk.
func (f *File) Close() {
	if f.file != nil {
		f.usage.close(f.file)
	}
}
