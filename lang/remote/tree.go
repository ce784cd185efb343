package remote

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// cacheFolder is under the project's root, and has a folder for each content hash.
const cacheFolder = ".partita/modules"

const hashPrefix = "sha256:"

// tree is the .hcl files of a repository, by their paths in it.
type tree map[string][]byte

// hash is the SHA-256 of what sha256sum prints for the files, in byte order of their paths.
func (t tree) hash() string {
	var listing []byte
	for _, name := range slices.Sorted(maps.Keys(t)) {
		listing = fmt.Appendf(listing, "%x  %s\n", sha256.Sum256(t[name]), name)
	}
	return fmt.Sprintf("%s%x", hashPrefix, sha256.Sum256(listing))
}

func folderOf(hash string) string {
	return path.Join(cacheFolder, strings.TrimPrefix(hash, hashPrefix))
}

// checkCache makes sure that the project's cache holds exactly the files of a hash.
func checkCache(project fs.FS, hash string) error {
	found, err := readTree(project, folderOf(hash))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotCached
	case err == nil && found.hash() != hash:
		return fmt.Errorf("%w: the copy in %s has been changed", ErrMismatch, cacheFolder)
	}
	return err
}

// PinnedFiles returns the lock file, and the files in some folders of the cache, by their paths in the project.
func PinnedFiles(project fs.FS, folders []string) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	for _, folder := range folders {
		found, err := readTree(project, folder)
		if err != nil {
			return nil, err
		}
		for name, content := range found {
			files[path.Join(folder, name)] = content
		}
	}
	if folders != nil {
		files[LockFile], err = fs.ReadFile(project, LockFile)
	}
	return files, err
}

func readTree(project fs.FS, folder string) (tree, error) {
	found := tree{}
	return found, fs.WalkDir(project, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type()&fs.ModeSymlink != 0: // a path could lead through it to files that the hash does not cover
			return fmt.Errorf("%w: %s is a link", ErrMismatch, name)
		case !entry.IsDir() && path.Ext(name) == ".hcl":
			found[strings.TrimPrefix(name, folder+"/")], err = fs.ReadFile(project, name)
		}
		return err
	})
}

// store puts the files in the cache of the project in dir, all at once.
func (t tree) store(dir string) error {
	if checkCache(os.DirFS(dir), t.hash()) == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(dir, cacheFolder), 0o777); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Join(dir, cacheFolder), "staging")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()
	staged, final := filepath.Join(staging, "files"), filepath.Join(dir, folderOf(t.hash()))
	for name, content := range t {
		file := filepath.Join(staged, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, content, 0o666)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(final), os.Rename(staged, final))
}
