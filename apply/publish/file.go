// Package publish stages a job's files beside their targets, and puts them in place once the job is decided.
package publish

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/parquet"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// File is a target while it is being written.
type File struct {
	*stage.File
	name, path string        // as the job says, and with links followed
	was        fs.FileInfo   // nil if there was no file on this machine
	old        *tabular.File // nil if there was none at all

	private bool // it is a spool, which only its owner may read, and which is removed in place of being published
	watch   durable.Watcher
	staged  *os.File
	blocks  *direct.Writer
	stored  *storedFile // in place of those two, if it is in a store
	parts   *parts      // if it is a set's descriptor
	feeds   string      // the target, if it is a spool for that one's program
	call    *File       // that program
}

func (f *File) hiddenName() string {
	return filepath.Join(filepath.Dir(f.path), files.HiddenPrefix(filepath.Base(f.path))+rand.Text()[:8])
}

func (f *File) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", f.name, files.Cause(err))
}

// Open creates the staged file, holding what comes before the job's rows. It deletes those of killed runs, so any that were decided must have been published.
func (f *File) Open() error {
	open := f.openLocal
	if f.stored != nil {
		open = f.openStored
	}
	switch err := open(); {
	case err != nil:
		return err
	case f.parts != nil:
		return f.parts.open()
	case f.Continues() != nil && !f.Parquet:
		return f.copyExisting()
	}
	return f.Start(f)
}

func (f *File) openLocal() (err error) {
	switch f.was, err = os.Stat(f.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return f.failed(err)
	default:
		if err := f.mayReplace(f.was.Mode()); err != nil {
			return err
		} else if f.old, err = tabular.Find(f.name, f.path); err != nil {
			return err
		}
	}
	if f.removeLeftovers(); f.call != nil {
		if err := f.call.Open(); err != nil {
			return err
		}
	}
	return f.create(f.hiddenName(), func(file *os.File) {
		f.staged, f.blocks = file, direct.NewWriter(file, func(write func() error) error {
			return f.watch.Do(durable.Action{Kind: durable.Write, Path: file.Name()}, write)
		})
	})
}

func (f *File) mayReplace(existing fs.FileMode) error {
	if !existing.IsRegular() {
		return f.failed(errors.New("it is not a regular file"))
	} else if f.Mode == stage.Create {
		return fmt.Errorf(`%s exists already, and the mode is "create"`, f.name)
	}
	return nil
}

func (f *File) overtaken() error {
	return fmt.Errorf("%s was changed by something else while the job ran", f.name)
}

// create makes a file with the target's owner and permissions. It is handed to made even if that then fails, so that it can be removed.
func (f *File) create(path string, made func(*os.File)) error {
	permissions := fs.FileMode(0o666)
	if f.was != nil || f.private {
		permissions = 0o600 // until it has the old file's own
	}
	return f.failed(f.watch.Do(durable.Action{Kind: durable.Create, Path: path}, func() error {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
		if err != nil {
			return err
		}
		if made(file); f.was == nil {
			return nil
		}
		keepOwner(file, f.was)
		return file.Chmod(f.was.Mode().Perm())
	}))
}

// Output returns where the target's operator writes, once the file is open.
func (f *File) Output() io.Writer {
	if f.parts != nil {
		return f.parts.Writer
	}
	return f
}

// Continues implements parquet.Continuer.
func (f *File) Continues() *tabular.File {
	if f.Mode != stage.Append || f.old == nil || f.old.Size == 0 {
		return nil
	}
	return f.old
}

// leftovers returns what killed runs staged.
func (f *File) leftovers() (paths []string) {
	dir, prefix := filepath.Dir(f.path), files.HiddenPrefix(filepath.Base(f.path))
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = folder.Close() }() // it was only read
	names, _ := folder.Readdirnames(0)    // which, unlike ReadDir, sorts nothing: the folder may be large
	for _, name := range names {
		if strings.HasPrefix(name, prefix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func (f *File) removeLeftovers() {
	for _, path := range f.leftovers() {
		remove(f.watch, path)
	}
}

// copyExisting starts the staged file as a copy of the target, so that appending is one rename too.
func (f *File) copyExisting() error {
	if err := f.old.Open(); err != nil {
		return err
	}
	defer f.old.Close()
	if err := f.Continue(f.out(), f.old.Bytes()); err != nil {
		return fmt.Errorf("cannot append to %s: %w", f.name, files.Cause(err))
	}
	return nil
}

func (f *File) out() io.Writer {
	if f.stored != nil {
		return f.stored.upload
	}
	return f.blocks
}

// Write adds to the staged file.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.out().Write(p)
	return n, f.failed(err)
}

// Wipes reports whether publishing no rows would remove some.
func (f *File) Wipes() bool {
	if f.parts != nil {
		return f.Mode != stage.Append && f.parts.hadRows()
	}
	return f.Mode == stage.Overwrite && f.old != nil && f.old.Size > 0 && f.HasRows(f.old) && (!f.Parquet || parquet.HasRows(f.old))
}

// sync makes the staged file's bytes durable, and returns what it takes to publish it.
func (f *File) sync() (Staged, error) {
	if f.stored != nil {
		return f.syncStored()
	} else if f.parts != nil {
		if err := f.parts.finish(); err != nil {
			return Staged{}, err
		}
	}
	err := f.blocks.Close()
	if err == nil {
		err = f.watch.Do(durable.Action{Kind: durable.Sync, Path: f.staged.Name()}, f.staged.Sync)
	}
	if err = cmp.Or(err, f.staged.Close()); err != nil {
		return Staged{}, f.failed(err)
	}
	staged := Staged{Name: f.name, Path: f.path, Hidden: filepath.Base(f.staged.Name()), Spool: f.private, Set: f.parts != nil, Feeds: f.feeds, Replaces: f.Mode == stage.Overwrite, Was: stampOf(f.was)}
	if staged.Is, err = stampAt(f.staged.Name()); err != nil {
		return Staged{}, f.failed(err)
	}
	if now, err := stampAt(f.path); !staged.Replaces && (err != nil || now != staged.Was || f.was != nil && !files.Unchanged(f.path, f.was)) {
		return Staged{}, f.overtaken()
	}
	return staged, nil
}

// close lets go of the staged file, and removes it unless it is to be kept.
func (f *File) close(keep bool) {
	if f.stored != nil {
		f.closeStored(keep)
	} else if f.parts != nil {
		f.parts.close(keep)
	}
	if f.staged != nil {
		f.blocks.Stop()
		if _ = f.staged.Close(); !keep {
			remove(f.watch, f.staged.Name())
		}
	}
}

// remove is for what would be harmless if it stayed.
func remove(watch durable.Watcher, path string) {
	_ = watch.Do(durable.Action{Kind: durable.Remove, Path: path}, func() error { return os.Remove(path) })
}
