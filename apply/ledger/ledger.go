// Package ledger remembers runs: who holds what, each step's checkpoint, the commits that are under way, and what was read and delivered.
// It is the same tables in SQLite and in PostgreSQL.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

// Settings is which ledger to open.
type Settings struct {
	Endpoint    *database.Endpoint // nil is the project's own file
	Environment string
	Vault       *secret.Vault // its root is the project's
	Watch       durable.Watcher
}

// Ledger is one environment's view of a ledger. It is safe for concurrent use.
type Ledger struct {
	Settings
	locker locker

	mu   sync.Mutex
	conn database.Conn
	held map[string]bool // locks
}

func (s Settings) endpoint() database.Endpoint {
	e := database.Endpoint{Name: "the ledger", URL: "sqlite:.partita/ledger.db"}
	if s.Endpoint != nil {
		e = *s.Endpoint
	}
	e.MayCreate, e.LockTimeout = true, patience
	return e
}

// Absent reports whether the ledger is a file that has not been made yet.
func (s Settings) Absent() bool {
	path, isFile := s.endpoint().File(s.Vault.Root)
	_, err := os.Stat(path)
	return isFile && errors.Is(err, os.ErrNotExist)
}

// CheckApart fails if a step is to write the ledger's own file, which only one transaction at a time can.
func (s Settings) CheckApart(e database.Endpoint) error {
	own, _ := s.endpoint().File(s.Vault.Root)
	if path, isFile := e.File(s.Vault.Root); isFile && path == own {
		return fmt.Errorf("%s is the ledger's own file; give one of them another", e.Name)
	}
	return nil
}

// patience is how long the ledger may take over one thing.
const patience = 2 * time.Minute

// Open opens a ledger, and makes it if need be.
func Open(ctx context.Context, settings Settings) (_ *Ledger, err error) {
	l, e := &Ledger{Settings: settings, held: map[string]bool{}}, settings.endpoint()
	path, isFile := e.File(settings.Vault.Root)
	if l.conn, err = e.Open(ctx, settings.Vault); err != nil {
		return nil, err
	}
	switch {
	case isFile:
		l.locker, err = fileLocker{path + "-locks"}, useLog(ctx, l.conn)
	case e.URL != database.InMemory:
		l.locker = sessionLocker{l}
	}
	if err == nil {
		err = l.use(l.migrate)
	}
	if err != nil {
		l.Close()
		return nil, fmt.Errorf("cannot open the ledger (%s): %w", e.URL, err)
	}
	return l, nil
}

// useLog lets readers and the writer overlap, at one sync for each commit. The switch does not wait for another that is making it too.
func useLog(ctx context.Context, conn database.Conn) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		_, err := conn.Exec(ctx, database.SQL("PRAGMA journal_mode = WAL"))
		if _, busy := errors.AsType[*fault.Passing](err); !busy || time.Now().After(deadline) {
			return err
		}
	}
}

// Close ends the connection.
func (l *Ledger) Close() { l.conn.Close() }

// use lends f the connection. A run that is being stopped must still be recorded, so no stop ends its context.
func (l *Ledger) use(f func(context.Context) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return f(ctx)
}

// transact is for a caller that has the connection.
func (l *Ledger) transact(ctx context.Context, f func() error) error {
	if err := l.conn.Begin(ctx); err != nil {
		return err
	}
	err := f()
	if err == nil {
		err = l.Watch.Do(durable.Action{Kind: durable.Record}, func() error { return l.run(ctx, database.SQL("COMMIT")) })
	}
	if err != nil {
		_ = l.run(ctx, database.SQL("ROLLBACK")) // it may have ended already
	}
	return err
}

// ErrUnwritten marks a failed write, which may have taken effect all the same.
var ErrUnwritten = errors.New("cannot write to the ledger")

// write runs f in a transaction.
func (l *Ledger) write(f func(context.Context) error) error {
	if err := l.use(func(ctx context.Context) error { return l.transact(ctx, func() error { return f(ctx) }) }); err != nil {
		return fmt.Errorf("%w: %w", ErrUnwritten, err)
	}
	return nil
}

func (l *Ledger) run(ctx context.Context, statements ...database.Statement) error {
	_, err := database.Run(ctx, l.conn, statements...)
	return err
}

func (l *Ledger) each(query database.Statement, f func(values [][]byte) error) error {
	if err := l.use(func(ctx context.Context) error { return database.Each(ctx, l.conn, query, f) }); err != nil {
		return fmt.Errorf("cannot read the ledger: %w", err)
	}
	return nil
}

// records returns the JSON in a query's first column.
func records[T any](l *Ledger, query database.Statement) ([]*T, error) {
	all := []*T{}
	err := l.each(query, func(values [][]byte) error {
		all = append(all, new(T))
		return json.Unmarshal(values[0], all[len(all)-1])
	})
	return all, err
}

// JSON returns a record as it is stored.
func JSON[T any](record *T) []byte {
	text, _ := json.Marshal(record) // records are plain data
	return text
}

func encoded[T any](record *T) database.Arg { return database.Text(string(JSON(record))) }

func number(text []byte) int64 {
	n, _ := strconv.ParseInt(string(text), 10, 64) // the column is an integer
	return n
}
