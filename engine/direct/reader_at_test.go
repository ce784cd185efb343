package direct

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestAWindowHasItsStretch(t *testing.T) {
	content, path := make([]byte, 2*BlockSize+alignment+17), filepath.Join(t.TempDir(), "file")
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	var buffer []byte
	end := int64(len(content))
	for _, stretch := range [][2]int64{{0, 1}, {alignment - 1, alignment + 1}, {alignment, 2 * alignment}, {5, BlockSize + 5}, {end - 1, end}, {0, end}} {
		from, to := stretch[0], stretch[1]
		window, start := Window(&buffer, from, to)
		if n, err := f.ReadAt(window, start); int64(n) < to-start || !bytes.Equal(window[from-start:to-start], content[from:to]) {
			t.Errorf("%d: read %d bytes, %v", stretch, n, err)
		}
	}
}
