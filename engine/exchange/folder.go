package exchange

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/store"
)

// folder is a medium on a disk. Only its owner may read it. Nothing is synced: a run that loses an object fails, and changes nothing.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

func (f folder) makeFolder(name string) error { return os.MkdirAll(f.path(name), 0o700) }

func (f folder) create(_ context.Context, name string) (draft, error) {
	file, err := os.CreateTemp(filepath.Dir(f.path(name)), ".")
	return &fileDraft{direct.NewWriter(file, func(write func() error) error { return write() }), file, f.path(name)}, err
}

type fileDraft struct {
	*direct.Writer
	file *os.File
	path string
}

func (d *fileDraft) finish(context.Context) error {
	if err := cmp.Or(d.Close(), d.file.Close()); err != nil {
		return err
	}
	return os.Rename(d.file.Name(), d.path)
}

func (d *fileDraft) discard() {
	d.Stop()
	_, _ = d.file.Close(), os.Remove(d.file.Name())
}

func (f folder) stat(_ context.Context, name string) (store.Stamp, error) {
	info, err := os.Stat(f.path(name))
	if err != nil {
		return store.Stamp{}, err
	}
	return store.Stamp{Exists: true, Size: info.Size()}, nil
}

func (f folder) open(_ context.Context, name string, _ store.Stamp, _ files.Access) (files.Handle, error) {
	return direct.Open(f.path(name))
}

// reading gives the disk several reads at once.
func (folder) reading() reading {
	return reading{most: direct.BlockSize / 2, atOnce: len(Buffers{}), window: direct.Window}
}

func (f folder) remove(_ context.Context, name string) error { return os.Remove(f.path(name)) }

func (f folder) removeAll(_ context.Context, name string) error { return os.RemoveAll(f.path(name)) }

func (folder) close() {}
