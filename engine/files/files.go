// Package files finds a job's files, and words the system's errors for its users.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Resolve returns where a job's path leads, given the project's root.
func Resolve(root, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(root, name)
}

// ErrNoMatch says that a pattern matches nothing.
var ErrNoMatch = errors.New("no file matches")

// IsPattern reports whether a path may stand for other names than its own.
func IsPattern(path string) bool { return strings.ContainsAny(path, "*?[{") }

// Match returns the file of that name or, if there is none, those that it matches as a pattern, in byte order.
func Match(root, pattern string) ([]string, error) {
	if _, err := os.Stat(Resolve(root, pattern)); err == nil || !IsPattern(pattern) {
		return []string{pattern}, nil
	}
	base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	names, err := Glob(os.DirFS(Resolve(root, base)), rest)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", pattern, Cause(err))
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%w %s", ErrNoMatch, pattern)
	}
	for i, name := range names {
		names[i] = filepath.Join(base, name)
	}
	return names, nil
}

// Glob returns the files that a pattern matches, in byte order. A wildcard passes over hidden ones.
func Glob(folder fs.FS, pattern string) ([]string, error) {
	names, err := doublestar.Glob(folder, pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	slices.Sort(names)
	return slices.Compact(names), err
}

// HiddenPrefix starts the name of each file that a run leaves beside a target until it ends.
func HiddenPrefix(target string) string { return "." + target + ".partita-" }

// Cause returns what the system said of a failed call, without the call's name and path.
func Cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		return linkError.Err
	}
	return err
}

// Unchanged reports whether the file at a path is as it was.
func Unchanged(path string, was fs.FileInfo) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(now, was) && now.Size() == was.Size() && now.ModTime().Equal(was.ModTime())
}
