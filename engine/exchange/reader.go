package exchange

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/scratch"
)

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

// reading is how a medium is best read.
type reading struct {
	most, gap int64 // the bytes of one read, and those between two records that it takes in
	atOnce    int
	// window returns the part of a buffer that a read of some range fills, and the offset at which that read starts.
	window func(buffer *[]byte, from, to int64) ([]byte, int64)
}

// stretch is some records that come by one read.
type stretch struct {
	first, next int
	from        int64
	bytes       []byte
	read        chan error
}

// Each calls a function with some records in turn, once it has checked them. Those that lie close together come by one read.
func (r *Reader) Each(records []scratch.Extent, buffers *Buffers, f func(index int, record []byte) error) error {
	way := r.exchange.medium.reading()
	var open []stretch
	defer func() {
		for _, s := range open {
			<-s.read
		}
	}()
	for next, turn := 0, 0; next < len(records) || len(open) > 0; {
		for ; next < len(records) && len(open) < way.atOnce; turn++ {
			s := stretch{first: next, from: records[next].Offset, read: make(chan error, 1)}
			to := s.from
			for ; next < len(records) && records[next].Offset >= to && records[next].Offset <= to+way.gap && to-s.from < way.most; next++ {
				to = records[next].Offset + int64(records[next].Size)
			}
			s.bytes, s.from = way.window(&buffers[turn%way.atOnce], s.from, to)
			s.next = next
			open = append(open, s)
			go func() { s.read <- r.fill(s, to) }()
		}
		s := open[0]
		open = open[1:]
		err := <-s.read
		for i := s.first; i < s.next && err == nil; i++ {
			record := s.bytes[records[i].Offset-s.from:][:records[i].Size]
			if err = records[i].Check(record); err != nil {
				return r.failed(err)
			}
			err = f(i, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) fill(s stretch, to int64) error {
	if n, err := r.handle.ReadAt(s.bytes, s.from); int64(n) < to-s.from {
		return r.failed(err)
	}
	return nil
}

// Buffers is what one goroutine reads into, from one call of Each to the next.
type Buffers [6][]byte

// Size returns the bytes that they hold.
func (b *Buffers) Size() (size int) {
	for _, buffer := range b {
		size += cap(buffer)
	}
	return size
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
	return index, r.Each([]scratch.Extent{p.Index}, new(Buffers), func(_ int, record []byte) error { return gob.NewDecoder(bytes.NewReader(record)).Decode(index) })
}
