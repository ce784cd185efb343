package files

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
)

// WriteTree puts some files in a folder. Unless it is forced, it writes none if any that is there would change.
func WriteTree(dir string, tree map[string][]byte, force bool) error {
	var fresh, changed []string
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		switch present, err := os.ReadFile(filepath.Join(dir, name)); {
		case errors.Is(err, fs.ErrNotExist):
			fresh = append(fresh, name)
		case err != nil:
			return fmt.Errorf("cannot write %s: %w", filepath.Join(dir, name), Cause(err))
		case !bytes.Equal(present, tree[name]):
			changed = append(changed, name)
		}
	}
	if changed != nil && !force {
		return fmt.Errorf("files in %s would change, %d in all: %s; choose another folder, or pass --force", dir, len(changed), strings.Join(changed[:min(len(changed), 5)], ", "))
	}
	for _, name := range slices.Concat(fresh, changed) {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil && slices.Contains(changed, name) {
			err = Replace(path, tree[name])
		} else if err == nil {
			err = os.WriteFile(path, tree[name], 0o666)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s: %w", path, Cause(err))
		}
	}
	return nil
}
