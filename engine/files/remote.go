package files

import (
	"errors"
	"io"
)

// Handle is an open file, on this machine or in a store. Many goroutines may read from it at once.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// Access is how a file is going to be read, which tells a store what to fetch.
type Access uint8

// The kinds of access.
const (
	Forward   Access = iota // most of it, in long stretches
	Scattered               // just the bytes that are asked for
)

// Remote is one state of a file in a store. Reading it fails with an Unreadable.
type Remote interface {
	Open(Access) Handle
	// Span returns how far apart the places may be that are read in turn, for the access still to be Forward.
	Span() int64
	// CheckUnchanged fails with ErrChanged unless the store still has that state.
	CheckUnchanged() error
}

// ErrChanged says that a file is no longer as it was found.
var ErrChanged = errors.New("it changed while it was being read")

// Unreadable is a failure to get a file's bytes. It says nothing of what they are, whichever decoder it comes through.
type Unreadable struct{ Err error }

func (u *Unreadable) Error() string { return u.Err.Error() }
func (u *Unreadable) Unwrap() error { return u.Err }

// IsUnreadable reports whether an error is one.
func IsUnreadable(err error) bool {
	_, is := errors.AsType[*Unreadable](err)
	return is
}
