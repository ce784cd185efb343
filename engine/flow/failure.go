package flow

import (
	"errors"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
)

// ErrBug marks a failure that no input should cause.
var ErrBug = errors.New("this is a bug in Partita; please report it")

// StageError is a failure in one stage.
type StageError struct {
	Stage string
	Err   error
}

func (e *StageError) Error() string { return e.Stage + ": " + e.Err.Error() }

func (e *StageError) Unwrap() error { return e.Err }

// blame names the node in an error that names none yet.
func blame(node *Node, err error) error {
	if _, named := errors.AsType[*StageError](err); err == nil || named {
		return err
	}
	return &StageError{Stage: node.Stage, Err: err}
}

// Guarded calls f and turns a panic into an error, so that the run still cleans up.
func Guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrBug, cause, debug.Stack())
		}
	}()
	return f()
}

// Parallel calls f for each number below n, on at most so many goroutines.
func Parallel(workers, n int, f func(int) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error { return Guarded(func() error { return f(i) }) })
	}
	return group.Wait()
}
