package odbc

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"unsafe"
)

// Parameter is the type that a question mark has in the database.
// Its values are given as text: numbers, dates and times as ODBC spells them, a bit as 0 or 1, and bytes in hex.
type Parameter struct {
	Type         Type
	Size, Digits int // a string's or a binary value's size grows to fit
}

// form returns how values of a type cross.
func (t Type) form(text Encoding) cType {
	switch t {
	case Bit:
		return cBit
	case Real:
		return cSingle
	case Float, Double:
		return cDouble
	case Binary, Varbinary, LongVarbinary, Blob:
		return cBinary
	case Numeric, Decimal, DecFloat, Tinyint, Smallint, Integer, Bigint, Date, Time, Timestamp:
		return cChar
	}
	return text.cType()
}

// isSized reports whether a type's size is the length of its longest value.
func (t Type) isSized() bool { return t.form(UTF16) == cWide || t.form(UTF16) == cBinary }

// ArrayBytes is about the most that the arrays of a statement take, unless one row needs more.
const ArrayBytes = 2 << 20

const mostParameterRows = 16384

// parameterArrays gathers rows, and then lays each parameter's values out at the width of its longest.
type parameterArrays struct {
	columns   []parameterColumn
	rows      int
	limit     int // of rows, by the driver
	statuses  []uint16
	processed uint64
}

type parameterColumn struct {
	Parameter
	form    cType
	packed  []byte
	lengths []int64
	width   int
	array   []byte
}

// Execute runs the statement once, and returns how many rows it changed.
func (s *Statement) Execute(parameters []Parameter, values [][]byte) (int64, error) {
	if err := s.start(parameters, values); err != nil {
		return 0, err
	}
	return s.drain()
}

// start runs the statement with one row of values.
func (s *Statement) start(parameters []Parameter, values [][]byte) error {
	if len(parameters) > 0 {
		if err := s.newArrays(parameters).add(values); err != nil {
			return err
		}
		s.arrays.layOut()
		if err := s.bind(&s.pinned); err != nil {
			return err
		}
	}
	return s.run()
}

func (s *Statement) newArrays(parameters []Parameter) *parameterArrays {
	s.arrays = &parameterArrays{}
	for _, p := range parameters {
		s.arrays.columns = append(s.arrays.columns, parameterColumn{Parameter: p, form: p.Type.form(s.conn.text)})
	}
	return s.arrays
}

func (a *parameterArrays) hasRoom(values [][]byte, room int) bool {
	width := 0
	for i := range a.columns {
		width += 8 + max(a.columns[i].width, len(values[i]))
	}
	return a.rows < a.limit && width*(a.rows+1) <= room
}

func (a *parameterArrays) empty() {
	a.rows = 0
	for i := range a.columns {
		c := &a.columns[i]
		c.packed, c.lengths, c.width = c.packed[:0], c.lengths[:0], 0
	}
}

func (a *parameterArrays) add(values [][]byte) (err error) {
	a.rows++
	for i := 0; i < len(a.columns) && err == nil; i++ {
		c, value := &a.columns[i], values[i]
		if value == nil {
			c.lengths = append(c.lengths, nullData)
			continue
		}
		start := len(c.packed)
		c.packed, err = c.form.appendParsed(c.packed, value)
		c.lengths, c.width = append(c.lengths, int64(len(c.packed)-start)), max(c.width, len(c.packed)-start)
	}
	return err
}

func (t cType) appendParsed(dst, text []byte) ([]byte, error) {
	switch t {
	case cWide:
		return UTF16.appendEncoded(dst, text), nil
	case cBit:
		return append(dst, text[0]-'0'), nil
	case cBinary:
		return hex.AppendDecode(dst, text)
	case cSingle:
		f, err := strconv.ParseFloat(string(text), 32)
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), err
	case cDouble:
		f, err := strconv.ParseFloat(string(text), 64)
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), err
	}
	return append(dst, text...), nil
}

// number returns what a driver is told.
func (t cType) number() uintptr {
	if t == cSingle {
		t = cDouble
	}
	return signed(t)
}

// stride returns the bytes that each value takes in an array, with any terminator.
func (t cType) stride(longest int) int {
	switch t {
	case cSingle, cDouble:
		return 8
	case cBit:
		return 1
	}
	return max(longest+t.terminator(), 1)
}

func (t cType) terminator() int {
	switch t {
	case cWide:
		return 2
	case cChar:
		return 1
	}
	return 0
}

func (a *parameterArrays) layOut() {
	for i := range a.columns {
		c := &a.columns[i]
		stride := c.form.stride(c.width)
		c.array = slices.Grow(c.array[:0], stride*len(c.lengths))[:stride*len(c.lengths)]
		clear(c.array)
		for row, rest := 0, c.packed; row < len(c.lengths); row++ {
			rest = rest[copy(c.array[row*stride:], rest[:max(c.lengths[row], 0)]):]
		}
	}
}

// bind gives the driver the rows that have been laid out. They must not move until they have been sent.
func (s *Statement) bind(pinned *runtime.Pinner) error {
	const input = 1
	for i := range s.arrays.columns {
		c := &s.arrays.columns[i]
		stride, size := c.form.stride(c.width), c.Size
		if c.Type.isSized() {
			size = max(size, c.width/max(c.form.terminator(), 1), 1)
		}
		pinned.Pin(&c.array[0])
		pinned.Pin(&c.lengths[0])
		if err := s.check(s.conn.bindParameter.call(s.id, uintptr(i+1), input, c.form.number(), signed(c.Type), uintptr(size), uintptr(c.Digits),
			uintptr(unsafe.Pointer(&c.array[0])), uintptr(stride), uintptr(unsafe.Pointer(&c.lengths[0])))); err != nil {
			return err
		}
	}
	return nil
}

func (s *Statement) executeArrays() (err error) {
	var pinned runtime.Pinner
	defer pinned.Unpin()
	a := s.arrays
	if a.limit > 1 {
		clear(a.statuses)
		err = s.Set(attrParamsetSize, a.rows)
	}
	if err == nil {
		err = s.bind(&pinned)
	}
	if err == nil {
		err = s.run()
	}
	if err == nil && !s.Streams {
		_, err = s.drain()
	}
	if err == nil && (a.firstFailed() > 0 || a.rows > 1 && a.processed > 0 && a.processed < uint64(a.rows) || slices.Contains(a.statuses, statusUnused)) {
		err = &Error{Diagnostics: []Diagnostic{{State: "HY000", Message: "the driver left out some rows of an array, and gave no reason"}}}
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Row = a.firstFailed()
	}
	return err
}

// firstFailed counts from 1, and returns 0 for none.
func (a *parameterArrays) firstFailed() int {
	return slices.Index(a.statuses[:min(a.rows, len(a.statuses))], statusError) + 1
}
