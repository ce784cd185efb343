package publish

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/files"
)

// Staged is a synced file that waits beside its target. The ledger keeps it, so that any later run can publish it.
type Staged struct {
	Name     string  `json:"name"` // as the job says
	Path     string  `json:"path"` // with links followed; relative if it is inside the project
	Hidden   string  `json:"hidden"`
	Replaces bool    `json:"replaces,omitempty"` // whatever is there; otherwise that must be as it was
	Spool    bool    `json:"spool,omitempty"`
	Set      bool    `json:"set,omitempty"`   // it is a descriptor, whose parts are in place already
	Feeds    string  `json:"feeds,omitempty"` // the target whose program the spool is for. Each has its rows, and then its call.
	Was      Stamp   `json:"was"`             // the target
	Is       Stamp   `json:"is"`
	Stored   *Stored `json:"stored,omitempty"` // if it is in a store; then it has only its name and its path besides
}

// Stamp tells one state of a file from another. The zero one is no file.
type Stamp struct {
	Exists   bool  `json:"exists"`
	Size     int64 `json:"size"`
	Modified int64 `json:"modified"` // nanoseconds since 1970
}

func stampOf(info fs.FileInfo) Stamp {
	if info == nil {
		return Stamp{}
	}
	return Stamp{true, info.Size(), info.ModTime().UnixNano()}
}

func stampAt(path string) (Stamp, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Stamp{}, nil
	}
	return stampOf(info), err
}

func (s *Set) locate(staged Staged) string {
	if staged.Stored != nil {
		return staged.Path
	}
	return files.Resolve(s.realRoot(), staged.Path)
}

// HiddenPath returns where a staged file is.
func (s *Set) HiddenPath(staged Staged) string {
	return filepath.Join(filepath.Dir(s.locate(staged)), staged.Hidden)
}

// Publish puts a staged file in place, unless it is there already.
func (s *Set) Publish(staged Staged) error {
	path, hidden := s.locate(staged), s.HiddenPath(staged)
	if err := s.lock(staged.Name, path); err != nil {
		return err
	} else if staged.Stored != nil {
		return s.publishStored(staged)
	}
	waiting, err := stampAt(hidden)
	now, statErr := stampAt(path)
	switch err = errors.Join(files.Cause(err), files.Cause(statErr)); {
	case err != nil:
	case !waiting.Exists && now == staged.Is:
	case waiting != staged.Is:
		err = fmt.Errorf("its new rows are no longer in %s, nor is it the file that was staged", hidden)
	case !staged.Replaces && now != staged.Was:
		err = fmt.Errorf("something else has changed it since; the job's version is %s", hidden)
	default:
		if staged.Set {
			err = checkStaged(path, hidden)
		}
		if err == nil {
			err = files.Cause(s.Watch.Do(durable.Action{Kind: durable.Rename, Path: hidden, To: path}, func() error { return os.Rename(hidden, path) }))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot publish %s: %w", staged.Name, err)
	}
	return nil
}

// SyncPublished makes the renames of some files durable, and only then removes the parts of the sets that they replaced.
func (s *Set) SyncPublished(published []Staged) error {
	var paths []string
	published = slices.DeleteFunc(slices.Clone(published), func(staged Staged) bool { return staged.Stored != nil })
	for _, staged := range published {
		paths = append(paths, s.locate(staged))
	}
	if err := s.syncFoldersOf(paths); err != nil {
		return err
	}
	for i, staged := range published {
		if now, _ := stampAt(paths[i]); staged.Set && now == staged.Is && s.Holds(staged) {
			sweep(s.Watch, paths[i])
		}
	}
	return nil
}

// Discard removes a staged file that the ledger no longer names.
func (s *Set) Discard(staged Staged) {
	if staged.Stored != nil {
		s.discardStored(staged.Path, *staged.Stored)
	} else if remove(s.Watch, s.HiddenPath(staged)); staged.Set && s.lock(staged.Name, s.locate(staged)) == nil {
		sweep(s.Watch, s.locate(staged))
	}
}
