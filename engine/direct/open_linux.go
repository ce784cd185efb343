package direct

import (
	"os"
	"syscall"
)

func open(path string, flag int) *os.File {
	file, _ := os.OpenFile(path, flag|syscall.O_DIRECT, 0)
	return file
}
