package store

import (
	"context"
	"net"
	"time"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
)

const (
	connectTimeout = 30 * time.Second
	silenceTimeout = 2 * time.Minute
)

// dialing is what it takes to connect.
type dialing struct {
	*address
	vault *secret.Vault
	life  context.Context // every socket is closed when it ends
}

// fileOption returns the path on this machine that an option names, if it is set.
func (d *dialing) fileOption(name string) string {
	if !d.options.Has(name) {
		return ""
	}
	return files.Resolve(d.vault.Root, d.options.Get(name))
}

func (d *dialing) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(d.life, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{conn, context.AfterFunc(d.life, func() { _ = conn.Close() })}, nil
}

// socket fails once nothing has passed for a while, so that a server which hangs cannot hold a job for ever.
type socket struct {
	net.Conn
	forget func() bool
}

func (s *socket) Read(p []byte) (int, error) {
	_ = s.SetDeadline(time.Now().Add(silenceTimeout)) // if it is closed, the read says so
	return s.Conn.Read(p)
}

func (s *socket) Write(p []byte) (int, error) {
	_ = s.SetDeadline(time.Now().Add(silenceTimeout))
	return s.Conn.Write(p)
}

func (s *socket) Close() error {
	s.forget()
	return s.Conn.Close()
}
