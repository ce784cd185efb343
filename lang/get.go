package lang

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/remote"
)

// Folder is a project on disk. Unlike os.DirFS it lets a path lead out of it, as a module's source may.
type Folder string

// Open opens a file by its path from the folder.
func (f Folder) Open(name string) (fs.File, error) {
	file, err := os.Open(filepath.Join(string(f), name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Fetched is what Get did.
type Fetched struct {
	Modules     []remote.Pin `json:"modules"`
	LockChanged bool         `json:"lock_changed"`
}

// Get fetches every module that a project takes from git. Unless it reports an error, it brings the lock file up to date.
func Get(ctx context.Context, dir Folder, mode remote.Mode, diags *diag.List) (*Module, *Fetched, error) {
	fetcher, err := remote.NewFetcher(string(dir), mode)
	if err != nil {
		return nil, nil, err
	}
	m, err := load(dir, Reading{}, func(source remote.Source) (string, error) { return fetcher.Fetch(ctx, source) })
	if err != nil {
		return nil, nil, err
	}
	diags.Add(m.AllSyntax()) // a file that cannot be read may hold a module block, whose pin must not be dropped
	if m.CheckImports(diags); diags.HasErrors() {
		return m, nil, nil
	}
	changed, err := fetcher.Finish()
	if err != nil {
		return m, nil, err
	}
	return m, &Fetched{append([]remote.Pin{}, fetcher.Lock.Pins()...), changed}, nil
}
