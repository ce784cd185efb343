package harness

import (
	"net"
	"sync"
	"testing"
)

// Proxy passes connections on to the tests' own servers, and cuts them all at some point.
type Proxy struct {
	t testing.TB

	mu      sync.Mutex
	open    []net.Conn
	cut     Cut
	traffic Traffic
	didCut  bool
}

// Traffic is what has passed since a proxy was armed.
type Traffic struct {
	Messages int // from clients
	Bytes    int // either way
}

// Cut is the point at which either count is reached. The zero value is never.
type Cut struct {
	Traffic
	Delivers bool // the last message still arrives
}

// NewProxy returns one that lasts as long as a test.
func NewProxy(t testing.TB) *Proxy { return &Proxy{t: t} }

// Via returns a HOST:PORT that leads to a server's.
func (p *Proxy) Via(server string) string {
	listener, err := new(net.ListenConfig).Listen(p.t.Context(), "tcp", "127.0.0.1:0")
	Must(p.t, err)
	p.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			upstream, err := new(net.Dialer).DialContext(p.t.Context(), "tcp", server)
			if err != nil {
				_ = client.Close()
				continue
			}
			p.mu.Lock()
			p.open = append(p.open, client, upstream)
			p.mu.Unlock()
			go p.pass(client, upstream, 1)
			go p.pass(upstream, client, 0)
		}
	}()
	return listener.Addr().String()
}

func (p *Proxy) pass(from, to net.Conn, messages int) {
	defer func() { _ = to.Close() }()
	buffer := make([]byte, 1<<16)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		doomed, delivers := p.count(messages, n)
		if doomed != nil {
			_ = from.Close()
		}
		if delivers {
			_, _ = to.Write(buffer[:n])
		}
		for _, conn := range doomed {
			_ = conn.Close()
		}
	}
}

func (p *Proxy) count(messages, bytes int) (doomed []net.Conn, delivers bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traffic = Traffic{p.traffic.Messages + messages, p.traffic.Bytes + bytes}
	if reached := func(count, limit int) bool { return limit > 0 && count >= limit }; p.didCut ||
		!reached(p.traffic.Messages, p.cut.Messages) && !reached(p.traffic.Bytes, p.cut.Bytes) {
		return nil, true
	}
	doomed, p.open, p.didCut = p.open, nil, true
	return doomed, p.cut.Delivers
}

// Arm sets the next cut. It returns the traffic since the last call, and whether that one's cut came about.
func (p *Proxy) Arm(next Cut) (passed Traffic, didCut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	passed, didCut = p.traffic, p.didCut
	p.cut, p.traffic, p.didCut = next, Traffic{}, false
	return passed, didCut
}
