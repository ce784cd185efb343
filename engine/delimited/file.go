package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
)

// file is one input file. It is open from its first chunk to its last.
type file struct {
	name, path string // as the job names it, and as the system does
	listed     fs.FileInfo
	origin     flow.Origin

	*layout
	handle *os.File
	copied bool // handle is a UTF-8 copy
	size   int64
	unread atomic.Int64 // chunks
}

func listFiles(root, pattern string) ([]*file, error) {
	names, err := files.Match(root, pattern)
	if err != nil {
		return nil, err
	}
	listed := make([]*file, len(names))
	for i, name := range names {
		path := files.Resolve(root, name)
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, files.Cause(err))
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot read %s: it is not a file; to read a folder's files, use a pattern such as %s", name, filepath.Join(name, "*.csv"))
		}
		listed[i] = &file{name: name, path: path, listed: info, size: info.Size()}
	}
	return listed, nil
}

func (f *file) open(s *Source) (err error) {
	if f.handle, err = os.Open(f.path); err != nil {
		return fmt.Errorf("cannot read %s: %w", f.name, files.Cause(err))
	}
	for want := int64(16 << 10); ; want *= 8 {
		head := make([]byte, min(want, f.size))
		if err := f.readAt(head, 0); err != nil {
			return err
		}
		if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
			if err := f.transcode(); err != nil {
				return fmt.Errorf("cannot convert %s from UTF-16: %w", f.name, files.Cause(err))
			}
			continue
		}
		if bytes.Count(head[:min(len(head), 8)], []byte{0}) >= 3 {
			return fmt.Errorf("%s is not UTF-8 text: it starts with zero bytes, as binary files and UTF-16 without a byte order mark do; save it as UTF-8", f.name)
		}
		switch f.layout, err = s.layoutOf(head, want >= f.size); {
		case err == nil:
			return nil
		case !errors.Is(err, errNeedMore):
			return fmt.Errorf("%s: %w", f.name, err)
		case want > MaxRecordBytes:
			return f.tooLong(1)
		}
	}
}

// transcode swaps the handle for a UTF-8 copy, which can be read in chunks.
func (f *file) transcode() error {
	original := f.handle
	defer func() { _ = original.Close() }()
	copied, err := os.CreateTemp("", "partita-")
	if err != nil {
		return err
	}
	f.handle, f.copied = copied, true
	_ = os.Remove(copied.Name()) // at once where the system allows, so that a killed run leaves nothing
	f.size, err = io.Copy(copied, transform.NewReader(original, unicode.BOMOverride(transform.Nop)))
	return err
}

func (f *file) readAt(buffer []byte, offset int64) error {
	switch _, err := f.handle.ReadAt(buffer, offset); {
	case errors.Is(err, io.EOF):
		return f.changed()
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", f.name, files.Cause(err))
	}
	return nil
}

func (f *file) changed() error {
	return fmt.Errorf("%s changed while it was being read; apply again once it is complete", f.name)
}

func (f *file) tooLong(line int64) error {
	return fmt.Errorf("%s line %d: the record is over 16 MiB, the limit; look for a quote that is never closed", f.name, line)
}

// finish closes a file that has been read, and checks that it was one file throughout.
func (f *file) finish() error {
	f.close()
	if !files.Unchanged(f.path, f.listed) {
		return f.changed()
	}
	return nil
}

func (f *file) close() {
	if f.handle == nil {
		return
	}
	_ = f.handle.Close() // it was only read
	if f.copied {
		_ = os.Remove(f.handle.Name())
	}
	f.handle = nil
}
