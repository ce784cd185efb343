package remote

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/partita-etl/partita/schema/lazy"
)

// LockFile stands at the project's root.
const LockFile = "partita.lock"

const lockVersion = 1

// Pin is what a source gave when it was locked.
type Pin struct {
	URL    string `hcl:"source" json:"source"`
	Ref    string `hcl:"ref" json:"ref"`
	Commit string `hcl:"commit" json:"commit"`
	Hash   string `hcl:"hash" json:"hash"`
}

// Lock is a project's pins, including those of the modules that its modules bring in.
type Lock map[Source]Pin

type lockedModules struct {
	Pins []Pin `hcl:"module,block"`
}

var (
	commitForm = lazy.Regexp(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	hashForm   = lazy.Regexp(`^` + hashPrefix + `[0-9a-f]{64}$`)
)

// ReadLock reads a project's lock file. A project without one has an empty lock.
func ReadLock(project fs.FS) (Lock, error) {
	text, err := fs.ReadFile(project, LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, nil
	} else if err != nil {
		return nil, err
	}
	file, problems := hclsyntax.ParseConfig(text, LockFile, hcl.InitialPos)
	var head struct {
		Version int      `hcl:"version"`
		Rest    hcl.Body `hcl:",remain"`
	}
	if problems = append(problems, gohcl.DecodeBody(file.Body, nil, &head)...); problems.HasErrors() {
		return nil, problems[0]
	}
	if head.Version > lockVersion {
		return nil, fmt.Errorf("%s has format %d, which a later Partita wrote; this one reads up to %d", LockFile, head.Version, lockVersion)
	} else if head.Version < 1 {
		return nil, fmt.Errorf("%s has the version %d, which no Partita writes", LockFile, head.Version)
	}
	var modules lockedModules
	if problems := gohcl.DecodeBody(head.Rest, nil, &modules); problems.HasErrors() {
		return nil, problems[0]
	}
	lock := Lock{}
	for i, pin := range modules.Pins {
		source := Source{pin.URL, pin.Ref}
		if _, repeated := lock[source]; repeated || !IsCommit(pin.Commit) || !hashForm().MatchString(pin.Hash) {
			return nil, fmt.Errorf("module %d of %s is a repeat, or has a malformed commit or hash", i+1, LockFile)
		}
		lock[source] = pin
	}
	return lock, nil
}

// Folder returns where in the project a source's files are, having checked them against their pin.
func (l Lock) Folder(project fs.FS, source Source) (string, error) {
	pin, locked := l[source]
	if !locked {
		return "", ErrNotLocked
	}
	return folderOf(pin.Hash), checkCache(project, pin.Hash)
}

// Pins returns the pins in the order of the file.
func (l Lock) Pins() []Pin {
	return slices.SortedFunc(maps.Values(l), func(a, b Pin) int { return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Ref, b.Ref)) })
}

// write replaces the lock file of the project in dir.
func (l Lock) write(dir string) error {
	modules := hclwrite.NewEmptyFile()
	gohcl.EncodeIntoBody(lockedModules{l.Pins()}, modules.Body())
	text := fmt.Appendf(nil, "# Written by partita get. Commit this file.\nversion = %d\n%s", lockVersion, modules.Bytes())
	staged := filepath.Join(dir, "."+LockFile+rand.Text())
	defer func() { _ = os.Remove(staged) }()
	if err := os.WriteFile(staged, text, 0o666); err != nil {
		return err
	}
	return os.Rename(staged, filepath.Join(dir, LockFile))
}

// IsCommit reports whether a text is the whole name of a git commit.
func IsCommit(text string) bool { return commitForm().MatchString(text) }
