package publish

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// Stored is a staged file that waits in a store.
type Stored struct {
	Endpoint store.Endpoint `json:"endpoint"`
	Draft    *store.Draft   `json:"draft"`
}

// storedFile is what a target has in place of a hidden file, where it is in a store.
type storedFile struct {
	Stored
	ctx    context.Context
	set    *Set
	upload *store.Upload
}

// AddStored is Add for a target in a store. The context stops its upload.
func (s *Set) AddStored(ctx context.Context, target *stage.File) (*File, error) {
	location := target.Location(s.Root)
	return s.add(&File{File: target, name: location, path: location, watch: s.Watch, stored: &storedFile{Stored: Stored{Endpoint: *target.Store}, ctx: ctx, set: s}})
}

func (f *File) openStored() error {
	s := f.stored
	client := s.set.Stores.Of(s.Endpoint)
	old, err := client.Stat(s.ctx, f.Path.Value)
	if err != nil {
		return f.failed(err)
	} else if old.Exists {
		if err := f.mayReplace(old.Mode); err != nil {
			return err
		}
		f.old = tabular.InStore(f.name, old.Size, client.Objects(s.ctx, old)[0])
	}
	var left Stored
	if note, err := os.ReadFile(s.set.noteOf(f.path)); err == nil && json.Unmarshal(note, &left) == nil && left.Draft != nil {
		s.set.discardStored(f.path, Stored{s.Endpoint, left.Draft})
	}
	s.Draft = store.NewDraft(old, f.Mode == stage.Overwrite)
	// A hidden file's name is known beforehand, and an upload's id only afterwards.
	return f.failed(f.watch.Do(durable.Action{Kind: durable.Create, Path: f.path}, func() (err error) {
		if err = s.note(f.path); err == nil {
			s.upload, err = client.Stage(s.ctx, s.Draft)
		}
		if err != nil {
			return err
		}
		return s.note(f.path)
	}))
}

// noteOf returns the file that names the draft of a target, so that the next run can discard what a killed one left.
// It cannot just sweep the store, where other machines and projects have drafts that may be decided.
func (s *Set) noteOf(location string) string {
	return filepath.Join(s.Root, ".partita", "drafts", files.NameFor(location))
}

func (s *storedFile) note(location string) error {
	path := s.set.noteOf(location)
	text, err := json.Marshal(s.Stored)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return files.Replace(path, text)
}

func (f *File) syncStored() (Staged, error) {
	s := f.stored
	if err := f.watch.Do(durable.Action{Kind: durable.Sync, Path: f.path}, s.upload.Finish); err != nil {
		return Staged{}, f.failed(err)
	}
	if !s.Draft.Replaces {
		if now, err := s.set.Stores.Of(s.Endpoint).Stat(s.ctx, s.Draft.Name); err != nil {
			return Staged{}, f.failed(err)
		} else if now.Stamp != s.Draft.Was {
			return Staged{}, f.overtaken()
		}
	}
	return Staged{Name: f.name, Path: f.path, Stored: &s.Stored}, nil
}

func (f *File) closeStored(keep bool) {
	s := f.stored
	if s.upload != nil {
		s.upload.Stop()
	}
	if s.Draft != nil && !keep {
		s.set.discardStored(f.path, s.Stored)
	}
}

func (s *Set) publishStored(staged Staged) error {
	err := s.Watch.Do(durable.Action{Kind: durable.Rename, Path: staged.Stored.Draft.Mark, To: staged.Path}, func() error {
		return s.Stores.Of(staged.Stored.Endpoint).Publish(context.Background(), staged.Stored.Draft)
	})
	if err != nil {
		return fmt.Errorf("cannot publish %s: %w", staged.Name, err)
	}
	remove(s.Watch, s.noteOf(staged.Path))
	return nil
}

// discardStored keeps the note if the store cannot be reached.
func (s *Set) discardStored(location string, stored Stored) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	err := s.Watch.Do(durable.Action{Kind: durable.Remove, Path: location}, func() error { return s.Stores.Of(stored.Endpoint).Discard(ctx, stored.Draft) })
	if err == nil && s.locks[location] != nil { // otherwise the note may be a later run's
		remove(s.Watch, s.noteOf(location))
	}
}
