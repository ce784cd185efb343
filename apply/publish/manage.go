package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/stage"
)

// addAlone is Add outside any run. With no ledger to ask, it must take a staged descriptor for a commit that was decided.
func (s *Set) addAlone(name string, layout *dataset.Layout) (*File, error) {
	f, err := s.Add(&stage.File{Path: lang.Text{Value: name}, Mode: stage.Create, Set: layout})
	if err != nil {
		return nil, err
	}
	for _, hidden := range f.leftovers() {
		if _, err := dataset.Describe(hidden); err == nil {
			return nil, fmt.Errorf("a run was cut short while it wrote %s; apply that job again first or, to give up its rows, remove %s", name, hidden)
		}
	}
	return f, nil
}

// CopySet checks a data set or a file set, and copies it to a path of a project where there is nothing yet.
func CopySet(ctx context.Context, root string, from *dataset.Snapshot, to string) error {
	if _, err := os.Stat(files.Resolve(root, to)); err == nil {
		return fmt.Errorf("%s exists already; remove it first", to)
	} else if err := from.Check(ctx); err != nil {
		return err
	}
	s := &Set{Root: root}
	defer s.Close()
	f, err := s.addAlone(to, &from.Layout)
	if err == nil {
		err = f.Open()
	}
	if err != nil {
		return err
	}
	for _, file := range from.Files() {
		out, err := f.parts.create(file.Name)
		if err == nil {
			_, err = io.CopyBuffer(out, from.Content(file), make([]byte, direct.BlockSize))
		}
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	f.parts.whole = from.Descriptor
	staged, err := s.Sync()
	if err == nil {
		err = s.Publish(staged[0])
	}
	if s.Kept = err == nil; err != nil {
		return err
	}
	return s.SyncPublished(staged)
}

// RemoveSet removes a descriptor and then its parts, or the parts that an earlier removal left.
func RemoveSet(root, name string) error {
	s := &Set{Root: root}
	defer s.Close()
	f, err := s.addAlone(name, nil)
	if err != nil {
		return err
	}
	folder := dataset.Folder(f.path)
	if _, err = dataset.Describe(f.path); err == nil {
		err = os.Remove(f.path)
	} else if _, noParts := os.Stat(folder); errors.Is(err, fs.ErrNotExist) && noParts == nil {
		err = nil
	}
	if err == nil {
		err = s.syncFoldersOf([]string{f.path})
	}
	if err != nil {
		return fmt.Errorf("cannot remove %s: %w", name, files.Cause(err))
	}
	f.removeLeftovers()
	sweep(nil, f.path)
	remove(nil, folder) // only if it is empty
	return nil
}
