package store

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"

	"github.com/partita-etl/partita/engine/files"
)

// fileSystem is a store that has real folders, and can rename. Its calls end when its connection is closed.
type fileSystem interface {
	stat(ctx context.Context, path string) (Info, error)
	readRange(ctx context.Context, path string, was Stamp, buffer []byte, offset int64) error
	unchanged(ctx context.Context, path string, was Stamp) error
	remove(ctx context.Context, path string) error
	close()

	readFolder(path string) ([]Info, error)
	makeFolders(path string) error
	// create makes a file that is to take the place of another, if that exists.
	create(path, placeOf string, old Info) (openFile, error)
	rename(from, to string, replaces bool) error
}

type openFile interface {
	io.WriteCloser
	// sync, and then Close, make it durable.
	sync() error
}

// tree is the backend for a fileSystem. A draft is a hidden file beside its target.
type tree struct {
	fileSystem
	removesFirst bool // since a rename cannot replace
}

func hiddenPath(target string, d *Draft) string {
	return path.Join(path.Dir(target), files.HiddenPrefix(path.Base(target))+d.Mark)
}

func (t tree) check(ctx context.Context, folder string) error {
	info, err := t.stat(ctx, folder)
	if err == nil && !info.Mode.IsDir() {
		return fmt.Errorf("%s is not a folder", folder)
	}
	return err
}

func (t tree) list(_ context.Context, folder, _ string, _ bool) (_ []Info, flat bool, _ error) {
	infos, err := t.readFolder(folder)
	return infos, false, err
}

func (t tree) stage(ctx context.Context, target string, d *Draft) (receiver, error) {
	old, err := orAbsent(t.stat(ctx, target))
	if err == nil && !old.Exists {
		err = t.makeFolders(path.Dir(target))
	}
	if err != nil {
		return nil, err
	}
	h := &hiddenFile{tree: t, path: hiddenPath(target, d), draft: d}
	h.out, err = t.create(h.path, target, old)
	return h, err
}

type hiddenFile struct {
	tree
	path  string
	draft *Draft
	out   openFile
}

// shape keeps the writes in order, which some servers need.
func (*hiddenFile) shape(_, buffering int) (size, atOnce int, _ error) {
	return min(buffering/2, 4<<20), 1, nil
}

func (h *hiddenFile) receive(_ context.Context, _ int, data []byte) (err error) {
	if len(data) > 0 {
		_, err = h.out.Write(data)
	}
	return err
}

func (h *hiddenFile) finish(ctx context.Context, size int64) error {
	if err := cmp.Or(h.out.sync(), h.out.Close()); err != nil {
		return err
	}
	info, err := orAbsent(h.stat(ctx, h.path))
	if h.draft.Is = info.Stamp; err == nil && (!info.Exists || info.Size != size) {
		return fmt.Errorf("%d bytes were written to %s, but something else has changed or removed it", size, h.path)
	}
	return err
}

// abandon closes the file, since some servers cannot remove one that is open.
func (h *hiddenFile) abandon() error { return h.out.Close() }

func (t tree) publish(ctx context.Context, target string, d *Draft) error {
	hidden := hiddenPath(target, d)
	// In this order, an earlier try's rename that lands late cannot make the new file look like the old.
	now, statErr := orAbsent(t.stat(ctx, target))
	waiting, err := orAbsent(t.stat(ctx, hidden))
	switch err = cmp.Or(statErr, err); {
	case err != nil || !waiting.Exists && now.Stamp == d.Is:
		return err
	case waiting.Stamp != d.Is:
		return fmt.Errorf("its new rows are no longer in %s, nor is it the file that was staged", hidden)
	case !d.Replaces && now.Stamp != d.Was && (now.Exists || !t.removesFirst):
		return fmt.Errorf("%w; the job's version is %s", errOvertaken, hidden)
	case now.Exists && t.removesFirst:
		if err := t.remove(ctx, target); err != nil {
			return err
		}
	}
	return t.rename(hidden, target, !t.removesFirst && (d.Replaces || now.Exists))
}

func (t tree) discard(ctx context.Context, target string, d *Draft) error {
	return t.remove(ctx, hiddenPath(target, d))
}

func infoOfFile(info fs.FileInfo, version string) Info {
	return Info{Name: info.Name(), Stamp: Stamp{true, info.Size(), version}, Mode: info.Mode()}
}
