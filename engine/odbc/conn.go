package odbc

import (
	"context"
	"errors"
	"math"
	"strings"
	"unsafe"
)

// Conn is one connection, for one goroutine at a time.
type Conn struct {
	*library
	handle
	// Untyped is set for a database whose values need not have their columns' declared types and sizes.
	Untyped bool
	// KnownWide is set where the driver is said to have wide functions, which not every driver manager can tell.
	KnownWide bool
	// SingleBinaries is set for a driver that gives each binary value of an array the first one's length.
	SingleBinaries bool

	text       Encoding
	extensions uint32 // of SQLGetData
}

const loginSeconds = 30

// Connect opens a connection, in which each statement commits by itself.
func Connect(ctx context.Context, connectionString string, text Encoding) (*Conn, error) {
	l, err := loaded()
	if err != nil {
		return nil, err
	}
	c := &Conn{library: l, handle: handle{kind: connectionHandle}, text: text}
	if err := c.check(l.environment, l.allocHandle.call(c.kind, l.environment.id, uintptr(unsafe.Pointer(&c.id)))); err != nil {
		return nil, err
	}
	connected := make(chan error, 1)
	go func() { connected <- c.connect(connectionString) }()
	select {
	case err = <-connected:
	case <-ctx.Done(): // nothing interrupts a driver that is connecting
		go func() {
			<-connected
			c.Close()
		}()
		return nil, context.Cause(ctx)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.extensions = c.Number(getDataExtensions)
	return c, nil
}

func (c *Conn) connect(connectionString string) error {
	const noPrompt = 0
	_ = c.Set(attrLoginTimeout, loginSeconds) // a driver need not have one
	text, units := c.text.argument(connectionString)
	if units > math.MaxInt16 {
		return errors.New("the connection's settings are too long for ODBC")
	}
	const room = 2048 // for the completed string, which is not wanted, but which some drivers write regardless
	completed, length := c.text.buffer(room), int16(0)
	return c.check(c.handle, c.text.pick(c.driverConnect).call(c.id, 0, uintptr(unsafe.Pointer(&text[0])), units,
		uintptr(unsafe.Pointer(&completed[0])), room, uintptr(unsafe.Pointer(&length)), noPrompt))
}

// Set changes an attribute that is a number.
func (c *Conn) Set(a Attribute, value int) error {
	const isInteger = -6
	return c.check(c.handle, c.setConnectAttr.call(c.id, uintptr(a), signed(value), signed(isInteger)))
}

// Text returns an answer, which is empty if the driver has none.
func (c *Conn) Text(question Info) string {
	answer, length := c.text.buffer(255), int16(0)
	c.text.pick(c.getInfo).call(c.id, uintptr(question), uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)), uintptr(unsafe.Pointer(&length)))
	return c.text.terminated(answer)
}

// Number returns an answer of 16 or 32 bits, which is 0 if the driver has none.
func (c *Conn) Number(question Info) uint32 {
	var answer uint64
	c.text.pick(c.getInfo).call(c.id, uintptr(question), uintptr(unsafe.Pointer(&answer)), 4, 0)
	return uint32(answer)
}

// Commit ends the transaction. Unless Autocommit is on, the next statement starts another.
func (c *Conn) Commit() error { return c.check(c.handle, c.endTran.call(c.kind, c.id, 0)) }

// Rollback undoes the transaction.
func (c *Conn) Rollback() error { return c.check(c.handle, c.endTran.call(c.kind, c.id, 1)) }

// Close rolls back first, since some drivers commit when they disconnect.
func (c *Conn) Close() {
	_ = c.Rollback() // if that fails, the connection is gone already
	c.disconnect.call(c.id)
	c.freeHandle.call(c.kind, c.id)
}

// checkCarries fails if a statement's text would not reach the driver whole.
// A driver manager narrows it, with no error, for a driver that has no wide functions.
func (c *Conn) checkCarries(statement string) error {
	if c.text == UTF8 || !strings.ContainsFunc(statement, func(r rune) bool { return r > math.MaxInt8 }) {
		return nil
	}
	var driver uintptr
	c.getInfo.wide.call(c.id, uintptr(driverLibrary), uintptr(unsafe.Pointer(&driver)), unsafe.Sizeof(driver), 0)
	switch has, known := c.driverHas(driver, "SQLExecDirectW"); {
	case known && !has:
		return errors.New("the statement has characters beyond ASCII, which this driver does not take as UTF-16; if it takes UTF-8, add encoding=utf8 to the URL")
	case !known && !c.KnownWide:
		return errors.New("the statement has characters beyond ASCII; add encoding=utf16 to the URL if this is a Unicode driver, and otherwise encoding=utf8")
	}
	return nil
}
