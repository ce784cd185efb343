package publish

import (
	"os"
	"syscall"
)

// openDirect opens a file for writes that bypass the page cache, or returns nil if its file system has none.
func openDirect(path string) *os.File {
	file, _ := os.OpenFile(path, os.O_WRONLY|syscall.O_DIRECT, 0)
	return file
}
