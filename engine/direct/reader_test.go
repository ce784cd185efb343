package direct

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

func TestAReaderGivesTheFileThatWasOpened(t *testing.T) {
	for _, size := range []int{0, 1, BlockSize - 1, BlockSize, BlockSize + 1, 5*BlockSize + 777} {
		want, path := make([]byte, size), filepath.Join(t.TempDir(), "spool")
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		err := os.WriteFile(path, want, 0o600)
		file, openErr := os.Open(path)
		if err = errors.Join(err, openErr); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the second time, its name leads to another file, where the system allows that
			_ = NewReader(file).Close() // unread
			r := NewReader(file)
			if got, err := io.ReadAll(r); errors.Join(err, r.Close()) != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
			}
			if os.Remove(path) == nil {
				_ = os.WriteFile(path, make([]byte, size), 0o600)
			}
		}
		_ = file.Close()
	}
}
