package lang

import (
	"context"
	"fmt"

	"github.com/partita-etl/partita/lang/remote"
)

// LoadCommit reads a project as it is at a ref of its git repository, and fetches any module that it then had.
// Its files are named as git names them, as in 1a2b3c4:jobs/load.hcl.
func LoadCommit(ctx context.Context, dir Folder, ref string) (_ *Module, commit string, _ error) {
	files, err := remote.OpenCommit(ctx, string(dir), dir, ref)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the project at %s: %w", ref, err)
	}
	defer files.Close()
	fetcher, err := files.Fetcher(string(dir))
	if err != nil {
		return nil, "", err
	}
	m, err := load(files, Reading{Prefix: PrefixOf(files.ID)}, func(source remote.Source) (string, error) { return fetcher.Fetch(ctx, source) })
	return m, files.ID, err
}

// PrefixOf returns what stands before the names of a commit's files.
func PrefixOf(commit string) string { return fmt.Sprintf("%.7s:", commit) }
