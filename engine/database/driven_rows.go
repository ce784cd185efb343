package database

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/partita-etl/partita/schema"
)

// form is how a column's values become the text that a file would hold.
type form struct {
	bytes    func(dst, value []byte) []byte // nil if they are text
	layout   string                         // of a time.Time
	zoneless bool                           // its times are in UTC, and may be read with that zone or with none
	unread   bool                           // its values cannot be told apart
}

// The layouts keep every digit, so that the parser refuses those that do not fit.
const (
	clockLayout  = "15:04:05.999999999"
	momentLayout = time.DateOnly + " " + clockLayout
	zonedLayout  = momentLayout + "Z07:00"
)

var binaryForm = form{bytes: hex.AppendEncode}

type drivenRows struct {
	from     *driven
	ctx      context.Context
	stop     func() bool
	rows     driver.Rows
	prepared driver.Stmt // nil if there is none
	forms    []form
	raw      []driver.Value
	values   [][]byte
	text     []byte
	err      error // io.EOF at the end
}

func (d *driven) newRows(ctx context.Context, rows driver.Rows, prepared driver.Stmt) *drivenRows {
	names := rows.Columns()
	r := &drivenRows{
		from: d, ctx: ctx, stop: context.AfterFunc(ctx, d.line.hangUp), rows: rows, prepared: prepared,
		raw: make([]driver.Value, len(names)), values: make([][]byte, len(names)),
	}
	for i := range names {
		r.forms = append(r.forms, d.driver.formOf(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)))
	}
	return r
}

func (r *drivenRows) Names() []string { return r.rows.Columns() }

func (r *drivenRows) want(column int, t schema.Type) {
	if r.forms[column].zoneless && t.Kind == schema.TimestampTZ {
		r.forms[column].bytes = func(dst, value []byte) []byte { return append(append(dst, value...), 'Z') }
	}
}

func (r *drivenRows) Next() [][]byte {
	if r.err == nil {
		r.err = r.rows.Next(r.raw)
	}
	r.text = append(r.text[:0], 0) // so that no empty value is nil
	for i := 0; i < len(r.raw) && r.err == nil; i++ {
		r.values[i] = r.show(i)
	}
	if r.err != nil {
		return nil
	}
	return r.values
}

func (r *drivenRows) show(column int) []byte {
	f, start, raw := &r.forms[column], len(r.text), r.raw[column]
	if f.unread && raw != nil {
		raw = struct{}{} // of no type that is read
	}
	switch value := raw.(type) {
	case nil:
		return nil
	case []byte:
		if f.bytes == nil || value == nil {
			return value
		}
		r.text = f.bytes(r.text, value)
	case string:
		r.text = append(r.text, value...)
	case int64:
		r.text = strconv.AppendInt(r.text, value, 10)
	case bool:
		r.text = append(r.text, bitText(value)...)
	case float32:
		r.text = strconv.AppendFloat(r.text, float64(value), 'g', -1, 32)
	case float64:
		r.text = strconv.AppendFloat(r.text, value, 'g', -1, 64)
	case time.Time:
		if f.layout == zonedLayout { // an old local time's offset may have seconds
			value = value.UTC()
		}
		r.text = value.AppendFormat(r.text, cmp.Or(f.layout, momentLayout))
	default:
		r.err = fmt.Errorf("the column %s has a type that cannot be read; cast it in a query", r.Names()[column])
	}
	return r.text[start:]
}

func (r *drivenRows) Close() error {
	defer r.stop()
	if !errors.Is(r.err, io.EOF) { // or all the rest would have to be read
		r.from.line.hangUp()
		_ = r.rows.Close()
		return r.from.failure(r.ctx, r.err)
	}
	err := r.rows.Close()
	if r.prepared != nil {
		err = cmp.Or(err, r.prepared.Close())
	}
	return r.from.failure(r.ctx, err)
}
