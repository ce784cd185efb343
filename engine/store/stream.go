package store

import (
	"context"
	"io"
	"slices"
)

// leastRequest is the smallest block that is worth a request of its own. Smaller ones are taken in turn from one long answer.
const leastRequest = 1 << 20

// streamer is a backend whose answer can be read a part at a time.
type streamer interface {
	// openRange is readRange for so many bytes, which need not all be read.
	openRange(ctx context.Context, path string, was Stamp, offset, length int64) (io.ReadCloser, error)
}

// stream fills a block from the answer that has filled the one before it. If there is none, or that fails, it asks for the rest of the file.
func (c *cache) stream(b *block, before <-chan struct{}) error {
	if before != nil {
		<-before
	}
	if answer := c.resume(b.position); answer != nil && c.fillFrom(answer, b) == nil {
		return nil
	}
	o := c.objects[b.object]
	return o.persist(func(conn *connection, path string) error {
		answer, err := conn.backend.(streamer).openRange(c.ctx, path, o.Stamp, b.offset, o.Size-b.offset)
		if err != nil {
			return err
		}
		return c.fillFrom(answer, b)
	})
}

// paused is an answer whose next bytes are those of a block.
type paused struct {
	position
	answer io.ReadCloser
}

func (c *cache) fillFrom(answer io.ReadCloser, b *block) error {
	_, err := io.ReadFull(answer, b.data)
	next := c.after(b.position)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil || next.object != b.object || c.blocks == nil {
		_ = answer.Close()
		return err
	}
	c.paused = append(c.paused, paused{next, answer})
	c.keepPaused(blocksBehind)
	return nil
}

func (c *cache) resume(at position) io.ReadCloser {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, p := range c.paused {
		if p.position == at {
			c.paused = slices.Delete(c.paused, i, i+1)
			return p.answer
		}
	}
	return nil
}

// keepPaused closes all but the latest answers. Its caller has the lock.
func (c *cache) keepPaused(most int) {
	for ; len(c.paused) > most; c.paused = c.paused[1:] {
		_ = c.paused[0].answer.Close()
	}
}
