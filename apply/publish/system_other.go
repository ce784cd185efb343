//go:build !unix

package publish

import (
	"io/fs"
	"os"
)

func keepOwner(*os.File, fs.FileInfo) {}

// syncFolder does nothing where a folder cannot be opened for syncing.
func syncFolder(string) error { return nil }
