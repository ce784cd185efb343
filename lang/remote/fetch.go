package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
)

// Mode is what a Fetcher may do to the lock.
type Mode uint8

// The modes.
const (
	Add    Mode = iota // pin what is new, and keep the other pins
	Update             // pin everything to what its ref gives now
	Frozen             // change nothing
)

// Fetcher fills a project's cache, and works out its new lock.
type Fetcher struct {
	Lock Lock // of the sources fetched so far

	dir    string
	mode   Mode
	before Lock
}

// NewFetcher reads the lock of the project in dir.
func NewFetcher(dir string, mode Mode) (*Fetcher, error) {
	before, err := ReadLock(os.DirFS(dir))
	return &Fetcher{Lock: Lock{}, dir: dir, mode: mode, before: before}, err
}

// Fetch returns where in the project a source's files are. It runs git only if the cache lacks them.
func (f *Fetcher) Fetch(ctx context.Context, source Source) (string, error) {
	pin, locked := f.before[source]
	var err error
	switch fetched, done := f.Lock[source]; {
	case done:
		pin = fetched
	case locked && f.mode != Update:
		err = f.restore(ctx, pin)
	case f.mode == Frozen:
		err = ErrNotLocked
	default:
		pin, err = f.resolve(ctx, source)
	}
	if err != nil {
		return "", err
	}
	f.Lock[source] = pin
	return folderOf(pin.Hash), nil
}

func (f *Fetcher) resolve(ctx context.Context, source Source) (Pin, error) {
	files, commit, err := download(ctx, source.URL, source.Ref)
	if err != nil {
		return Pin{}, err
	}
	return Pin{source.URL, source.Ref, commit, files.hash()}, files.store(f.dir)
}

func (f *Fetcher) restore(ctx context.Context, pin Pin) error {
	if checkCache(os.DirFS(f.dir), pin.Hash) == nil {
		return nil
	}
	// Not every server hands out a commit by its id.
	files, commit, err := download(ctx, pin.URL, pin.Commit, pin.Ref)
	if err != nil {
		return err
	}
	if files.hash() != pin.Hash {
		return fmt.Errorf("%w: commit %.12s has the hash %s", ErrMismatch, commit, files.hash())
	}
	return files.store(f.dir)
}

// Finish writes the lock if it has changed, and reports whether it has. Pins that were not asked for are dropped.
func (f *Fetcher) Finish() (changed bool, err error) {
	switch {
	case maps.Equal(f.Lock, f.before):
		return false, nil
	case f.mode == Frozen:
		return false, errors.New(LockFile + " pins modules that the project does not use; run partita get to drop them")
	}
	return true, f.Lock.write(f.dir)
}
