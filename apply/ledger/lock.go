package ledger

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/files"
)

// locker gives locks that free themselves when their process dies. It is called with the ledger's connection.
type locker interface {
	// try returns nil if the lock is held.
	try(ctx context.Context, name string) (release func(context.Context), _ error)
}

// fileLocker has the system keep them.
type fileLocker struct{ dir string }

func (f fileLocker) try(_ context.Context, name string) (func(context.Context), error) {
	lock, err := files.TryLock(f.dir, name)
	if lock == nil {
		return nil, err
	}
	return func(context.Context) { _ = lock.Unlock() }, nil
}

// sessionLocker has the server keep them, on the connection that does the writing. So one who loses them can record nothing.
type sessionLocker struct{ *Ledger }

func (s sessionLocker) try(ctx context.Context, name string) (func(context.Context), error) {
	// Ledgers in different schemas of one database have different locks.
	key := database.SQL("hashtextextended(?, CAST(CAST(CAST('partita_ledger' AS regclass) AS oid) AS bigint))", database.Text(name))
	row, err := database.First(ctx, s.conn, database.SQL("SELECT pg_try_advisory_lock(?)", key))
	if err != nil || row[0] != "t" {
		return nil, err
	}
	return func(ctx context.Context) { _ = s.run(ctx, database.SQL("SELECT pg_advisory_unlock(?)", key)) }, nil
}

// TryLock takes the lock of a name in the environment. It returns nil if that is held, even by this process.
func (l *Ledger) TryLock(name string) (unlock func(), _ error) {
	name = l.Environment + " " + name
	release := func(context.Context) {}
	err := l.use(func(ctx context.Context) (err error) {
		if l.held[name] {
			release = nil
		} else if l.locker != nil {
			release, err = l.locker.try(ctx, name)
		}
		l.held[name] = l.held[name] || release != nil
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot take a lock in the ledger: %w", err)
	} else if release == nil {
		return nil, nil
	}
	return sync.OnceFunc(func() {
		_ = l.use(func(ctx context.Context) error {
			release(ctx)
			delete(l.held, name)
			return nil
		})
	}), nil
}

// Lock waits for a lock, and returns nil if the context ends first. waiting is called once if it must wait.
func (l *Ledger) Lock(ctx context.Context, name string, waiting func()) (unlock func(), _ error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		if unlock, err := l.TryLock(name); unlock != nil || err != nil {
			return unlock, err
		}
		if pause == time.Millisecond {
			waiting()
		}
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(pause):
		}
	}
}
