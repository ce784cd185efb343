package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/partita-etl/partita/engine/files"
)

// Match is files.Match in a store, except that the file of a plain name must be there.
func (c *Client) Match(ctx context.Context, pattern string) ([]Info, error) {
	if err := cmp.Or(c.CheckName(pattern), c.do(ctx, "", func(*connection, string) error { return nil })); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", pattern, err)
	}
	switch info, err := c.Stat(ctx, pattern); {
	case err != nil && (!files.IsPattern(pattern) || isPassing(err)): // once connected, a server may still refuse a name with a wildcard
		return nil, fmt.Errorf("cannot read %s: %w", pattern, err)
	case info.Exists:
		return []Info{info}, nil
	case !files.IsPattern(pattern):
		return nil, fmt.Errorf("cannot read %s: %w in %s", pattern, errAbsent, c.Name)
	}
	base, rest := doublestar.SplitPattern(path.Clean(pattern))
	l := &listing{ctx: ctx, client: c, base: base, pattern: rest, folders: map[string][]fs.DirEntry{}, found: map[string]Info{}}
	names, err := files.Glob(l, rest)
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", pattern, err)
	} else if len(names) == 0 {
		return nil, fmt.Errorf("%w %s in %s", files.ErrNoMatch, pattern, c.Name)
	}
	matched := make([]Info, len(names))
	for i, name := range names {
		matched[i] = l.found[name]
		matched[i].Name = path.Join(base, name)
	}
	return matched, nil
}

// listing shows a folder of a store as an fs.FS, so that a pattern means the same as on a disk. It lists each folder once.
type listing struct {
	ctx           context.Context
	client        *Client
	base, pattern string

	folders map[string][]fs.DirEntry
	found   map[string]Info // the files
	whole   bool            // there is nothing more to list
}

// Open is never called on a file system that has the other two.
func (*listing) Open(string) (fs.File, error) { return nil, errors.ErrUnsupported }

func (l *listing) ReadDir(folder string) ([]fs.DirEntry, error) {
	if entries, listed := l.folders[folder]; listed || l.whole {
		return entries, nil
	}
	start := ""
	if folder == "." {
		start = l.pattern[:strings.IndexAny(l.pattern+"*", `*?[{\/`)]
	}
	var infos []Info
	err := l.client.do(l.ctx, path.Join(l.base, folder), func(conn *connection, path string) (err error) {
		infos, l.whole, err = conn.list(l.ctx, path, start, folder == "." && strings.Contains(l.pattern, "**"))
		return unlessAbsent(err)
	})
	if l.folders[folder] = nil; err != nil {
		return nil, err
	}
	for _, info := range infos {
		if fs.ValidPath(info.Name) && info.Name != "." {
			l.add(path.Join(folder, info.Name), info)
		} else if !info.Mode.IsDir() && doublestar.MatchUnvalidated(l.pattern, info.Name) {
			return nil, fmt.Errorf("it matches the key %q, which no path can name", info.Name)
		}
	}
	return l.folders[folder], nil
}

// add enters a file in its folder. A whole listing has no folders, so it makes those too.
func (l *listing) add(name string, info Info) {
	folder := path.Dir(name)
	if _, known := l.folders[folder]; !known {
		l.add(folder, Info{Mode: fs.ModeDir})
	}
	l.folders[folder] = append(l.folders[folder], fs.FileInfoToDirEntry(entry{path.Base(name), info.Mode}))
	if !info.Mode.IsDir() {
		l.found[name] = info
	}
}

func (l *listing) Stat(name string) (fs.FileInfo, error) {
	if name == "." {
		return entry{name, fs.ModeDir}, nil
	}
	entries, err := l.ReadDir(path.Dir(name))
	if info, isFile := l.found[name]; isFile {
		return entry{path.Base(name), info.Mode}, nil
	} else if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == path.Base(name) }) {
		return entry{path.Base(name), fs.ModeDir}, nil
	} else if err == nil {
		err = fs.ErrNotExist
	}
	return nil, err
}

// entry is as much of an fs.FileInfo as matching needs.
type entry struct {
	name string
	mode fs.FileMode
}

func (e entry) Name() string      { return e.name }
func (e entry) Mode() fs.FileMode { return e.mode }
func (e entry) IsDir() bool       { return e.mode.IsDir() }
func (entry) Size() int64         { return 0 }
func (entry) ModTime() time.Time  { return time.Time{} }
func (entry) Sys() any            { return nil }
