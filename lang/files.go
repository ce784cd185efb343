package lang

import (
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

// Files is a project's source in memory, by paths from its root. As in a Folder, they may lead out of it.
type Files map[string][]byte

// FS returns the files as a file system.
func (f Files) FS() fs.FS {
	t := &tree{listing: fstest.MapFS{}, root: "."}
	for name := range f {
		if depth := strings.Count(name, "../"); depth > strings.Count(t.root, "_") {
			t.root = strings.Repeat("_/", depth)
		}
	}
	for name, content := range f {
		t.listing[path.Join(t.root, name)] = &fstest.MapFile{Data: content}
	}
	return t
}

// tree is files in memory, seen from one of their folders.
type tree struct {
	listing fstest.MapFS
	root    string
}

func (t *tree) Open(name string) (fs.File, error) { return t.listing.Open(path.Join(t.root, name)) }
