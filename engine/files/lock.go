package files

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// NameFor returns a file name that stands for any text.
func NameFor(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// TryLock takes the lock of a name, among those in a folder. It returns nil if that is held. The system frees it if the process dies.
func TryLock(dir, name string) (*flock.Flock, error) {
	lock := flock.New(filepath.Join(dir, NameFor(name)), flock.SetPermissions(0o666))
	err := os.MkdirAll(dir, 0o777)
	var locked bool
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep a lock in %s: %w", dir, Cause(err))
	}
	if !locked {
		return nil, nil
	}
	return lock, nil
}
