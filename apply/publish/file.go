// Package publish stages a job's files beside their targets, and puts them in place only if the job succeeds.
package publish

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/plan/stage"
)

// File is a target while it is being written.
type File struct {
	*stage.File
	name, path string      // as the job says, and with links followed
	was        fs.FileInfo // nil if there was no file

	staged *os.File
	blocks *blockWriter
	backup string // the old file, while it may still be put back
}

// stagedMark is in the name of each hidden file that a run leaves beside a target until it ends.
const stagedMark = ".partita-"

func (f *File) hiddenName() string {
	return filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+stagedMark+rand.Text()[:8])
}

func (f *File) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", f.name, files.Cause(err))
}

// open creates the staged file, holding what comes before the job's rows. The caller has the target's lock.
func (f *File) open() (err error) {
	switch f.was, err = os.Stat(f.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return f.failed(err)
	case !f.was.Mode().IsRegular():
		return f.failed(errors.New("it is not a regular file"))
	case f.Mode == stage.Create:
		return fmt.Errorf(`%s exists already, and the mode is "create"`, f.name)
	}
	f.removeLeftovers()
	permissions := fs.FileMode(0o666)
	if f.was != nil {
		permissions = 0o600 // until it has the old file's own
	}
	if f.staged, err = os.OpenFile(f.hiddenName(), os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions); err != nil {
		return f.failed(err)
	}
	f.blocks = newBlockWriter(f.staged)
	if f.was != nil {
		keepOwner(f.staged, f.was)
		if err := f.staged.Chmod(f.was.Mode().Perm()); err != nil {
			return f.failed(err)
		}
	}
	if f.appends() && !f.Parquet {
		return f.copyExisting()
	}
	_, err = f.Write(f.Header)
	return err
}

func (f *File) appends() bool { return f.Mode == stage.Append && f.was != nil && f.was.Size() > 0 }

// Continues implements parquet.Continuer.
func (f *File) Continues() (name, path string) {
	if !f.appends() {
		return "", ""
	}
	return f.name, f.path
}

// removeLeftovers deletes what a killed run staged.
func (f *File) removeLeftovers() {
	dir, prefix := filepath.Dir(f.path), "."+filepath.Base(f.path)+stagedMark
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// copyExisting starts the staged file as a copy of the target, so that appending is one rename too.
func (f *File) copyExisting() error {
	existing, err := os.Open(f.path)
	if err != nil {
		return f.failed(err)
	}
	defer func() { _ = existing.Close() }()
	const byteOrderMark = "\xef\xbb\xbf"
	reader := bufio.NewReaderSize(existing, len(f.Header)+1<<16)
	head, _ := reader.Peek(len(byteOrderMark) + len(f.Header) + 1)
	header := bytes.TrimSuffix(f.Header, []byte("\n"))
	rest, matches := bytes.CutPrefix(bytes.TrimPrefix(head, []byte(byteOrderMark)), header)
	if f.Header != nil && (!matches || len(rest) > 0 && rest[0] != '\n' && rest[0] != '\r') {
		return fmt.Errorf("cannot append to %s: its first line is not %s", f.name, header)
	}
	if _, err := io.Copy(f.blocks, reader); err != nil {
		return f.failed(err)
	}
	var last [1]byte
	if _, err := existing.ReadAt(last[:], f.was.Size()-1); err != nil || last[0] == '\n' {
		return f.failed(err)
	}
	_, err = f.Write([]byte("\n"))
	return err
}

// Write adds to the staged file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.blocks.Write(p)
	return n, f.failed(err)
}

// Wipes reports whether publishing no rows would remove some.
func (f *File) Wipes() bool {
	return f.Mode == stage.Overwrite && f.was != nil && f.was.Size() > int64(len(f.Header)) && (!f.Parquet || parquet.HasRows(f.path))
}

func (f *File) sync() error {
	return f.failed(cmp.Or(f.blocks.Close(), f.staged.Sync(), f.staged.Close()))
}

// replace puts the staged file in place. It keeps the old one under a hidden name.
func (f *File) replace() error {
	if _, err := os.Lstat(f.path); f.Mode != stage.Overwrite && (f.was == nil && err == nil || f.was != nil && !files.Unchanged(f.path, f.was)) {
		return fmt.Errorf("%s was changed by something else while the job ran", f.name)
	}
	if f.was != nil {
		backup := f.hiddenName()
		// A second name keeps the target readable throughout. Not every file system has them.
		if err := os.Link(f.path, backup); err != nil {
			if err := os.Rename(f.path, backup); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return f.failed(err)
			}
		}
		f.backup = backup
	}
	return f.failed(os.Rename(f.staged.Name(), f.path))
}

// restore undoes a replace, which succeeded or not.
func (f *File) restore(replaced bool) (err error) {
	if f.backup != "" {
		if err = os.Rename(f.backup, f.path); err != nil {
			err, f.backup = fmt.Errorf("%s could not be put back from %s: %w", f.name, f.backup, files.Cause(err)), ""
		}
	} else if replaced {
		err = f.failed(os.Remove(f.path))
	}
	return err
}

// clean removes whatever hidden files remain.
func (f *File) clean() {
	if f.staged != nil {
		f.blocks.stop()
		_ = f.staged.Close()
		_ = os.Remove(f.staged.Name())
	}
	if f.backup != "" {
		_ = os.Remove(f.backup)
	}
}
