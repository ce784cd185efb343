package tabular

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
)

// File is one input file.
type File struct {
	Name   string // as the job names it
	Origin flow.Origin
	Size   int64
	Handle files.Handle // while it is open
	Only   Stretch      // heeded by delimited text that is read in ranges, and by Parquet

	path   string
	listed fs.FileInfo
	remote files.Remote                  // if it is in a store
	pipe   func() (io.ReadCloser, error) // if it is Piped
}

// Pinned is the files that a source must read, where they have been checked or saved beforehand.
type Pinned struct {
	flow.Attached
	Files []*File

	// Numbered says that the files have their origins. It is for a cluster's task, which may have only a stretch of a file.
	Numbered bool
}

// Stretch is the part of a file from one offset up to another. The zero one is all of it.
type Stretch struct {
	From, To int64 // To is 0 for the end
	Line     int64 // in a text, where both offsets start records: that of the first
}

// List is Files for use in an operator's Open. It gives each its origin.
func (s *Source) List(site *flow.Site) (listed []*File, err error) {
	if pinned, ok := site.Attachments[site.Node].(Pinned); ok && pinned.Numbered {
		return pinned.Files, nil
	} else if ok {
		listed = pinned.Files
	} else {
		listed, err = s.Files(site.Dir)
	}
	for _, f := range listed {
		f.Origin = site.AddFile(f.Name)
	}
	return listed, err
}

// Files returns the source's files, in the order of their rows.
func (s *Source) Files(root string) ([]*File, error) {
	if s.Given != nil {
		return s.Given, nil
	}
	names, err := files.Match(root, s.Path)
	if err != nil {
		return nil, err
	}
	listed := make([]*File, len(names))
	for i, name := range names {
		if listed[i], err = Find(name, files.Resolve(root, name)); err != nil {
			return nil, err
		}
	}
	return listed, nil
}

// Find returns the file at a path, not yet open.
func Find(name, path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, files.Cause(err))
	}
	if !info.Mode().IsRegular() {
		return nil, NotAFile(name)
	}
	return &File{Name: name, Size: info.Size(), path: path, listed: info}, nil
}

// NotAFile is the error for a folder or a device.
func NotAFile(name string) error {
	pattern := "*.csv"
	if filepath.Ext(name) == ".parquet" {
		pattern = "*.parquet"
	}
	return fmt.Errorf("cannot read %s: it is not a file; to read a folder's files, use a pattern such as %s", name, filepath.Join(name, pattern))
}

// InStore returns a file that is not on this machine, not yet open.
func InStore(name string, size int64, remote files.Remote) *File {
	return &File{Name: name, Size: size, remote: remote}
}

// Path returns where the file is, if that is on this machine.
func (f *File) Path() string { return f.path }

// Modified returns when a file on this machine was last written.
func (f *File) Modified() time.Time { return f.listed.ModTime() }

// Remote returns the file's state in a store, if it is in one.
func (f *File) Remote() files.Remote { return f.remote }

// IsRemote reports whether each read may be a request.
func (f *File) IsRemote() bool { return f.remote != nil }

// Open gives the file its handle, for reading most of it.
func (f *File) Open() error { return f.OpenFor(files.Forward) }

// Span is that of files.Remote, or 0 on this machine.
func (f *File) Span() int64 {
	if f.IsRemote() {
		return f.remote.Span()
	}
	return 0
}

// OpenFor gives the file its handle or, in a store, another in the place of the one that it has.
func (f *File) OpenFor(access files.Access) error {
	if f.IsRemote() {
		handle := f.remote.Open(access)
		f.Close()
		f.Handle = handle
		return nil
	}
	handle, err := os.Open(f.path)
	if err == nil {
		f.Handle = handle
	}
	return f.failed(err)
}

// Bytes returns all of an open file's, from its start.
func (f *File) Bytes() io.Reader { return io.NewSectionReader(f.Handle, 0, math.MaxInt64) }

// Fill reads all of a buffer from an offset.
func (f *File) Fill(buffer []byte, offset int64) error {
	_, err := f.Handle.ReadAt(buffer, offset)
	return f.failed(err)
}

func (f *File) failed(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF) || errors.Is(err, files.ErrChanged):
		return fmt.Errorf("%s changed while it was being read; apply again once it is complete", f.Name)
	}
	return fmt.Errorf("cannot read %s: %w", f.Name, files.Cause(err))
}

// CheckUnchanged fails unless the file is as it was when it was found.
func (f *File) CheckUnchanged() error {
	if f.IsRemote() {
		return f.failed(f.remote.CheckUnchanged())
	} else if !files.Unchanged(f.path, f.listed) {
		return f.failed(files.ErrChanged)
	}
	return nil
}

// Close lets go of the handle, if there is one.
func (f *File) Close() {
	if f.Handle != nil {
		_ = f.Handle.Close() // it was only read
		f.Handle = nil
	}
}
