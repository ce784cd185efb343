package exchange

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"sync"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/vector"
)

// Parcel names an object of records, the last of which is their index. It holds no row, so it may be shown and kept.
type Parcel struct {
	Name  string         `json:"name"`
	Stamp store.Stamp    `json:"stamp"`
	Index scratch.Extent `json:"index"`
}

// Writer makes a parcel. Goroutines may write to it at once.
type Writer struct {
	exchange *Exchange
	name     string
	draft    func() (draft, error)

	mu    sync.Mutex
	size  int64
	begun bool
}

// NewWriter returns one that must be closed. It creates nothing until it is written to.
func (x *Exchange) NewWriter(ctx context.Context, name string) *Writer {
	return &Writer{exchange: x, name: name, draft: sync.OnceValues(func() (draft, error) { return x.medium.create(ctx, name) })}
}

// Write adds a buffer's records, empties it, and returns the offset at which they start.
func (w *Writer) Write(buffer *scratch.Buffer) (int64, error) {
	defer func() { *buffer = (*buffer)[:0] }()
	return w.append(*buffer)
}

// Add adds some bytes as one record, as they are.
func (w *Writer) Add(record []byte) (scratch.Extent, error) {
	extent := scratch.ExtentOf(record)
	offset, err := w.append(record)
	return extent.After(offset), err
}

func (w *Writer) append(records []byte) (int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	d, err := w.draft()
	if w.begun = err == nil; w.begun {
		_, err = d.Write(records)
	}
	w.size += int64(len(records))
	return w.size - int64(len(records)), w.exchange.failed(err)
}

// Close throws away a parcel that has not been sealed.
func (w *Writer) Close() {
	if w.begun {
		d, _ := w.draft()
		d.discard()
	}
}

// Seal ends a parcel with its index.
func Seal[T any](ctx context.Context, w *Writer, index *T) (p Parcel, err error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(index); err != nil {
		return p, err
	} else if p.Index, err = w.Add(encoded.Bytes()); err != nil {
		return p, err
	}
	d, _ := w.draft()
	if p.Name, err = w.name, d.finish(ctx); err == nil {
		p.Stamp, err = w.exchange.medium.stat(ctx, w.name)
	}
	return p, w.exchange.failed(err)
}

// Reader reads a parcel's records. Goroutines may use it at once.
type Reader struct {
	exchange *Exchange
	parcel   Parcel
	handle   files.Handle
}

// NewReader returns one that must be closed.
func (x *Exchange) NewReader(ctx context.Context, p Parcel, access files.Access) (*Reader, error) {
	handle, err := x.medium.open(ctx, p.Name, p.Stamp, access)
	return &Reader{x, p, handle}, x.failed(err)
}

// Close lets go of the object.
func (r *Reader) Close() { _ = r.handle.Close() }

// Each calls a function with some records in turn, once it has checked them. Those that lie close together come by one read into the buffer.
func (r *Reader) Each(records []scratch.Extent, buffer *[]byte, f func(index int, record []byte) error) error {
	// On a disk, a read that stays in the cache is the fastest.
	most, gap := int64(256<<10), int64(0)
	if r.exchange.Store != nil {
		most, gap = 8<<20, 256<<10
	}
	for first := 0; first < len(records); {
		from := records[first].Offset
		next, to := first+1, from+int64(records[first].Size)
		for ; next < len(records) && records[next].Offset >= to && records[next].Offset <= to+gap && to-from < most; next++ {
			to = records[next].Offset + int64(records[next].Size)
		}
		*buffer = vector.Resize(*buffer, int(to-from))
		if n, err := r.handle.ReadAt(*buffer, from); n < len(*buffer) {
			return r.failed(err)
		}
		for ; first < next; first++ {
			record := (*buffer)[records[first].Offset-from:][:records[first].Size]
			if err := records[first].Check(record); err != nil {
				return r.failed(err)
			} else if err := f(first, record); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Reader) failed(err error) error {
	return r.exchange.failed(fmt.Errorf("cannot read %s: %s", r.parcel.Name, files.Cause(err).Error()))
}

// IndexOf returns what a parcel was sealed with.
func IndexOf[T any](ctx context.Context, x *Exchange, p Parcel) (*T, error) {
	r, err := x.NewReader(ctx, p, files.Scattered)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	index := new(T)
	return index, r.Each([]scratch.Extent{p.Index}, new([]byte), func(_ int, record []byte) error { return gob.NewDecoder(bytes.NewReader(record)).Decode(index) })
}
