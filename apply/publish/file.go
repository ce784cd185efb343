// Package publish stages a job's files beside their targets, and puts them in place once the job is decided.
package publish

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/plan/stage"
)

// File is a target while it is being written.
type File struct {
	*stage.File
	name, path string      // as the job says, and with links followed
	was        fs.FileInfo // nil if there was no file

	private bool // it is a spool, which only its owner may read, and which is removed in place of being published
	watch   durable.Watcher
	staged  *os.File
	blocks  *blockWriter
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

// Open creates the staged file, holding what comes before the job's rows. It deletes those of killed runs, so any that were decided must have been published.
func (f *File) Open() (err error) {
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
	if f.was != nil || f.private {
		permissions = 0o600 // until it has the old file's own
	}
	hidden := f.hiddenName()
	err = f.watch.Do(durable.Action{Kind: durable.Create, Path: hidden}, func() (err error) {
		f.staged, err = os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
		f.blocks = newBlockWriter(f.staged, f.watch)
		return err
	})
	if err != nil {
		return f.failed(err)
	}
	if f.was != nil {
		keepOwner(f.staged, f.was)
		if err := f.staged.Chmod(f.was.Mode().Perm()); err != nil {
			return f.failed(err)
		}
	}
	if f.appends() && !f.Parquet {
		return f.copyExisting()
	}
	return f.Start(f)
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
			remove(f.watch, filepath.Join(dir, entry.Name()))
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
	if err := f.Continue(f.blocks, existing); err != nil {
		return fmt.Errorf("cannot append to %s: %w", f.name, files.Cause(err))
	}
	return nil
}

// Write adds to the staged file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.blocks.Write(p)
	return n, f.failed(err)
}

// Wipes reports whether publishing no rows would remove some.
func (f *File) Wipes() bool {
	return f.Mode == stage.Overwrite && f.was != nil && f.was.Size() > 0 && f.HasRows(f.path) && (!f.Parquet || parquet.HasRows(f.path))
}

// sync makes the staged file's bytes durable, and returns what it takes to publish it.
func (f *File) sync() (Staged, error) {
	err := f.blocks.Close()
	if err == nil {
		err = f.watch.Do(durable.Action{Kind: durable.Sync, Path: f.staged.Name()}, f.staged.Sync)
	}
	if err = cmp.Or(err, f.staged.Close()); err != nil {
		return Staged{}, f.failed(err)
	}
	staged := Staged{Name: f.name, Path: f.path, Hidden: filepath.Base(f.staged.Name()), Spool: f.private, Replaces: f.Mode == stage.Overwrite, Was: stampOf(f.was)}
	if staged.Is, err = stampAt(f.staged.Name()); err != nil {
		return Staged{}, f.failed(err)
	}
	if now, err := stampAt(f.path); !staged.Replaces && (err != nil || now != staged.Was || f.was != nil && !files.Unchanged(f.path, f.was)) {
		return Staged{}, fmt.Errorf("%s was changed by something else while the job ran", f.name)
	}
	return staged, nil
}

// close lets go of the staged file, and removes it unless it is to be kept.
func (f *File) close(keep bool) {
	if f.staged != nil {
		f.blocks.stop()
		if _ = f.staged.Close(); !keep {
			remove(f.watch, f.staged.Name())
		}
	}
}

// remove is for what would be harmless if it stayed.
func remove(watch durable.Watcher, path string) {
	_ = watch.Do(durable.Action{Kind: durable.Remove, Path: path}, func() error { return os.Remove(path) })
}
