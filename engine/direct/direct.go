// Package direct moves a file's blocks to and from the disk past the page cache, where the system allows.
package direct

import (
	"os"
	"unsafe"

	"github.com/partita-etl/partita/engine/memory"
)

// BlockSize is how much moves at a time.
const BlockSize = 2 << 20

const alignment = 4096

// NewBlock returns an empty one, at an address that a disk can use.
func NewBlock() []byte { return aligned(BlockSize) }

func aligned(size int) []byte {
	raw := memory.Large[byte](size + alignment)
	skip := -uintptr(unsafe.Pointer(&raw[0])) % alignment
	return raw[skip:skip]
}

// Reopen opens a file again to bypass the page cache. It returns nil if the system cannot, or if the name now leads to another file.
func Reopen(file *os.File, flag int) *os.File {
	again := open(file.Name(), flag)
	if again == nil {
		return nil
	}
	was, _ := file.Stat() // one that fails is the same as no other
	if is, _ := again.Stat(); !os.SameFile(was, is) {
		_ = again.Close()
		return nil
	}
	return again
}
