package lang

import (
	"context"
	"fmt"

	"github.com/partita-etl/partita/lang/remote"
)

// LoadCommit reads the project, which is in dir, as it is at a ref of its git repository, and fetches any module that it then had.
// Its files are named as git names them, as in 1a2b3c4:jobs/load.hcl.
func (m *Module) LoadCommit(ctx context.Context, dir Folder, ref string) (_ *Module, commit string, _ error) {
	files, err := remote.OpenCommit(ctx, string(dir), dir, ref)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the project at %s: %w", ref, err)
	}
	defer files.Close()
	fetcher, err := files.Fetcher(string(dir))
	if err != nil {
		return nil, "", err
	}
	version, err := load(files, Reading{Prefix: PrefixOf(files.ID), Parsed: m.reading.Parsed}, func(source remote.Source) (string, error) { return fetcher.Fetch(ctx, source) })
	return version, files.ID, err
}

// PrefixOf returns what stands before the names of a commit's files.
func PrefixOf(commit string) string { return fmt.Sprintf("%.7s:", commit) }
