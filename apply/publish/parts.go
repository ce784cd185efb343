package publish

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/stage"
)

// parts is the new files of a set. They are made under their lasting names, and mean nothing until the staged descriptor is published.
type parts struct {
	*dataset.Writer
	of      *File
	set     *Set
	old     *dataset.Descriptor // nil if there was none that can be read
	created []*part
	whole   *dataset.Descriptor // if the files are another set's
}

type part struct {
	of   *File
	file *os.File
}

// open holds the old set against the mode, and removes what killed runs left.
func (p *parts) open() (err error) {
	f := p.of
	if f.was != nil {
		p.old, err = dataset.Describe(f.path)
	}
	if errors.Is(err, dataset.ErrLater) { // which of its files are in use is not known
		return fmt.Errorf("cannot write %s: %w", f.name, err)
	}
	if f.Mode == stage.Append || f.Mode == stage.Replace {
		if p.old != nil {
			err = p.old.SameAs(f.Set)
		}
		if err == nil && p.old != nil && f.Mode == stage.Append {
			err = checkPresent(f.path, p.old)
		}
		if err != nil {
			return fmt.Errorf("cannot write %s in the mode %q: %w", f.name, f.Mode, err)
		}
	}
	sweep(f.watch, f.path)
	p.Writer = dataset.NewWriter(f.Set, p.create)
	return f.failed(p.set.makeFolder(dataset.Folder(f.path)))
}

func (p *parts) create(name string) (io.Writer, error) {
	made := &part{of: p.of}
	err := p.of.create(filepath.Join(dataset.Folder(p.of.path), name), func(file *os.File) { made.file, p.created = file, append(p.created, made) })
	return made, err
}

func (p *part) Write(data []byte) (int, error) {
	return len(data), p.of.failed(p.of.watch.Do(durable.Action{Kind: durable.Write, Path: p.file.Name()}, func() error {
		_, err := p.file.Write(data)
		return err
	}))
}

// finish syncs the parts, and writes the descriptor to the staged file.
func (p *parts) finish() (err error) {
	f, d := p.of, p.whole
	if d == nil && f.Mode == stage.Append {
		d, err = p.Finish(p.old)
	} else if d == nil {
		d, err = p.Finish(nil)
	}
	for i := 0; i < len(p.created) && err == nil; i++ {
		file := p.created[i].file
		err = f.failed(cmp.Or(f.watch.Do(durable.Action{Kind: durable.Sync, Path: file.Name()}, file.Sync), file.Close()))
	}
	if err == nil && p.created != nil {
		err = p.set.syncFoldersOf([]string{p.created[0].file.Name()})
	}
	if err != nil {
		return err
	}
	text, err := d.Encode()
	if err != nil {
		return f.failed(err)
	}
	_, err = f.Write(text)
	return err
}

func (p *parts) hadRows() bool { return p.of.was != nil && (p.old == nil || p.old.Rows > 0) }

func (p *parts) close(keep bool) {
	for _, made := range p.created {
		if _ = made.file.Close(); !keep {
			remove(p.of.watch, made.file.Name())
		}
	}
}

// checkPresent fails unless each file that a descriptor names is in the folder of the set at a path, with its size.
func checkPresent(path string, d *dataset.Descriptor) error {
	for _, f := range d.Files() {
		if now, err := stampAt(filepath.Join(dataset.Folder(path), f.Name)); err != nil {
			return files.Cause(err)
		} else if !now.Exists || now.Size != f.Bytes {
			return fmt.Errorf("its part %s is missing or damaged", f.Name)
		}
	}
	return nil
}

// checkStaged is checkPresent for a descriptor that waits to be published.
func checkStaged(path, hidden string) error {
	d, err := dataset.Describe(hidden)
	if err != nil {
		return err
	}
	return checkPresent(path, d)
}

// sweep removes the parts that the descriptor at a path does not name. The caller has the lock, and that descriptor is on the disk for good.
// A reader keeps those that it has open.
func sweep(watch durable.Watcher, path string) {
	named := map[string]bool{}
	if d, err := dataset.Describe(path); err == nil {
		for _, f := range d.Files() {
			named[f.Name] = true
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return
	}
	entries, _ := os.ReadDir(dataset.Folder(path))
	for _, entry := range entries {
		if dataset.IsOwn(entry.Name()) && !named[entry.Name()] {
			remove(watch, filepath.Join(dataset.Folder(path), entry.Name()))
		}
	}
}
