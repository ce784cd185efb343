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
	"sync/atomic"

	"github.com/partita-etl/partita/engine/files"
)

// Folder is where scratch files go. Runs may share one. It is made when first needed.
type Folder struct {
	Path   string
	Others []string // further folders, which take files in turn with it

	files atomic.Uint32
}

func (f *Folder) paths() []string { return append([]string{f.Path}, f.Others...) }

// InProject returns a project's own folder. The system's temporary one is often in memory, and open to all.
func InProject(root string) *Folder { return &Folder{Path: filepath.Join(root, ".partita", "scratch")} }

const namePrefix = ".partita-scratch-"

// Sweep removes the empty file of a run that was killed between making it and taking its name away.
// A live run's file loses only its name.
func (f *Folder) Sweep() {
	for _, path := range f.paths() {
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), namePrefix) {
				_ = os.Remove(filepath.Join(path, entry.Name()))
			}
		}
	}
}

// Check fails unless a file can be made in each folder.
func (f *Folder) Check() error {
	for _, path := range f.paths() {
		file, err := create(path)
		if err == nil {
			err = file.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// next returns the folder whose turn it is.
func (f *Folder) next() string { return f.paths()[(f.files.Add(1)-1)%uint32(1+len(f.Others))] }

func create(folder string) (*os.File, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, cannotSpill(folder, err)
	}
	file, err := createFleeting(filepath.Join(folder, namePrefix+rand.Text()))
	if err != nil {
		return nil, cannotSpill(folder, err)
	}
	return file, nil
}

func cannotSpill(folder string, err error) error {
	return fmt.Errorf("cannot spill to the scratch folder %s: %w; make room there, name another with --scratch, or raise --memory", folder, files.Cause(err))
}
