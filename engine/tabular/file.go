package tabular

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	Handle *os.File // while it is open

	path   string
	listed fs.FileInfo
	pipe   func() (io.ReadCloser, error) // if it is Piped
}

// Pinned is the files that a source must read, where they have been checked or saved beforehand.
type Pinned struct {
	flow.Attached
	Files []*File
}

// List is Files for use in an operator's Open. It gives each its origin.
func (s *Source) List(site *flow.Site) (listed []*File, err error) {
	if pinned, ok := site.Attachments[site.Node].(Pinned); ok {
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
		pattern := "*.csv"
		if filepath.Ext(name) == ".parquet" {
			pattern = "*.parquet"
		}
		return nil, fmt.Errorf("cannot read %s: it is not a file; to read a folder's files, use a pattern such as %s", name, filepath.Join(name, pattern))
	}
	return &File{Name: name, Size: info.Size(), path: path, listed: info}, nil
}

// Path returns where the file is.
func (f *File) Path() string { return f.path }

// Modified returns when it had last been written, at the time that it was found.
func (f *File) Modified() time.Time { return f.listed.ModTime() }

// Open gives the file its handle.
func (f *File) Open() (err error) {
	if f.Handle, err = os.Open(f.path); err != nil {
		return fmt.Errorf("cannot read %s: %w", f.Name, files.Cause(err))
	}
	return nil
}

// Fill reads all of a buffer from an offset.
func (f *File) Fill(buffer []byte, offset int64) error {
	switch _, err := f.Handle.ReadAt(buffer, offset); {
	case errors.Is(err, io.EOF):
		return f.changed()
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", f.Name, files.Cause(err))
	}
	return nil
}

func (f *File) changed() error {
	return fmt.Errorf("%s changed while it was being read; apply again once it is complete", f.Name)
}

// CheckUnchanged fails unless the file is as it was when it was found.
func (f *File) CheckUnchanged() error {
	if !files.Unchanged(f.path, f.listed) {
		return f.changed()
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
