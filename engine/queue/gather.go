package queue

import (
	"bufio"
	"bytes"
	"net"
	"sync"
	"time"
)

// gathering is a connection whose small writes are sent together. The library makes one for each frame.
type gathering struct {
	net.Conn
	in      *bufio.Reader
	mu      sync.Mutex
	changed sync.Cond
	waiting []byte
	frames  int           // that are waiting
	due     chan struct{} // ends a lull
	held    *ranges       // while frames are kept back
	err     error
	sent    chan struct{} // closed when no more will be
}

const (
	mostWaiting  = 256 << 10
	enoughFrames = 64       // to send at once. A broker gives credit for not many more, and more only once it has had some
	readBytes    = 64 << 10 // the library would read as few as 512
)

func gather(conn net.Conn) *gathering {
	g := &gathering{Conn: conn, in: bufio.NewReaderSize(conn, readBytes), due: make(chan struct{}, 1), sent: make(chan struct{})}
	g.changed.L = &g.mu
	go g.send()
	return g
}

func (g *gathering) Read(p []byte) (int, error) { return g.in.Read(p) }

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
		g.add(p)
	}
	return len(p), nil
}

const transferHead = "\x00\x53\x14"

// add lets only a message wait for others, since the broker's answer to anything else is awaited.
func (g *gathering) add(frame []byte) {
	g.waiting, g.frames = append(g.waiting, frame...), g.frames+1
	g.changed.Broadcast()
	if g.frames >= enoughFrames || len(g.waiting) >= mostWaiting || !bytes.HasPrefix(frame[min(len(frame), frameHeader):], []byte(transferHead)) {
		select {
		case g.due <- struct{}{}:
		default:
		}
	}
}

// hold keeps frames back until release is called. If it is not, they are never sent.
func (g *gathering) hold() (release func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held = &ranges{}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.add(g.held.bytes())
		g.held = nil
	}
}

// bridge reports whether the frames that are held accept the two ends of so many deliveries, and then has them accept all.
func (g *gathering) bridge(count int) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.held.bridge(count)
}

// SetWriteDeadline does nothing, since a write outlasts its call.
func (g *gathering) SetWriteDeadline(time.Time) error { return nil }

// lull is how long the first of some messages waits for others. An idle process sleeps a millisecond all the same.
const lull = 200 * time.Microsecond

func (g *gathering) send() {
	defer close(g.sent)
	var sending []byte
	for g.await() {
		select {
		case <-g.due:
		case <-time.After(lull):
		}
		g.mu.Lock()
		sending, g.waiting, g.frames = g.waiting, sending[:0], 0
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
