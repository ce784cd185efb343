// Package scratch keeps compressed bytes on disk for as long as a run needs them.
//
// Its files hold users' rows. Only their owner may open them, and the system
// frees them when they are closed, so not even a killed run leaves any rows behind.
package scratch

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/partita-etl/partita/engine/files"
)

// Folder is where scratch files go. Runs may share one. It is made when first needed.
type Folder struct{ Path string }

// InProject returns a project's own folder. The system's temporary one is often in memory, and open to all.
func InProject(root string) *Folder { return &Folder{filepath.Join(root, ".partita", "scratch")} }

const namePrefix = ".partita-scratch-"

// Sweep removes the empty file of a run that was killed between making it and taking its name away.
// A live run's file loses only its name.
func (f *Folder) Sweep() {
	entries, _ := os.ReadDir(f.Path)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), namePrefix) {
			_ = os.Remove(filepath.Join(f.Path, entry.Name()))
		}
	}
}

// Check fails if no file can be made in the folder.
func (f *Folder) Check() error {
	file, err := f.create()
	if err != nil {
		return err
	}
	return file.Close()
}

func (f *Folder) create() (*os.File, error) {
	if err := os.MkdirAll(f.Path, 0o700); err != nil {
		return nil, f.cannotSpill(err)
	}
	file, err := createFleeting(filepath.Join(f.Path, namePrefix+rand.Text()))
	if err != nil {
		return nil, f.cannotSpill(err)
	}
	return file, nil
}

func (f *Folder) cannotSpill(err error) error {
	return fmt.Errorf("cannot spill to the scratch folder %s: %w; make room there, name another with --scratch, or raise --memory", f.Path, files.Cause(err))
}
