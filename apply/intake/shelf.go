package intake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// Shelf is where some paths lead: into a store or, with none, from the project's root.
type Shelf struct {
	Store *store.Endpoint
	Pool  *store.Pool
}

// List returns the files of a name or a pattern, in the order of their rows.
func (s Shelf) List(ctx context.Context, pattern string) ([]*tabular.File, error) {
	if s.Store == nil {
		return (&tabular.Source{Path: pattern}).Files(s.Pool.Vault.Root)
	}
	client := s.Pool.Of(*s.Store)
	infos, err := client.Match(ctx, pattern)
	var listed []*tabular.File
	for _, o := range client.Objects(ctx, infos...) {
		if !o.Mode.IsRegular() {
			return nil, tabular.NotAFile(o.Name)
		}
		listed = append(listed, tabular.InStore(o.Name, o.Size, o))
	}
	return listed, err
}

// Present returns the names that a pattern has now, which may be none, each with a text that differs once that file has changed.
func (s Shelf) Present(ctx context.Context, pattern string) (map[string]string, error) {
	states := map[string]string{}
	if s.Store != nil {
		infos, err := s.Pool.Of(*s.Store).Match(ctx, pattern)
		for _, info := range infos {
			states[info.Name] = fmt.Sprint(info.Stamp)
		}
		return states, unlessAbsent(err)
	}
	names, err := files.Match(s.Pool.Vault.Root, pattern)
	for _, name := range names {
		if info, err := os.Stat(s.locate(name)); err == nil {
			states[name] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		} else if unlessAbsent(err) != nil {
			return nil, err
		}
	}
	return states, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, files.ErrNoMatch) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s Shelf) locate(name string) string { return stage.Locate(s.Store, s.Pool.Vault.Root, name) }

// shown returns a name that tells a file from those of other stores.
func (s Shelf) shown(name string) string { return stage.Shown(s.Store, name) }

func (s Shelf) has(ctx context.Context, name string) (bool, error) {
	if s.Store == nil {
		_, err := os.Stat(s.locate(name))
		return err == nil, nil
	}
	info, err := s.Pool.Of(*s.Store).Stat(ctx, name)
	return info.Exists, err
}

// readers returns how many files to read at once. A store fetches ahead by itself, as long as they are read in order.
func (s Shelf) readers() int {
	if s.Store != nil {
		return 1
	}
	return flow.Cores
}
