package flow

import (
	"context"
	"io"
	"sync"
)

// OrderedWriter writes the bytes that workers make in the order of their units.
// A worker that is ahead leaves its bytes and goes on; the one at the front writes them.
type OrderedWriter struct {
	out        io.Writer
	maxWaiting int

	mu          sync.Mutex
	moved       sync.Cond
	firstSerial int
	next        int
	writing     bool
	waiting     map[int]Piece
	spare       [][]byte
	rows        int64
	err         error
}

// Piece is some encoded rows.
type Piece struct {
	Bytes []byte
	Rows  int
}

// NewOrderedWriter returns a writer for a site's workers.
func NewOrderedWriter(out io.Writer, site *Site) *OrderedWriter {
	o := &OrderedWriter{out: out, maxWaiting: 2 * site.Workers, waiting: map[int]Piece{}}
	o.moved.L = &o.mu
	return o
}

// Rows returns how many rows have been written.
func (o *OrderedWriter) Rows() int64 { return o.rows }

// Put takes the next piece of the lane's unit, which may be its last, and returns an empty buffer.
func (o *OrderedWriter) Put(lane *Lane, piece Piece, last bool) ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	unit := lane.Unit()
	if first := unit.Serial - unit.Index; first != o.firstSerial {
		o.firstSerial, o.next = first, 0
	}
	atFront := func() bool { return o.next == unit.Index && !o.writing }
	if err := o.wait(lane.Context(), func() bool { return atFront() || last && len(o.waiting) < o.maxWaiting }); err != nil {
		return nil, err
	}
	if !last {
		o.write(piece)
	} else {
		o.waiting[unit.Index] = piece
	}
	for ready, ok := o.waiting[o.next]; ok && !o.writing && o.err == nil; ready, ok = o.waiting[o.next] {
		delete(o.waiting, o.next)
		o.write(ready)
		o.next++
		o.moved.Broadcast()
	}
	if len(o.spare) == 0 {
		return nil, o.err
	}
	buffer := o.spare[len(o.spare)-1]
	o.spare = o.spare[:len(o.spare)-1]
	return buffer[:0], o.err
}

func (o *OrderedWriter) wait(ctx context.Context, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.moved.Broadcast()
		})()
	}
	for o.err == nil && !ready() {
		if err := ctx.Err(); err != nil {
			return err
		}
		o.moved.Wait()
	}
	return o.err
}

// write lets go of the lock while the bytes move.
func (o *OrderedWriter) write(piece Piece) {
	o.writing = true
	o.mu.Unlock()
	_, err := o.out.Write(piece.Bytes)
	o.mu.Lock()
	o.writing, o.err = false, err
	o.rows += int64(piece.Rows)
	o.spare = append(o.spare, piece.Bytes)
}
