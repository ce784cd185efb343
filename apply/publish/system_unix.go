//go:build unix

package publish

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives a file the group and owner of the one that it replaces, as far as this user may.
func keepOwner(file *os.File, was fs.FileInfo) {
	if stat, ok := was.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(-1, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), -1)
	}
}

// syncFolder makes the renames in a folder durable.
func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) { // some network mounts cannot
		err = nil
	}
	return cmp.Or(err, folder.Close())
}
