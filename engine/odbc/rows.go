package odbc

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/partita-etl/partita/schema"
)

// Rows is the result of a query. Its values are text, as a Parameter's are.
type Rows struct {
	Columns []Column

	s        *Statement
	arrays   []columnArray
	statuses []uint16
	fetched  uint64
	row      int // the next of those fetched
	ended    bool
	err      error
	values   [][]byte
	text     []byte
	long     []byte
}

// columnArray holds one column of the rows that were fetched. Without a stride it is not bound, and each value is asked for.
type columnArray struct {
	form    cType
	stride  int
	values  []byte
	lengths []int64
}

const (
	mostFetchedRows = 1024
	// usualBytes is the room for a string where a longer one can be asked for afterwards.
	usualBytes = 1024
	// mostBoundBytes is the most room for one where it cannot.
	mostBoundBytes = 256 << 10
	numberBytes    = 64
)

// Query runs the statement. It is closed with the rows, or at an error.
func (s *Statement) Query(parameters []Parameter, values [][]byte) (*Rows, error) {
	return s.rows(s.start(parameters, values))
}

func (s *Statement) rows(err error) (*Rows, error) {
	r := &Rows{s: s}
	if err == nil {
		r.Columns, err = s.Columns()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	r.values, r.ended = make([][]byte, len(r.Columns)), len(r.Columns) == 0
	return r, nil
}

// longest returns the most bytes that a value of a column takes, or 0 if that is not known or is too many to set aside.
func (c *Column) longest(form cType) int {
	size := c.Size
	switch {
	case !c.Type.isSized():
		return numberBytes + size
	case !slices.Contains([]Type{Char, Varchar, WChar, WVarchar, Binary, Varbinary}, c.Type):
		return 0
	case form != cBinary:
		size *= 4 // as a character may take in either encoding
	}
	if size > mostBoundBytes {
		return 0
	}
	return size
}

// layOut chooses each column's room, and returns how many rows to fetch at once.
// A value that proves too long is asked for again. Where a driver allows that only of unbound columns, or of single rows,
// a column of unknown length makes it so.
func (r *Rows) layOut() int {
	conn := r.s.conn
	asksAgain, inBlocks := conn.extensions&getsBound != 0, conn.extensions&getsInBlock != 0
	bounded, width := !conn.Untyped, 0
	for _, c := range r.Columns {
		a := columnArray{form: c.Type.form(conn.text)}
		if conn.Untyped && a.form != cBinary { // the driver would make a null of what it cannot convert
			a.form = conn.text.cType()
		}
		longest := c.longest(a.form)
		bounded = bounded && longest > 0
		if asksAgain && inBlocks {
			longest = min(longest, usualBytes)
		}
		if bounded || asksAgain {
			a.stride = a.form.stride(cmp.Or(longest, usualBytes))
		}
		r.arrays, width = append(r.arrays, a), width+a.stride+8
	}
	if !bounded && (!asksAgain || !inBlocks) {
		return 1
	}
	return min(max(ArrayBytes/width, 1), mostFetchedRows)
}

func (r *Rows) bind() error {
	s := r.s
	rows, err := s.setArraySize(attrRowArraySize, r.layOut())
	if err != nil {
		return err
	}
	r.statuses = make([]uint16, rows)
	err = cmp.Or(s.point(attrRowStatus, lend(s, &r.statuses[0])), s.point(attrRowsFetched, lend(s, &r.fetched)))
	for i := 0; i < len(r.arrays) && err == nil; i++ {
		if a := &r.arrays[i]; a.stride > 0 {
			a.values, a.lengths = make([]byte, rows*a.stride), make([]int64, rows)
			err = s.check(s.conn.bindCol.call(s.id, uintptr(i+1), a.form.number(), lend(s, &a.values[0]), uintptr(a.stride), lend(s, &a.lengths[0])))
		}
	}
	return err
}

func (r *Rows) fetch() error {
	s := r.s
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if r.arrays == nil {
		if err := r.bind(); err != nil {
			return err
		}
	}
	r.row, r.fetched = 0, 0
	switch o := s.conn.fetch.call(s.id); {
	case o.failed():
		return s.check(o)
	case o == noData: // which is also what some drivers say once they have been interrupted
		r.ended = true
		return context.Cause(s.ctx)
	case r.fetched == 0 || r.fetched > uint64(len(r.statuses)):
		return errors.New("the driver does not say how many rows it has fetched")
	case slices.Contains(r.statuses[:r.fetched], statusError):
		return s.conn.failure(s.handle)
	}
	return nil
}

// Next returns the next row's values, with nil for null, or nil at the end. They last until the next call.
func (r *Rows) Next() [][]byte {
	if r.row == int(r.fetched) && !r.ended && r.err == nil {
		r.err = r.fetch()
	}
	if r.ended || r.err != nil {
		return nil
	}
	r.text = append(r.text[:0], 0) // so that no empty value is nil
	for i := range r.arrays {
		a := &r.arrays[i]
		value, whole := a.value(r.row)
		if !whole {
			if value, r.err = r.ask(i); r.err != nil {
				r.err = fmt.Errorf("column %s: %w", r.Columns[i].Name, r.err)
				return nil
			}
		}
		if value != nil && (a.form != cChar || !whole) {
			start := len(r.text)
			r.text = a.form.appendText(r.text, value)
			value = r.text[start:]
		}
		r.values[i] = value
	}
	r.row++
	return r.values
}

// value reports false if the array does not have all of it.
func (a *columnArray) value(row int) ([]byte, bool) {
	if a.stride == 0 {
		return nil, false
	}
	return a.form.within(a.values[row*a.stride:][:a.stride], a.lengths[row])
}

// within returns the value of some stated length in a buffer, or all that the buffer has of it and false.
func (t cType) within(buffer []byte, length int64) ([]byte, bool) {
	room := len(buffer) - t.terminator()
	switch {
	case length == nullData:
		return nil, true
	case t == cSingle || t == cDouble || t == cBit:
		return buffer, true
	case length < 0 || length > int64(room):
		return buffer[:room], false
	}
	return buffer[:length], true
}

func (t cType) appendText(dst, value []byte) []byte {
	switch t {
	case cWide:
		return UTF16.appendDecoded(dst, value)
	case cBit:
		return strconv.AppendUint(dst, uint64(value[0]), 10)
	case cBinary:
		return hex.AppendEncode(dst, value)
	case cSingle:
		return strconv.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 'f', -1, 32)
	case cDouble:
		return strconv.AppendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 'f', -1, 64)
	}
	return append(dst, value...)
}

// ask gets a value of the current row by itself, in as many pieces as it takes.
func (r *Rows) ask(column int) ([]byte, error) {
	s, a := r.s, &r.arrays[column]
	if a.stride > 0 && s.conn.extensions&getsBound == 0 || len(r.statuses) > 1 && s.conn.extensions&getsInBlock == 0 {
		return nil, errors.New("a value is longer than the driver said it could be, and cannot be had whole; cast the column to a longer type in a query")
	}
	if len(r.statuses) > 1 {
		if err := s.check(s.conn.setPos.call(s.id, uintptr(r.row+1), 0, 0)); err != nil {
			return nil, err
		}
	}
	r.long = r.long[:0]
	for room := usualBytes; len(r.long) <= 2*schema.MaxTextBytes; room *= 4 {
		var length int64
		stride := a.form.stride(room)
		r.long = slices.Grow(r.long, stride)
		buffer := r.long[len(r.long):][:stride]
		o := s.conn.getData.call(s.id, uintptr(column+1), a.form.number(), uintptr(unsafe.Pointer(&buffer[0])), uintptr(stride), uintptr(unsafe.Pointer(&length)))
		if o == noData {
			return nil, errors.New("the driver gave only a part of a value")
		} else if o.failed() {
			return nil, s.check(o)
		}
		piece, last := a.form.within(buffer, length)
		if piece == nil {
			return nil, nil
		}
		if r.long = r.long[:len(r.long)+len(piece)]; last {
			return r.long, nil
		}
	}
	return nil, errors.New("a value is over 16 MiB, the limit")
}

// Close returns the error, if any, that ended the rows.
func (r *Rows) Close() error {
	if r.s != nil {
		r.s.Close()
		r.s, r.ended = nil, true
	}
	return r.err
}
