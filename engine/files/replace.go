package files

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Replace writes a small file all at once, through any symbolic link. One that is there keeps its permissions.
func Replace(path string, content []byte) error {
	return ReplaceWith(path, func(file *os.File) error {
		_, err := file.Write(content)
		return unwritable(path, err)
	})
}

// ReplaceWith is Replace with what a function writes. If that fails, the file stays as it was.
func ReplaceWith(path string, write func(*os.File) error) error {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	info, absent := os.Stat(path)
	if absent == nil && !info.Mode().IsRegular() {
		return unwritable(path, errors.New("it is not a plain file"))
	}
	staged, err := os.Create(filepath.Join(filepath.Dir(path), "."+rand.Text()))
	if err != nil {
		return unwritable(path, err)
	}
	defer func() { _ = os.Remove(staged.Name()) }()
	if absent == nil {
		err = unwritable(path, staged.Chmod(info.Mode()))
	}
	if err == nil {
		err = write(staged)
	}
	if err = cmp.Or(err, unwritable(path, staged.Close())); err != nil {
		return err
	}
	return unwritable(path, os.Rename(staged.Name(), path))
}

func unwritable(path string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, Cause(err))
	}
	return nil
}
