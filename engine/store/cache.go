package store

import (
	"context"
	"slices"
	"sync"
)

// A cache has room for so many blocks: those that are on their way, and those that the workers are still in.
const blocksAhead, blocksBehind = 8, 4

// cache holds the blocks around the place where some files are being read. While that moves forward, it fetches the next ones side by side.
type cache struct {
	ctx        context.Context
	client     *Client
	objects    []*Object
	blockBytes int64
	streams    bool // blocks are too small for a request each

	mu      sync.Mutex
	blocks  []*block // the least recently wanted first
	paused  []paused // the oldest first
	handles int
	ending  bool // the last file has been closed
}

type position struct {
	object int
	offset int64 // of a block
}

type block struct {
	position
	data    []byte
	err     error
	ready   chan struct{}
	users   int // the fetch, and those who wait for it or copy from it
	touched bool
}

func newCache(ctx context.Context, c *Client) *cache {
	size, streams := c.buffering()/(blocksAhead+blocksBehind), false
	if a, err := c.parse(); err == nil {
		size, streams = min(size, a.rangeBytes), a.streams && size < leastRequest
	}
	return &cache{ctx: ctx, client: c, blockBytes: int64(size), streams: streams}
}

func (c *cache) enter() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handles++
}

func (c *cache) leave(object int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.handles, c.ending = c.handles-1, c.ending || object == len(c.objects)-1; c.ending && c.handles == 0 {
		c.blocks, c.ending = nil, false
		c.keepPaused(0)
	}
}

func (c *cache) read(object int, p []byte, offset int64) error {
	for len(p) > 0 {
		b := c.take(position{object, offset - offset%c.blockBytes})
		<-b.ready
		if b.err != nil {
			return b.err
		}
		n := copy(p, b.data[offset-b.offset:])
		p, offset = p[n:], offset+int64(n)
		c.release(b)
	}
	return nil
}

func (c *cache) release(b *block) {
	c.mu.Lock()
	defer c.mu.Unlock()
	b.users--
}

func (c *cache) take(at position) *block {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.find(position{at.object, at.offset - c.blockBytes})
	inOrder := at.offset == 0 || before >= 0 && c.blocks[before].touched
	b := c.want(at)
	if b.users++; inOrder && !b.touched {
		for range blocksAhead {
			if at = c.after(at); at.object == len(c.objects) {
				break
			}
			c.want(at)
		}
	}
	b.touched = true
	return b
}

func (c *cache) find(at position) int {
	return slices.IndexFunc(c.blocks, func(b *block) bool { return b.position == at })
}

func (c *cache) after(at position) position {
	for at.offset += c.blockBytes; at.object < len(c.objects) && at.offset >= c.objects[at.object].Size; {
		at = position{object: at.object + 1}
	}
	return at
}

// want makes a block the most recent, and starts to fetch it if need be.
func (c *cache) want(at position) *block {
	if i := c.find(at); i >= 0 {
		b := c.blocks[i]
		c.blocks = append(slices.Delete(c.blocks, i, i+1), b)
		return b
	}
	o := c.objects[at.object]
	b := &block{position: at, data: c.makeRoom(min(c.blockBytes, o.Size-at.offset)), ready: make(chan struct{}), users: 1}
	c.blocks = append(c.blocks, b)
	var before <-chan struct{}
	if i := c.find(position{at.object, at.offset - c.blockBytes}); i >= 0 {
		before = c.blocks[i].ready
	}
	go func() {
		if c.streams {
			b.err = c.stream(b, before)
		} else {
			b.err = o.fetch(b.data, at.offset)
		}
		c.release(b)
		close(b.ready)
	}()
	return b
}

// makeRoom drops the oldest blocks, and returns storage for a new one. A small file counts as more than it is, to keep the list short.
func (c *cache) makeRoom(size int64) []byte {
	cost := func(size int) int64 { return max(int64(size), c.blockBytes/8) }
	held := cost(int(size))
	for _, b := range c.blocks {
		held += cost(cap(b.data))
	}
	var spare []byte
	for held > (blocksAhead+blocksBehind)*c.blockBytes {
		oldest := c.blocks[0]
		if c.blocks, held = slices.Delete(c.blocks, 0, 1), held-cost(cap(oldest.data)); oldest.users == 0 && int64(cap(oldest.data)) == size {
			spare = oldest.data
		}
	}
	if spare == nil {
		spare = make([]byte, size)
	}
	return spare
}
