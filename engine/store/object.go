package store

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/partita-etl/partita/engine/files"
)

// Object is one state of a file, to be read. It implements files.Remote.
type Object struct {
	Info
	cache *cache
	index int
}

// Objects readies some files for reading. They share one cache, which reads ahead from each into the next.
func (c *Client) Objects(ctx context.Context, infos ...Info) []*Object {
	shared := newCache(ctx, c)
	for i, info := range infos {
		shared.objects = append(shared.objects, &Object{info, shared, i})
	}
	return shared.objects
}

// Open returns a handle that many goroutines may read from at once.
func (o *Object) Open(access files.Access) files.Handle {
	o.cache.enter()
	return &handle{o, access}
}

// Endpoint returns the store's.
func (o *Object) Endpoint() Endpoint { return o.cache.client.Endpoint }

// Span implements files.Remote.
func (o *Object) Span() int64 { return blocksBehind / 2 * o.cache.blockBytes }

// CheckUnchanged fails with files.ErrChanged unless the store still has the file as it was.
func (o *Object) CheckUnchanged() error {
	return o.persist(func(conn *connection, path string) error { return conn.unchanged(o.cache.ctx, path, o.Stamp) })
}

func (o *Object) fetch(p []byte, offset int64) error {
	return o.persist(func(conn *connection, path string) error {
		return conn.readRange(o.cache.ctx, path, o.Stamp, p, offset)
	})
}

// persist may try again, since each try is held against the file's stamp.
func (o *Object) persist(f func(*connection, string) error) error {
	err := o.cache.client.persist(o.cache.ctx, o.Name, f)
	if errors.Is(err, fs.ErrNotExist) {
		return files.ErrChanged
	}
	return err
}

type handle struct {
	*Object
	access files.Access
}

func (h *handle) fill(p []byte, offset int64) error {
	if h.access == files.Scattered {
		return h.fetch(p, offset)
	}
	return h.cache.read(h.index, p, offset)
}

func (h *handle) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}
	n := int(min(int64(len(p)), max(h.Size-offset, 0)))
	if n > 0 {
		if err := h.fill(p[:n], offset); err != nil {
			return 0, &files.Unreadable{Err: err}
		}
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

func (h *handle) Close() error {
	h.cache.leave(h.index)
	return nil
}
