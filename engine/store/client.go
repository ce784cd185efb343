package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/secret"
)

// Stamp tells one state of a file from another. The zero one is no file.
type Stamp struct {
	Exists  bool   `json:"exists"`
	Size    int64  `json:"size"`
	Version string `json:"version,omitempty"` // an ETag, or made of its time
}

// Info is what a store says of a file or a folder.
type Info struct {
	Name string // within the endpoint's folder
	Stamp
	Mode fs.FileMode

	mark string // of the draft that an object was
}

// backend is a connection to one kind of store. Its paths are the server's own, and what is absent is fs.ErrNotExist.
type backend interface {
	check(ctx context.Context, folder string) error
	stat(ctx context.Context, path string) (Info, error)
	// list returns at least those entries of a folder whose names have a start. With deep, it may instead return all the files below it, and say so.
	list(ctx context.Context, folder, start string, deep bool) (_ []Info, flat bool, _ error)
	// readRange fills a buffer from one state of a file, or fails with files.ErrChanged.
	readRange(ctx context.Context, path string, was Stamp, buffer []byte, offset int64) error
	// unchanged fails with files.ErrChanged unless a file is as it was.
	unchanged(ctx context.Context, path string, was Stamp) error
	stage(ctx context.Context, path string, d *Draft) (receiver, error)
	publish(ctx context.Context, path string, d *Draft) error
	discard(ctx context.Context, path string, d *Draft) error
	remove(ctx context.Context, path string) error
	close()
}

// Client reaches the files of one endpoint. It connects when it is first used, and is safe for concurrent use.
type Client struct {
	Endpoint
	vault  *secret.Vault
	budget *memory.Budget

	mu      sync.Mutex
	current *connection
	closed  bool
}

type connection struct {
	backend
	*address
	hangUp func()
}

// NewClient returns one whose buffers suit a budget, if there is one.
func NewClient(e Endpoint, vault *secret.Vault, budget *memory.Budget) *Client {
	if budget == nil {
		budget = memory.NewBudget(0)
	}
	return &Client{Endpoint: e, vault: vault, budget: budget}
}

// buffering returns about how many bytes one transfer may hold.
func (c *Client) buffering() int {
	const least, most = 3 << 20, 96 << 20
	if limit := c.budget.Limit(); limit > 0 {
		return int(min(max(limit/8, least), most))
	}
	return most
}

func (c *Client) connect(ctx context.Context) (*connection, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, fs.ErrClosed
	} else if c.current != nil {
		return c.current, nil
	}
	a, err := c.parse()
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, end)()
	b, err := a.connect(ctx, &dialing{a, c.vault, life})
	if err != nil {
		end()
		return nil, err
	}
	c.current = &connection{b, a, sync.OnceFunc(func() { end(); b.close() })}
	return c.current, nil
}

func (c *Client) drop(conn *connection) {
	c.mu.Lock()
	if c.current == conn {
		c.current = nil
	}
	c.mu.Unlock()
	conn.hangUp()
}

// do calls f with the server's path of a name.
func (c *Client) do(ctx context.Context, name string, f func(conn *connection, path string) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	conn, err := c.connect(ctx)
	if err != nil {
		return c.failed(ctx, err)
	}
	return c.on(ctx, conn, func() error { return f(conn, conn.pathOf(name)) })
}

// persist is do for what can safely be done again, as it then is after a lost connection.
func (c *Client) persist(ctx context.Context, name string, f func(conn *connection, path string) error) error {
	const tries, pause = 3, 100 * time.Millisecond
	for try := 1; ; try++ {
		if err := c.do(ctx, name, f); try == tries || !isPassing(err) {
			return err
		}
		time.Sleep(time.Duration(try) * pause)
	}
}

// on is do for work that is bound to one connection.
func (c *Client) on(ctx context.Context, conn *connection, f func() error) error {
	if conn.session {
		defer context.AfterFunc(ctx, func() { c.drop(conn) })()
	}
	err := f()
	if err == nil || errors.Is(err, files.ErrChanged) {
		return err
	} else if errors.Is(err, fs.ErrNotExist) {
		return errAbsent
	}
	if err = c.failed(ctx, err); conn.session && isPassing(err) {
		c.drop(conn)
	}
	return err
}

type absence struct{}

func (absence) Error() string        { return "no such file" }
func (absence) Is(target error) bool { return target == fs.ErrNotExist }

var errAbsent error = absence{}

func isPassing(err error) bool {
	_, passing := errors.AsType[*fault.Passing](err)
	return passing
}

// failed keeps only an error's text. A reader would take a connection's io.EOF for the file's end, and a missing key for a missing file.
func (c *Client) failed(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	plain := errors.New(c.Name + ": " + files.Cause(err).Error())
	if isPassing(fault.OfNetwork(err)) {
		return fault.Temporary(plain)
	}
	return plain
}

// Ping connects, and fails unless the bucket or the folder is there.
func (c *Client) Ping(ctx context.Context) error {
	err := c.do(ctx, "", func(conn *connection, folder string) error { return conn.check(ctx, folder) })
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: its folder does not exist", c.Name)
	}
	return err
}

// Stat describes a file, which need not exist.
func (c *Client) Stat(ctx context.Context, name string) (info Info, _ error) {
	if err := c.CheckName(name); err != nil {
		return info, err
	}
	err := c.do(ctx, name, func(conn *connection, path string) (err error) {
		info, err = orAbsent(conn.stat(ctx, path))
		return err
	})
	info.Name = name
	return info, err
}

func orAbsent(info Info, err error) (Info, error) {
	if err != nil {
		return Info{}, unlessAbsent(err)
	}
	return info, nil
}

// stillIs holds what a backend has found against what was there.
func stillIs(was Stamp) func(Info, error) error {
	return func(now Info, err error) error {
		if now, err = orAbsent(now, err); err == nil && now.Stamp != was {
			return files.ErrChanged
		}
		return err
	}
}

// Remove removes a file, if it is there.
func (c *Client) Remove(ctx context.Context, name string) error {
	if err := c.CheckName(name); err != nil {
		return err
	}
	return unlessAbsent(c.do(ctx, name, func(conn *connection, path string) error { return conn.remove(ctx, path) }))
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Close ends the connections, and whatever is on its way over them.
func (c *Client) Close() {
	c.mu.Lock()
	conn := c.current
	c.closed = true
	c.mu.Unlock()
	if conn != nil {
		c.drop(conn)
	}
}
