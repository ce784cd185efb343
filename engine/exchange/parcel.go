package exchange

import (
	"bytes"
	"context"
	"encoding/gob"
	"sync"

	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/store"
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
