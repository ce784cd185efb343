// Package exchange is the storage through which a cluster's processes pass rows: a folder that they share, or S3.
//
// An object is written once, by one process, under a name that no other uses. Nobody reads it before being given its Parcel.
package exchange

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
)

// Place is where an exchange is. It may be shown and kept.
type Place struct {
	Folder string          `json:"folder,omitempty"`
	Store  *store.Endpoint `json:"store,omitempty"`
}

func (p Place) String() string {
	if p.Store != nil {
		return p.Store.Locate("")
	}
	return p.Folder
}

// medium is one kind of place. Its names have slashes, and what is absent is fs.ErrNotExist.
type medium interface {
	makeFolder(name string) error
	create(ctx context.Context, name string) (draft, error)
	stat(ctx context.Context, name string) (store.Stamp, error)
	open(ctx context.Context, name string, stamp store.Stamp, access files.Access) (files.Handle, error)
	reading() reading
	remove(ctx context.Context, name string) error
	removeAll(ctx context.Context, name string) error
	close()
}

// draft is an object that is being written.
type draft interface {
	io.Writer
	finish(ctx context.Context) error
	// discard does nothing after a finish that has succeeded.
	discard()
}

// Exchange reaches a place. It is safe for concurrent use.
type Exchange struct {
	Place
	medium medium
}

// Open sends nothing yet. The budget is optional.
func Open(p Place, vault *secret.Vault, budget *memory.Budget) *Exchange {
	if p.Store != nil {
		return &Exchange{p, bucket{store.NewClient(*p.Store, vault, budget)}}
	}
	return &Exchange{p, folder(p.Folder)}
}

// Close ends its connections.
func (x *Exchange) Close() { x.medium.close() }

// failed calls every failure passing, since another worker may well reach the place.
func (x *Exchange) failed(err error) error {
	if err == nil {
		return nil
	}
	return fault.Temporary(fmt.Errorf("the exchange %s: %w", x.Place, files.Cause(err)))
}

// MakeFolder must come before any object in it. A process that outlives its job then cannot bring the folder back.
func (x *Exchange) MakeFolder(name string) error { return x.failed(x.medium.makeFolder(name)) }

// RemoveAll removes a folder, with whatever killed processes have left in it.
func (x *Exchange) RemoveAll(ctx context.Context, folder string) error {
	return x.failed(x.medium.removeAll(ctx, folder))
}

// Remove frees a parcel's room early. If it cannot, removing its folder will.
func (x *Exchange) Remove(ctx context.Context, p Parcel) { _ = x.medium.remove(ctx, p.Name) }

// Has reports whether an object is there.
func (x *Exchange) Has(ctx context.Context, name string) (bool, error) {
	_, err := x.medium.stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, x.failed(err)
}

// Put makes an object of a value.
func Put[T any](ctx context.Context, x *Exchange, name string, value *T) error {
	d, err := x.medium.create(ctx, name)
	if err != nil {
		return x.failed(err)
	}
	defer d.discard()
	buffered := bufio.NewWriter(d)
	if err := cmp.Or(gob.NewEncoder(buffered).Encode(value), buffered.Flush()); err != nil {
		return x.failed(err)
	}
	return x.failed(d.finish(ctx))
}

// Get returns the value that was Put, or fails with fs.ErrNotExist.
func Get[T any](ctx context.Context, x *Exchange, name string) (*T, error) {
	stamp, err := x.medium.stat(ctx, name)
	if err != nil {
		return nil, x.failed(err)
	}
	handle, err := x.medium.open(ctx, name, stamp, files.Forward)
	if err != nil {
		return nil, x.failed(err)
	}
	defer func() { _ = handle.Close() }() // it was only read
	value := new(T)
	return value, x.failed(gob.NewDecoder(io.NewSectionReader(handle, 0, stamp.Size)).Decode(value))
}
