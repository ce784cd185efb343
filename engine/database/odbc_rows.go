package database

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

type odbcRows struct {
	*odbc.Rows
	product *product
	zoned   []int // the columns of instants, which come in the session's zone without it
	text    []byte
}

func (c *odbcConn) query(ctx context.Context, s Statement) (*odbc.Rows, error) {
	text, parameters, values, err := c.render(s)
	if err != nil {
		return nil, err
	}
	statement, err := c.conn.Direct(ctx, text)
	if err != nil {
		return nil, err
	}
	return statement.Query(parameters, values)
}

func (c *odbcConn) Query(ctx context.Context, s Statement) (Rows, error) {
	if text, _ := s.render(notation{}); c.reads && c.pages && slices.Contains([]string{"SELECT", "WITH"}, firstWord(text)) {
		return c.paged(ctx, s)
	}
	return c.whole(ctx, s)
}

func (c *odbcConn) whole(ctx context.Context, s Statement) (Rows, error) {
	rows, err := c.query(ctx, s)
	if err != nil {
		return nil, c.classify(err)
	}
	r := &odbcRows{Rows: rows, product: c.product}
	for i, described := range rows.Columns {
		if described.Type == odbc.Timestamp && c.column(described).Type.Kind == schema.TimestampTZ {
			r.zoned = append(r.zoned, i)
		}
	}
	return r, nil
}

func (r *odbcRows) Names() (names []string) {
	for _, c := range r.Columns {
		names = append(names, c.Name)
	}
	return names
}

func (r *odbcRows) Next() [][]byte {
	values := r.Rows.Next()
	r.text = r.text[:0]
	for _, i := range r.zoned {
		if start := len(r.text); values != nil && values[i] != nil {
			r.text = append(append(r.text, values[i]...), "+00"...)
			values[i] = r.text[start:]
		}
	}
	return values
}

func (r *odbcRows) Close() error { return r.product.classify(r.Rows.Close()) }

// pagedRows fetches from a cursor until a page is empty.
type pagedRows struct {
	Rows        // the page
	conn        *odbcConn
	ctx         context.Context
	rows, bytes int // of the page so far
	err         error
}

const firstPageRows, mostPageRows, pageBytes = 256, 16384, 4 << 20

func (c *odbcConn) paged(ctx context.Context, query Statement) (Rows, error) {
	r := &pagedRows{conn: c, ctx: ctx}
	if err := run(ctx, c, SQL("DECLARE partita_rows NO SCROLL CURSOR FOR ?", query)); err != nil {
		return nil, err
	}
	return r, r.fetch(firstPageRows)
}

func (r *pagedRows) fetch(rows int) error {
	page, err := r.conn.whole(r.ctx, SQL("FETCH "+strconv.Itoa(rows)+" FROM partita_rows"))
	if err == nil {
		r.Rows, r.rows, r.bytes = page, 0, 1
	}
	return err
}

func (r *pagedRows) Next() [][]byte {
	for r.err == nil {
		if values := r.Rows.Next(); values != nil {
			r.rows++
			for _, value := range values {
				r.bytes += len(value)
			}
			return values
		}
		if r.err = r.Rows.Close(); r.err != nil || r.rows == 0 {
			break
		}
		r.err = r.fetch(max(min(8*r.rows, mostPageRows, r.rows*pageBytes/r.bytes), 1))
	}
	return nil
}

func (r *pagedRows) Close() error {
	if err := cmp.Or(r.err, r.Rows.Close()); err != nil {
		return err
	}
	return run(r.ctx, r.conn, SQL("CLOSE partita_rows"))
}
