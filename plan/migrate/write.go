package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/partita-etl/partita/engine/files"
)

// Write puts the files in a folder. Unless it is forced, it writes none if any that is there would change.
func (r *Result) Write(dir string, force bool) error {
	var fresh, changed []string
	for _, name := range slices.Sorted(maps.Keys(r.Files)) {
		switch present, err := os.ReadFile(filepath.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
			fresh = append(fresh, name)
		case err != nil:
			return fmt.Errorf("cannot write %s: %w", filepath.Join(dir, name), files.Cause(err))
		case !bytes.Equal(present, r.Files[name]):
			changed = append(changed, name)
		}
	}
	if changed != nil && !force {
		return fmt.Errorf("files in %s would change, %d in all: %s; import into another folder, or pass --force", dir, len(changed), strings.Join(changed[:min(len(changed), 5)], ", "))
	}
	for _, name := range slices.Concat(fresh, changed) {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && slices.Contains(changed, name) {
			err = files.Replace(path, r.Files[name])
		} else if err == nil {
			err = os.WriteFile(path, r.Files[name], 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, files.Cause(err))
		}
	}
	return nil
}
