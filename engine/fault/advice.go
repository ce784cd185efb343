package fault

import (
	"crypto/x509"
	"errors"
	"io/fs"
	"net"
	"syscall"
)

// Adviser is an error that knows what would mend it.
type Adviser interface {
	error
	Advice() string
}

type advised struct {
	error
	advice string
}

func (a *advised) Advice() string { return a.advice }
func (a *advised) Unwrap() error  { return a.error }

// Advised gives an error the advice for when its cause has none of its own.
func Advised(err error, advice string) error { return &advised{err, advice} }

// AdviceFor says what would mend a failure, or returns "".
func AdviceFor(err error) string {
	_, unknownAuthority := errors.AsType[x509.UnknownAuthorityError](err)
	operation, ofNetwork := errors.AsType[*net.OpError](err)
	switch {
	case unknownAuthority:
		return "Name the file with its authority's certificate: ca_file, or in PostgreSQL sslrootcert."
	case ofNetwork && operation.Op == "dial":
		return "Check the host and the port, and that the server is running and can be reached from here."
	case errors.Is(err, fs.ErrNotExist):
		return "Check the path's spelling and case. A job's paths start at the project's folder, and ~ is not expanded."
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "Give this user access to it and to its folder, or use another place."
	case errors.Is(err, syscall.ENOTDIR):
		return "A file stands where the path needs a folder. Move it, or use another path."
	case errors.Is(err, syscall.ENOSPC):
		return "Free some space, or use another disk."
	}
	var advice string
	for adviser, found := errors.AsType[Adviser](err); found; adviser, found = errors.AsType[Adviser](errors.Unwrap(adviser)) {
		advice = adviser.Advice() // the innermost knows best
	}
	return advice
}
