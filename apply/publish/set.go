package publish

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/stage"
)

// Set is the targets of one run.
type Set struct {
	Root string // the project's folder

	files []*File
	locks []*flock.Flock
	made  []string // folders, outermost first
}

// Stage takes a target's lock and starts its file.
func (s *Set) Stage(target *stage.File) (*File, error) {
	f := &File{File: target, name: target.Path.Value, path: target.Location(s.Root)}
	if err := s.makeFolder(filepath.Dir(f.path)); err != nil {
		return nil, f.failed(err)
	}
	var err error
	if f.path, err = followLinks(f.path); err != nil {
		return nil, f.failed(err)
	}
	if i := slices.IndexFunc(s.files, func(other *File) bool { return other.path == f.path }); i >= 0 {
		return nil, fmt.Errorf("%s and %s are the same file", s.files[i].name, f.name)
	}
	if err := s.lock(f); err != nil {
		return nil, err
	}
	s.files = append(s.files, f)
	return f, f.open()
}

func (s *Set) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	err := os.Mkdir(dir, 0o777)
	if err == nil {
		s.made = append(s.made, dir)
	} else if errors.Is(err, fs.ErrExist) { // another run made it first
		return nil
	}
	return err
}

// followLinks returns the real path of a file that need not exist, so that a link is written through and not replaced.
func followLinks(path string) (string, error) {
	followed, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return followed, err
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	if next, notLink := os.Readlink(path); err == nil && notLink == nil {
		return followLinks(files.Resolve(dir, next))
	}
	return filepath.Join(dir, filepath.Base(path)), err
}

// lock keeps two runs of a project off one target. The system frees it if the process dies.
func (s *Set) lock(f *File) error {
	dir := filepath.Join(s.Root, ".partita", "locks")
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("%x", sha256.Sum256([]byte(f.path)))[:32]), flock.SetPermissions(0o666))
	err := os.MkdirAll(dir, 0o777)
	var locked bool
	if err == nil {
		locked, err = lock.TryLock()
	}
	switch {
	case err != nil:
		return fmt.Errorf("cannot keep a lock in %s: %w", dir, files.Cause(err))
	case !locked:
		return fmt.Errorf("another apply is writing %s; wait for it to end", f.name)
	}
	s.locks = append(s.locks, lock)
	return nil
}

// Sync makes every staged file durable.
func (s *Set) Sync() error {
	for _, f := range s.files {
		if err := f.sync(); err != nil {
			return err
		}
	}
	return nil
}

// ErrPartlyPublished marks the one failure after which targets are not as they were.
var ErrPartlyPublished = errors.New("some targets have their new rows")

// Publish puts every staged file in place or, if one cannot be, puts the old ones back.
func (s *Set) Publish() error {
	for i, f := range s.files {
		if err := f.replace(); err != nil {
			return errors.Join(err, s.undo(i))
		}
	}
	folders := slices.Clone(s.made)
	for _, f := range s.files {
		folders = append(folders, f.path)
	}
	for i, path := range folders {
		folders[i] = filepath.Dir(path)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if err := syncFolder(folder); err != nil {
			return errors.Join(fmt.Errorf("cannot sync %s: %w", folder, files.Cause(err)), s.undo(len(s.files)))
		}
	}
	s.made = nil
	return nil
}

// undo restores all targets, the first so many of which were replaced.
func (s *Set) undo(replaced int) error {
	var failures []error
	for i, f := range s.files {
		failures = append(failures, f.restore(i < replaced))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w: %w", ErrPartlyPublished, err)
	}
	return nil
}

// Close removes all that was not published, and frees the locks.
func (s *Set) Close() {
	for _, f := range s.files {
		f.clean()
	}
	for _, dir := range slices.Backward(s.made) {
		_ = os.Remove(dir) // only if it is empty
	}
	for _, lock := range s.locks {
		_ = lock.Unlock()
	}
}
