package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/partita-etl/partita/engine/memory"
)

// receiver is a backend's end of an upload. Blocks are numbered from 0.
type receiver interface {
	// shape returns the size that a block must have, unless it is the last, and how many may be on their way at once.
	shape(number, buffering int) (size, atOnce int, _ error)
	receive(ctx context.Context, number int, data []byte) error
	// finish makes the bytes durable, and completes the draft.
	finish(ctx context.Context, size int64) error
	// abandon is called in its place, where the draft will not be published.
	abandon() error
}

// Upload takes the bytes of a draft, and sends them in blocks behind its caller. It is for one goroutine.
type Upload struct {
	ctx     context.Context
	cancel  context.CancelFunc
	client  *Client
	conn    *connection
	to      receiver
	account *memory.Account

	block, spare  []byte
	number        int
	limit, atOnce int // of that block
	size          int64
	sending       []chan sent // the oldest first
	finished      bool
	err           error
}

type sent struct {
	block []byte
	err   error
}

// Stage starts a draft in the store. The upload must be stopped.
func (c *Client) Stage(ctx context.Context, d *Draft) (*Upload, error) {
	if err := c.CheckName(d.Name); err != nil {
		return nil, err
	}
	u := &Upload{client: c, account: c.budget.NewAccount()}
	err := c.do(ctx, d.Name, func(conn *connection, path string) (err error) {
		if u.to, err = conn.stage(ctx, path, d); err == nil {
			u.limit, u.atOnce, err = u.to.shape(0, c.buffering())
		}
		u.conn = conn
		return err
	})
	if err != nil {
		return nil, err
	}
	u.ctx, u.cancel = context.WithCancel(ctx)
	return u, nil
}

func (u *Upload) Write(p []byte) (int, error) {
	size := len(p)
	for u.err == nil && len(p) > 0 {
		if len(u.block) == u.limit {
			u.send()
			u.nextBlock()
			continue
		}
		n := min(len(p), u.limit-len(u.block))
		if room := cap(u.block) - len(u.block); n > room { // a small file never needs a whole block
			u.block = append(make([]byte, 0, min(4*(len(u.block)+n), u.limit)), u.block...)
		}
		u.block, p, u.size = append(u.block, p[:n]...), p[n:], u.size+int64(n)
	}
	return size - len(p), u.err
}

func (u *Upload) send() {
	if u.await(u.atOnce - 1); u.err != nil {
		return
	}
	block, number, done := u.block, u.number, make(chan sent, 1)
	u.sending, u.number = append(u.sending, done), number+1
	go func() {
		done <- sent{block, u.client.on(u.ctx, u.conn, func() error { return u.to.receive(u.ctx, number, block) })}
	}()
}

// await waits until no more than so many blocks are on their way.
func (u *Upload) await(most int) {
	for ; len(u.sending) > most; u.sending = slices.Delete(u.sending, 0, 1) {
		done := <-u.sending[0]
		u.spare, u.err = done.block, cmp.Or(u.err, done.err)
	}
}

// nextBlock charges only what blocks grow by, as they do in a very large object.
func (u *Upload) nextBlock() {
	limit, atOnce, err := u.to.shape(u.number, u.client.buffering())
	if u.err = cmp.Or(u.err, err, u.account.Charge((limit-u.limit)*(atOnce+1))); u.err != nil {
		return
	}
	if u.block, u.spare, u.limit, u.atOnce = u.spare[:0], nil, limit, atOnce; cap(u.block) < limit {
		u.block = make([]byte, 0, limit)
	}
}

// Finish sends what is left. The draft can then be published.
func (u *Upload) Finish() error {
	u.send()
	if u.await(0); u.err == nil {
		u.finished = true
		u.err = u.client.on(u.ctx, u.conn, func() error { return u.to.finish(u.ctx, u.size) })
	}
	u.block, u.spare = nil, nil
	return u.err
}

// Stop gives up the blocks that are on their way. It does not discard the draft.
func (u *Upload) Stop() {
	u.cancel()
	u.await(0)
	if u.account.Close(); !u.finished {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = u.client.on(ctx, u.conn, u.to.abandon) // closing the connection does as well
	}
}
