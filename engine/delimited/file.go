package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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

// listFiles returns the file of that path or, if there is none, those that it matches as a pattern, in byte order.
func listFiles(dir, pattern string) ([]*file, error) {
	resolve := func(name string) string {
		if filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(dir, name)
	}
	names := []string{pattern}
	if _, err := os.Stat(resolve(pattern)); err != nil && strings.ContainsAny(pattern, "*?[{") {
		base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
		names, err = doublestar.Glob(os.DirFS(resolve(base)), rest, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
		if err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", pattern, Cause(err))
		}
		if len(names) == 0 {
			return nil, fmt.Errorf("no file matches %s", pattern)
		}
		slices.Sort(names)
		for i, name := range names {
			names[i] = filepath.Join(base, name)
		}
	}
	files := make([]*file, len(names))
	for i, name := range names {
		info, err := os.Stat(resolve(name))
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, Cause(err))
		}
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("cannot read %s: it is not a file; to read a folder's files, use a pattern such as %s", name, filepath.Join(name, "*.csv"))
		}
		files[i] = &file{name: name, path: resolve(name), listed: info, size: info.Size()}
	}
	return files, nil
}

// Cause returns what the system said of a failed call, without the call's name and path.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}

func (f *file) open(s *Source) (err error) {
	if f.handle, err = os.Open(f.path); err != nil {
		return fmt.Errorf("cannot read %s: %w", f.name, Cause(err))
	}
	for want := int64(16 << 10); ; want *= 8 {
		head := make([]byte, min(want, f.size))
		if err := f.readAt(head, 0); err != nil {
			return err
		}
		if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
			if err := f.transcode(); err != nil {
				return fmt.Errorf("cannot convert %s from UTF-16: %w", f.name, Cause(err))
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
		return fmt.Errorf("cannot read %s: %w", f.name, Cause(err))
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
	now, err := os.Stat(f.path)
	if err != nil || !os.SameFile(now, f.listed) || now.Size() != f.listed.Size() || !now.ModTime().Equal(f.listed.ModTime()) {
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
