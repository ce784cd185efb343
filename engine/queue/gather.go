package queue

import (
	"net"
	"sync"
	"time"
)

// gathering is a connection whose small writes are sent together. The library makes one for each frame.
type gathering struct {
	net.Conn
	mu      sync.Mutex
	changed sync.Cond
	waiting []byte
	held    *ranges // while frames are kept back
	err     error
	sent    chan struct{} // closed when no more will be
}

const mostWaiting = 256 << 10

func gather(conn net.Conn) *gathering {
	g := &gathering{Conn: conn, sent: make(chan struct{})}
	g.changed.L = &g.mu
	go g.send()
	return g
}

func (g *gathering) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.waiting) >= mostWaiting && g.err == nil {
		g.changed.Wait()
	}
	if g.err != nil {
		return 0, g.err
	}
	if g.held != nil && len(p) > frameHeader { // an empty frame only says that the connection is alive
		g.held.add(p)
	} else {
		g.waiting = append(g.waiting, p...)
		g.changed.Broadcast()
	}
	return len(p), nil
}

// hold keeps frames back until release is called. If it is not, they are never sent.
func (g *gathering) hold() (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held = &ranges{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.waiting, g.held = append(g.waiting, g.held.bytes()...), nil
		g.changed.Broadcast()
	}
}

// SetWriteDeadline does nothing, since a write outlasts its call.
func (g *gathering) SetWriteDeadline(time.Time) error { return nil }

// lull is how long the first of some writes waits for others.
const lull = 200 * time.Microsecond

func (g *gathering) send() {
	defer close(g.sent)
	var sending []byte
	for g.await() {
		time.Sleep(lull)
		g.mu.Lock()
		sending, g.waiting = g.waiting, sending[:0]
		g.changed.Broadcast()
		g.mu.Unlock()
		err := g.Conn.SetWriteDeadline(time.Now().Add(answerTimeout))
		if err == nil {
			_, err = g.Conn.Write(sending)
		}
		if err != nil {
			g.end(err)
			_ = g.Conn.Close() // so that the reader learns of it
			return
		}
	}
}

// await reports whether there is more to send.
func (g *gathering) await() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.waiting) == 0 && g.err == nil {
		g.changed.Wait()
	}
	return len(g.waiting) > 0
}

func (g *gathering) end(err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.err = err
	g.changed.Broadcast()
}

// Close gives what is waiting a moment to go.
func (g *gathering) Close() error {
	g.end(net.ErrClosed)
	select {
	case <-g.sent:
	case <-time.After(time.Second):
	}
	return g.Conn.Close()
}
