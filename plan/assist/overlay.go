package assist

import (
	"io/fs"
	"slices"
	"strings"
)

// overlay is a folder with an editor's buffers over it, some of which may never have been saved.
type overlay struct{ disk, buffers fs.FS }

func (o overlay) Open(name string) (fs.File, error) {
	if file, err := o.buffers.Open(name); err == nil {
		return file, nil
	}
	return o.disk.Open(name)
}

func (o overlay) ReadDir(name string) ([]fs.DirEntry, error) {
	saved, err := fs.ReadDir(o.disk, name)
	unsaved, _ := fs.ReadDir(o.buffers, name) // most folders have none
	if len(unsaved) == 0 {
		return saved, err
	}
	all := slices.Concat(saved, unsaved)
	slices.SortStableFunc(all, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.CompactFunc(all, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() }), nil
}
