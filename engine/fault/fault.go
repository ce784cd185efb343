// Package fault tells the failures that may pass from those that will not, and says what would mend them.
package fault

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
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

type reworded struct {
	cause error
	text  string
}

func (r *reworded) Error() string { return r.text }
func (r *reworded) Unwrap() error { return r.cause }

// Reworded returns an error with another message.
func Reworded(err error, text string) error { return &reworded{err, text} }

// OfNetwork marks an error as passing if it comes from a connection that was refused, cut or slow.
// An unknown host and a refused certificate are not. One that could not be made is put in plain words.
func OfNetwork(err error) error {
	name, named := errors.AsType[*net.DNSError](err)
	operation, failed := errors.AsType[*net.OpError](err)
	if failed && operation.Op == "dial" {
		plain := fmt.Sprintf("cannot connect to %s: %s", operation.Addr, operation.Err)
		if call, ok := errors.AsType[*os.SyscallError](err); ok {
			plain = fmt.Sprintf("cannot connect to %s: %s", operation.Addr, call.Err)
		} else if named {
			plain = fmt.Sprintf("cannot find the host %s: %s", name.Name, name.Err)
		}
		err = Reworded(err, strings.ReplaceAll(err.Error(), operation.Error(), plain))
	}
	if named && name.IsNotFound || failed && operation.Op == "remote error" {
		return err
	}
	if failed || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) {
		return Temporary(err)
	}
	return err
}
