package database

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// chunk is some rows of a selection's fields, as text.
type chunk struct {
	text  []byte
	spans []vector.Span // row by row
	width int
}

const (
	nullSpan   = vector.Span(-1)
	chunkRows  = 2048
	chunkBytes = 1 << 20
)

func (c *chunk) rows() int { return len(c.spans) / c.width }

func (c *chunk) full() bool { return c.rows() >= chunkRows || len(c.text) >= chunkBytes }

func (c *chunk) add(values [][]byte, places []int) error {
	for _, place := range places {
		value, span := values[place], nullSpan
		if len(value) > schema.MaxTextBytes {
			return fmt.Errorf("a value of column %d is over 16 MiB, the limit", place+1)
		} else if value != nil {
			span = vector.SpanOf(len(c.text), len(value))
		}
		c.text, c.spans = append(c.text, value...), append(c.spans, span)
	}
	return nil
}

// row returns one row's values in dst's storage.
func (c *chunk) row(dst [][]byte, row int) [][]byte {
	dst = dst[:0]
	for _, s := range c.spans[row*c.width:][:c.width] {
		if s == nullSpan {
			dst = append(dst, nil)
		} else {
			dst = append(dst, c.text[s.Offset():][:s.Len()])
		}
	}
	return dst
}

var spareChunks = sync.Pool{New: func() any { return &chunk{text: make([]byte, 0, 4096)} }}

// want says what type a column will be parsed as, to rows whose text depends on that.
func want(rows Rows, column int, t schema.Type) {
	if adaptable, is := rows.(interface{ want(int, schema.Type) }); is {
		adaptable.want(column, t)
	}
}

// chunks hands on a query's rows. Each chunk is f's to keep or to recycle.
func (s *Selection) chunks(rows Rows, f func(*chunk) error) (err error) {
	defer func() { err = cmp.Or(err, rows.Close()) }()
	places, err := s.places(s.Fields, rows.Names())
	for i, place := range places {
		want(rows, place, s.Fields[i].Type)
	}
	for more := true; more && err == nil; {
		c := spareChunks.Get().(*chunk)
		c.text, c.spans, c.width = c.text[:0], c.spans[:0], len(places)
		for more && err == nil && !c.full() {
			values := rows.Next()
			if more = values != nil; more {
				err = c.add(values, places)
			}
		}
		if c.text = slices.Grow(c.text, vector.Slack); err == nil && c.rows() > 0 {
			err = f(c)
		}
	}
	return err
}

// fetching gives the chunks of some queries, which run ahead of it side by side. It takes from each in turn, so their order is repeatable.
type fetching struct {
	streams []chan *chunk
	turn    int
	stop    context.CancelCauseFunc
	ctx     context.Context
	running sync.WaitGroup
}

const chunksAhead = 8

// fetch starts reading from the database or, if there are any, from saved rows.
func (s *Selection) fetch(ctx context.Context, session *Session, saved io.Reader) (*fetching, error) {
	f := &fetching{}
	f.ctx, f.stop = context.WithCancelCause(ctx)
	if saved != nil {
		f.start(func(hand func(*chunk) error) error { return s.chunks(newSavedRows(saved), hand) })
		return f, nil
	}
	queries, err := s.queries(f.ctx, session)
	for i, query := range queries {
		if err != nil {
			break
		}
		f.start(func(hand func(*chunk) error) error {
			return session.readRange(f.ctx, i, func(conn Conn) error {
				rows, err := conn.Query(f.ctx, query)
				if err != nil {
					return err
				}
				return s.chunks(rows, hand)
			})
		})
	}
	return f, err
}

func (f *fetching) start(read func(hand func(*chunk) error) error) {
	stream := make(chan *chunk, chunksAhead)
	f.streams = append(f.streams, stream)
	hand := func(c *chunk) error {
		select {
		case stream <- c:
			return nil
		case <-f.ctx.Done():
			return f.ctx.Err()
		}
	}
	f.running.Go(func() {
		defer close(stream)
		if err := flow.Guarded(func() error { return read(hand) }); err != nil {
			f.stop(err)
		}
	})
}

// next returns nil at the end.
func (f *fetching) next() (*chunk, error) {
	for len(f.streams) > 0 && f.ctx.Err() == nil {
		f.turn %= len(f.streams)
		if c := <-f.streams[f.turn]; c != nil {
			f.turn++
			return c, nil
		}
		f.streams = slices.Delete(f.streams, f.turn, f.turn+1)
	}
	return nil, context.Cause(f.ctx)
}

func (f *fetching) close() {
	f.stop(nil)
	f.running.Wait()
}

// Digest stands for some rows, whatever their order.
type Digest struct {
	rows int64
	sum  schema.Int128
}

func (d *Digest) add(record []byte) {
	hash := xxh3.Hash128(record)
	d.merge(Digest{1, schema.Int128{Hi: int64(hash.Hi), Lo: hash.Lo}})
}

func (d *Digest) merge(other Digest) { d.rows, d.sum = d.rows+other.rows, d.sum.Add(other.sum) }

func (d *Digest) String() string {
	return fmt.Sprintf("%d rows, xxh3 %016x%016x", d.rows, uint64(d.sum.Hi), d.sum.Lo)
}

// Save writes the rows as comma-separated text with a header, and returns their digest.
func (s *Selection) Save(ctx context.Context, session *Session, to io.Writer) (*Digest, error) {
	defer session.addSource(s)()
	f, err := s.fetch(ctx, session, nil)
	defer f.close()
	var values [][]byte
	for _, field := range s.Fields {
		values = append(values, []byte(field.Heading()))
	}
	out, digest, record := bufio.NewWriter(to), &Digest{}, appendRecord(nil, values)
	_, _ = out.Write(append(record, '\n')) // Flush gives any error
	for err == nil {
		var c *chunk
		if c, err = f.next(); c == nil {
			break
		}
		for row := range c.rows() {
			values = c.row(values, row)
			record = append(appendRecord(record[:0], values), '\n')
			digest.add(record[:len(record)-1])
			_, err = out.Write(record)
		}
		spareChunks.Put(c)
	}
	return digest, cmp.Or(err, out.Flush())
}

// savedRows reads what Save wrote.
type savedRows struct {
	scanner  *bufio.Scanner
	splitter recordSplitter
	names    []string
	err      error
}

func newSavedRows(in io.Reader) *savedRows {
	r := &savedRows{scanner: scanRecords(in)}
	for _, name := range r.Next() {
		r.names = append(r.names, string(name))
	}
	return r
}

func (r *savedRows) Names() []string { return r.names }

func (r *savedRows) Next() (values [][]byte) {
	if r.err == nil && r.scanner.Scan() {
		values, r.err = r.splitter.split(r.scanner.Bytes())
	}
	return values
}

func (r *savedRows) Close() error { return cmp.Or(r.err, r.scanner.Err()) }
