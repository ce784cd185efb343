package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Replace writes a small file all at once, through any symbolic link. One that is there keeps its permissions.
func Replace(path string, content []byte) error {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	staged := filepath.Join(filepath.Dir(path), "."+rand.Text())
	defer func() { _ = os.Remove(staged) }()
	err := os.WriteFile(staged, content, 0o666)
	if info, absent := os.Stat(path); absent == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a plain file")
	} else if absent == nil && err == nil {
		err = os.Chmod(staged, info.Mode())
	}
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	return nil
}
