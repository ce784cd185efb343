package exchange

import (
	"context"
	"io/fs"
	"time"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/vector"
)

// bucket is a medium in S3.
type bucket struct{ *store.Client }

func (bucket) makeFolder(string) error { return nil }

func (b bucket) create(ctx context.Context, name string) (draft, error) {
	d := &upload{client: b.Client, draft: store.NewDraft(store.Info{Name: name}, true)}
	var err error
	d.Upload, err = b.Stage(ctx, d.draft)
	return d, err
}

type upload struct {
	*store.Upload
	client    *store.Client
	draft     *store.Draft
	published bool
}

func (u *upload) finish(ctx context.Context) error {
	err := u.Finish()
	if err == nil {
		err = u.client.Publish(ctx, u.draft)
	}
	u.published = err == nil
	return err
}

func (u *upload) discard() {
	if u.Stop(); !u.published {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = u.client.Discard(ctx, u.draft) // removing the folder does as well
	}
}

func (b bucket) stat(ctx context.Context, name string) (store.Stamp, error) {
	info, err := b.Stat(ctx, name)
	if err == nil && !info.Exists {
		err = fs.ErrNotExist
	}
	return info.Stamp, err
}

func (b bucket) open(ctx context.Context, name string, stamp store.Stamp, access files.Access) (files.Handle, error) {
	return b.Objects(ctx, store.Info{Name: name, Stamp: stamp})[0].Open(access), nil
}

// reading leaves it to the store's handle to read ahead.
func (bucket) reading() reading {
	return reading{most: 8 << 20, gap: 256 << 10, atOnce: 1, window: func(buffer *[]byte, from, to int64) ([]byte, int64) {
		*buffer = vector.Resize(*buffer, int(to-from))
		return *buffer, from
	}}
}

func (b bucket) remove(ctx context.Context, name string) error { return b.Remove(ctx, name) }

func (b bucket) removeAll(ctx context.Context, name string) error { return b.RemoveAll(ctx, name) }

func (b bucket) close() { b.Close() }
