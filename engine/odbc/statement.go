package odbc

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// Statement is one that may be run several times. The end of its context interrupts it.
type Statement struct {
	// Streams is set where nothing but rows may be sent until the end, so that no count of them can be asked for.
	Streams bool

	conn *Conn
	handle
	ctx      context.Context
	unwatch  func() bool
	canceled chan struct{}
	pinned   runtime.Pinner // what the driver keeps the address of
	direct   string         // the text, unless it has been prepared
	arrays   *parameterArrays
}

func (c *Conn) newStatement(ctx context.Context) (*Statement, error) {
	s := &Statement{conn: c, handle: handle{kind: statementHandle}, ctx: ctx, canceled: make(chan struct{})}
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if err := c.check(c.handle, c.allocHandle.call(s.kind, c.id, uintptr(unsafe.Pointer(&s.id)))); err != nil {
		return nil, err
	}
	s.unwatch = context.AfterFunc(ctx, func() {
		defer close(s.canceled)
		c.cancel.call(s.id)
	})
	return s, nil
}

// Direct returns a statement that is sent when it is run.
func (c *Conn) Direct(ctx context.Context, text string) (*Statement, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("a statement cannot hold a zero byte, at which a driver would end it")
	}
	if err := c.checkCarries(text); err != nil {
		return nil, err
	}
	s, err := c.newStatement(ctx)
	if err == nil {
		s.direct = text
	}
	return s, err
}

// Prepare returns a statement that the database has been told of.
func (c *Conn) Prepare(ctx context.Context, text string) (*Statement, error) {
	s, err := c.Direct(ctx, text)
	if err != nil {
		return nil, err
	}
	if s.direct, err = "", s.check(s.send(c.prepare)); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Statement) send(f textFunction) outcome {
	text, units := s.conn.text.argument(s.direct)
	return s.conn.text.pick(f).call(s.id, uintptr(unsafe.Pointer(&text[0])), units)
}

// Close frees it, with any rows that have not been read.
func (s *Statement) Close() {
	if !s.unwatch() {
		<-s.canceled
	}
	s.conn.freeHandle.call(s.kind, s.id)
	s.pinned.Unpin()
}

func (s *Statement) check(o outcome) error {
	if o.failed() && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	return s.conn.check(s.handle, o)
}

// Set changes an attribute that is a number.
func (s *Statement) Set(a Attribute, value int) error {
	return s.check(s.conn.setStmtAttr.call(s.id, uintptr(a), signed(value), 0))
}

// Count has the driver keep a number of its own in a variable.
func (s *Statement) Count(a Attribute, into *uint64) error { return s.point(a, lend(s, into)) }

// lend returns the address of something that the driver may use until the statement is closed.
func lend[T any](s *Statement, p *T) uintptr {
	s.pinned.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

func (s *Statement) point(a Attribute, address uintptr) error {
	return s.check(s.conn.setStmtAttr.call(s.id, uintptr(a), address, 0))
}

// setArraySize returns the size that the driver has taken, which may be less than was asked.
func (s *Statement) setArraySize(a Attribute, wanted int) (int, error) {
	var taken uint64
	switch o := s.conn.setStmtAttr.call(s.id, uintptr(a), uintptr(wanted), 0); {
	case o == success:
		return wanted, nil
	case o.failed() && wanted > 1:
		return s.setArraySize(a, 1)
	case o.failed():
		return 0, s.check(o)
	}
	err := s.check(s.conn.getStmtAttr.call(s.id, uintptr(a), uintptr(unsafe.Pointer(&taken)), 0, 0))
	return min(max(int(taken), 1), wanted), err
}

// run executes the statement with the parameters that are bound. A warning that a value was cut is an error.
func (s *Statement) run() error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	var o outcome
	if s.direct != "" {
		o = s.send(s.conn.execDirect)
	} else {
		o = s.conn.execute.call(s.id)
	}
	return s.checkWritten(o)
}

func (s *Statement) checkWritten(o outcome) error {
	if o != successWithInfo || s.arrays == nil {
		return s.check(o)
	}
	// A driver may call an array a success although some of its rows failed.
	if found := s.conn.diagnostics(s.handle); s.arrays.firstFailed() > 0 || slices.ContainsFunc(found, func(d Diagnostic) bool { return d.tellsOfLoss() || s.arrays.rows > 1 && !d.IsWarning() }) {
		return s.conn.failure(s.handle)
	}
	return nil
}

// drain passes over every result, as a later one may be an error, and returns how many rows they changed.
func (s *Statement) drain() (changed int64, _ error) {
	for {
		var count int64
		if !s.conn.rowCount.call(s.id, uintptr(unsafe.Pointer(&count))).failed() && count != math.MaxUint32 {
			changed += max(count, 0)
		}
		o := s.conn.moreResults.call(s.id)
		if err := s.checkWritten(o); err != nil || o == noData {
			return changed, err
		}
	}
}

// Column describes one of a result.
type Column struct {
	Name         string
	Type         Type
	TypeName     string
	Size, Digits int // characters, bytes or precision, and scale
	Nullable     bool
	Unsigned     bool
}

// Columns describes the result of a statement that has been prepared or run.
func (s *Statement) Columns() ([]Column, error) {
	var count int16
	err := s.check(s.conn.numResultCols.call(s.id, uintptr(unsafe.Pointer(&count))))
	columns := make([]Column, max(count, 0))
	for i := 0; i < len(columns) && err == nil; i++ {
		columns[i], err = s.describe(uintptr(i + 1))
	}
	return columns, err
}

const longestName = 1024

var errShortLengths = errors.New("the driver was built for lengths of 32 bits, and the driver manager for 64; for Db2, name libdb2o.so in place of libdb2.so")

func (s *Statement) describe(number uintptr) (c Column, _ error) {
	const untouched = 0x5a5a5a5a_5a5a5a5a
	text, name := s.conn.text, s.conn.text.buffer(longestName)
	var length, digits, nullable int16
	var size, unsigned int64 = untouched, 0
	if err := s.check(text.pick(s.conn.describeCol).call(s.id, number, uintptr(unsafe.Pointer(&name[0])), longestName, uintptr(unsafe.Pointer(&length)),
		uintptr(unsafe.Pointer(&c.Type)), uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&digits)), uintptr(unsafe.Pointer(&nullable)))); err != nil {
		return c, err
	}
	if size != untouched && size>>32 == untouched>>32 { // its arrays of lengths would be misread
		return c, errShortLengths
	}
	if c.Name, c.Digits, c.Nullable = text.terminated(name), int(digits), nullable != 0; size > 0 && size < math.MaxInt32 {
		c.Size = int(size)
	}
	clear(name)
	attribute := text.pick(s.conn.colAttribute)
	attribute.call(s.id, number, fieldTypeName, uintptr(unsafe.Pointer(&name[0])), longestName, uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&unsigned)))
	attribute.call(s.id, number, fieldUnsigned, 0, 0, uintptr(unsafe.Pointer(&length)), uintptr(unsafe.Pointer(&unsigned)))
	c.TypeName, c.Unsigned = text.terminated(name), unsigned == 1
	if (c.Type == Float || c.Type == Double) && slices.Contains([]string{"NUMBER", "NUMERIC", "DECIMAL", "DECFLOAT"}, strings.ToUpper(c.TypeName)) {
		c.Type, c.Size, c.Digits = Decimal, 0, 0 // Oracle's and Teradata's exact numbers of no stated scale, whose digits a float would lose
	}
	return c, nil
}
