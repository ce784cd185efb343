package publish

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/stage"
)

// Set is the targets of one run of a job.
type Set struct {
	Root   string // the project's folder
	Watch  durable.Watcher
	Stores store.Pool
	Kept   bool // the ledger may name the staged files, so they must outlive the set

	files []*File
	locks map[string]*flock.Flock // by path
	made  []string                // folders, outermost first
}

// NewSet returns one for the project that a vault is of.
func NewSet(vault *secret.Vault, watch durable.Watcher) *Set {
	return &Set{Root: vault.Root, Watch: watch, Stores: store.Pool{Vault: vault}}
}

// Add takes a target's lock. Its file is yet to be opened.
func (s *Set) Add(target *stage.File) (*File, error) {
	f := &File{File: target, name: target.Path.Value, path: target.Location(s.Root), watch: s.Watch}
	if target.Set != nil {
		f.parts = &parts{of: f, set: s}
	}
	if err := s.makeFolder(filepath.Dir(f.path)); err != nil {
		return nil, f.failed(err)
	}
	var err error
	if f.path, err = followLinks(f.path); err != nil {
		return nil, f.failed(err)
	}
	return s.add(f)
}

func (s *Set) add(f *File) (*File, error) {
	if i := slices.IndexFunc(s.files, func(other *File) bool { return other.path == f.path }); i >= 0 {
		return nil, fmt.Errorf("%s and %s are the same file", s.files[i].name, f.name)
	}
	s.files = append(s.files, f)
	return f, s.lock(f.name, f.path)
}

// AddSpool is Add for a file in the project's own folder, which is kept only until the job has been published.
func (s *Set) AddSpool(name string) (*File, error) {
	f, err := s.Add(&stage.File{Path: lang.Text{Value: filepath.Join(".partita", "pending", files.NameFor(name))}, Mode: stage.Overwrite})
	if err == nil {
		f.private = true
	}
	return f, err
}

// AddFeed is AddSpool for the rows that a target will deliver.
func (s *Set) AddFeed(name string, target *stage.Stage) (*File, error) {
	f, err := s.AddSpool(name)
	if err != nil {
		return nil, err
	}
	if f.feeds = target.Address(); target.File != nil {
		f.Frame = target.File.Frame
	}
	// The recipient has a spool too, since its values may be ones that the ledger must not have.
	if f.call, err = s.AddSpool(name + " call"); err == nil {
		f.call.feeds = f.feeds
		f.call.Header, err = json.Marshal(target.Delivery.To)
	}
	return f, err
}

// Holds reports whether a staged file, of some run, is for one of the set's targets.
func (s *Set) Holds(staged Staged) bool { return s.locks[s.locate(staged)] != nil }

func (s *Set) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	err := s.Watch.Do(durable.Action{Kind: durable.MakeFolder, Path: dir}, func() error { return os.Mkdir(dir, 0o777) })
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
func (s *Set) lock(name, path string) error {
	if s.locks[path] != nil {
		return nil
	}
	lock, err := files.TryLock(filepath.Join(s.Root, ".partita", "locks"), path)
	switch {
	case err != nil:
		return err
	case lock == nil:
		return fault.Temporary(fmt.Errorf("another apply is writing %s; wait for it to end", name))
	case s.locks == nil:
		s.locks = map[string]*flock.Flock{}
	}
	s.locks[path] = lock
	return nil
}

// Sync makes every staged file durable, with its name, and returns what it takes to publish them.
func (s *Set) Sync() (all []Staged, _ error) {
	var paths []string
	for _, f := range s.files {
		staged, err := f.sync()
		if err != nil {
			return nil, err
		} else if staged.Stored != nil {
			all = append(all, staged)
			continue
		}
		// A project that has moved can still finish its commits.
		if relative, err := filepath.Rel(s.realRoot(), staged.Path); err == nil && filepath.IsLocal(relative) {
			staged.Path = relative
		}
		all, paths = append(all, staged), append(paths, f.path)
		// A killed run may have made the folders, and not synced them.
		for dir := filepath.Dir(f.path); f.was == nil && (strings.HasPrefix(dir, s.realRoot()+string(filepath.Separator)) || slices.Contains(s.made, dir)); dir = filepath.Dir(dir) {
			paths = append(paths, dir)
		}
	}
	return all, s.syncFoldersOf(paths)
}

func (s *Set) realRoot() string {
	root, _ := filepath.EvalSymlinks(s.Root)
	return cmp.Or(root, s.Root)
}

func (s *Set) syncFoldersOf(paths []string) error {
	folders := make([]string, len(paths))
	for i, path := range paths {
		folders[i] = filepath.Dir(path)
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		if err := s.Watch.Do(durable.Action{Kind: durable.SyncFolder, Path: folder}, func() error { return syncFolder(folder) }); err != nil {
			return fmt.Errorf("cannot sync %s: %w", folder, files.Cause(err))
		}
	}
	return nil
}

// Close frees the locks and, unless they are kept, removes the staged files.
func (s *Set) Close() {
	for _, f := range s.files {
		f.close(s.Kept)
	}
	s.Stores.Close()
	for _, dir := range slices.Backward(s.made) {
		if !s.Kept && !strings.HasPrefix(dir, filepath.Join(s.Root, ".partita")) {
			remove(s.Watch, dir) // only if it is empty
		}
	}
	for _, lock := range s.locks {
		_ = lock.Unlock()
	}
}
