//go:build !windows

package scratch

import (
	"errors"
	"io/fs"
	"os"
)

// createFleeting makes a file that lasts only while it is open.
func createFleeting(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // another run's sweep may be first
		_ = file.Close()
		return nil, err
	}
	return file, nil
}
