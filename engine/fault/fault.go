// Package fault tells the failures that may pass from those that will not.
package fault

import (
	"errors"
	"io"
	"net"
	"time"
)

// Passing is a failure after which the same work may well succeed.
type Passing struct {
	Err   error
	After time.Duration // the least wait, if the other side named one
}

func (p *Passing) Error() string { return p.Err.Error() }
func (p *Passing) Unwrap() error { return p.Err }

// Temporary marks an error as passing.
func Temporary(err error) error { return &Passing{Err: err} }

// OfNetwork marks an error as passing if it comes from a connection that was refused, cut or slow.
// An unknown host and a refused certificate are not.
func OfNetwork(err error) error {
	name, named := errors.AsType[*net.DNSError](err)
	operation, failed := errors.AsType[*net.OpError](err)
	if named && name.IsNotFound || failed && operation.Op == "remote error" {
		return err
	}
	if failed || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) {
		return Temporary(err)
	}
	return err
}
