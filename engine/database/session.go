package database

import (
	"context"
	"slices"
	"sync"

	"github.com/partita-etl/partita/engine/secret"
)

// Session is one job's use of a database. All its sources read one snapshot, and all its targets write in one transaction.
type Session struct {
	Endpoint
	vault  *secret.Vault
	writer Conn
	begun  bool

	receipts       Name // as the database has it
	receiptColumns []Column

	mu            sync.Mutex
	returned      sync.Cond
	readers       int // that are open
	idle          []Conn
	snapshot      string
	split, frozen []*Selection // the tables that are to be read in ranges, and those that the twins can read
	twins         []*twin
	sources       int // that have yet to finish
}

// NewSession connects to nothing yet.
func NewSession(e Endpoint, vault *secret.Vault) *Session {
	s := &Session{Endpoint: e, vault: vault}
	s.returned.L = &s.mu
	return s
}

// Connect opens the connection for writing, if it is not open.
func (s *Session) Connect(ctx context.Context) (err error) {
	if s.writer != nil {
		return nil
	}
	if s.writer, err = s.Open(ctx, s.vault); err != nil {
		return err
	}
	return s.makeReceipts(ctx)
}

// Begin starts the transaction, if it has not started. One goroutine at a time may use it.
func (s *Session) Begin(ctx context.Context) (Conn, error) {
	err := s.Connect(ctx)
	if err == nil && !s.begun {
		err, s.begun = s.writer.Begin(ctx), true
	}
	return s.writer, err
}

// Commit ends the transaction. After an error, only the receipt can say whether it took effect.
func (s *Session) Commit(ctx context.Context) error { return s.writer.Commit(ctx) }

// Close rolls back what is not committed.
func (s *Session) Close() {
	if s.writer != nil {
		s.writer.Close()
		s.writer, s.begun = nil, false
	}
	s.closeReaders()
}

// addSource keeps the snapshot until done is called.
func (s *Session) addSource(selection *Selection) (done func()) {
	if s.sources++; selection.Table != nil && selection.SplitBy.Name != "" && selection.Ranges > 1 {
		s.split = append(s.split, selection)
	}
	return sync.OnceFunc(func() {
		if s.sources--; s.sources == 0 {
			s.closeReaders()
		}
	})
}

func (s *Session) closeReaders() {
	for _, conn := range s.idle {
		conn.Close()
	}
	s.closeTwins()
	s.idle, s.readers, s.snapshot, s.split = nil, 0, "", nil
}

// readsSideBySide reports whether several connections can see the same rows of a selection.
func (s *Session) readsSideBySide(ctx context.Context, selection *Selection) (shared bool, _ error) {
	err := s.read(ctx, func(Conn) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		shared = s.snapshot != "" || slices.Contains(s.frozen, selection)
		return nil
	})
	return shared, err
}

// read lends f a connection that sees the snapshot. Where that cannot be shared, callers take turns.
func (s *Session) read(ctx context.Context, f func(Conn) error) error {
	conn, err := s.borrow(ctx)
	if err != nil {
		return err
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, conn)
		s.returned.Signal()
	}()
	return f(conn)
}

func (s *Session) borrow(ctx context.Context) (Conn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.idle) == 0 && s.readers > 0 && s.snapshot == "" {
		s.returned.Wait()
	}
	if last := len(s.idle) - 1; last >= 0 {
		conn := s.idle[last]
		s.idle = s.idle[:last]
		return conn, nil
	}
	conn, err := s.Open(ctx, s.vault)
	if err != nil {
		return nil, err
	}
	var snapshot string
	begun, err := s.beginTwins(ctx, conn)
	if err == nil && !begun {
		snapshot, err = conn.BeginRead(ctx, s.snapshot)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	s.readers, s.snapshot = s.readers+1, snapshot
	return conn, nil
}
