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

// Match returns the file of that name or, if there is none, those that it matches as a pattern, in byte order.
func Match(root, pattern string) ([]string, error) {
	if _, err := os.Stat(Resolve(root, pattern)); err == nil || !strings.ContainsAny(pattern, "*?[{") {
		return []string{pattern}, nil
	}
	base, rest := doublestar.SplitPattern(filepath.ToSlash(pattern))
	names, err := doublestar.Glob(os.DirFS(Resolve(root, base)), rest, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden())
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", pattern, Cause(err))
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%w %s", ErrNoMatch, pattern)
	}
	for i, name := range names {
		names[i] = filepath.Join(base, name)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Present is Match for files that need not be there.
func Present(root, pattern string) ([]string, error) {
	names, err := Match(root, pattern)
	if err == nil {
		_, err = os.Stat(Resolve(root, names[0]))
	}
	if errors.Is(err, ErrNoMatch) || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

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
