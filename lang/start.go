package lang

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/partita-etl/partita/modules"
)

// Start writes a new project into a folder or, for the name of a CI system, its pipelines. It overwrites nothing, and returns the files.
func Start(dir, ci string) (names []string, _ error) {
	folder, known := map[string]string{"": "starter/project", "github": "starter/github", "gitlab": "starter/gitlab"}[ci]
	if !known {
		return nil, fmt.Errorf("--ci is github or gitlab, not %q", ci)
	}
	template, err := fs.Sub(modules.Starter, folder)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(template, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		} else if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s is there already, so nothing was written; name a new folder", filepath.Join(dir, name))
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return names, os.CopyFS(dir, template)
}
