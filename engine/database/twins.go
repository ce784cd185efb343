package database

import (
	"context"
	"slices"
	"sync"
)

// freezer is a Conn whose snapshot cannot be shared. Several still see a table alike if they begin while nobody can change it.
type freezer interface {
	// freeze keeps others from changing some tables until Close. It reports false if it may not, or would have to wait long.
	freeze(ctx context.Context, tables []Name) bool
	// beginFrozen is BeginRead that has taken its snapshot of some tables when it returns.
	beginFrozen(ctx context.Context, tables []Name) error
}

// freezeSeconds is how long freeze waits for writers, during which it holds up new ones.
const freezeSeconds = 2

// twin is a further reader, which sees the tables that are split as the session's first reader does.
type twin struct {
	sync.Mutex
	Conn
}

// beginTwins begins the first reader and its twins. It reports false, and has begun nothing, where there can be none.
func (s *Session) beginTwins(ctx context.Context, first Conn) (begun bool, _ error) {
	if _, can := first.(freezer); !can || len(s.split) == 0 {
		return false, nil
	}
	var tables []Name
	most := 0
	for _, selection := range s.split {
		if !slices.ContainsFunc(tables, func(table Name) bool { return slices.Equal(table, selection.Table) }) {
			tables = append(tables, selection.Table)
		}
		most = max(most, selection.Ranges)
	}
	// All connect beforehand, so that the tables are held for only a few round trips.
	for range most {
		conn, err := s.Open(ctx, s.vault)
		if err != nil {
			s.closeTwins()
			return false, err
		}
		s.twins = append(s.twins, &twin{Conn: conn})
	}
	holder := s.twins[0].Conn
	defer holder.Close()
	if s.twins = s.twins[1:]; !holder.(freezer).freeze(ctx, tables) {
		s.closeTwins()
		return false, nil
	}
	err := first.(freezer).beginFrozen(ctx, tables)
	for i := 0; i < len(s.twins) && err == nil; i++ {
		err = s.twins[i].Conn.(freezer).beginFrozen(ctx, tables)
	}
	if s.frozen = slices.Clone(s.split); err != nil {
		s.closeTwins()
	}
	return true, err
}

func (s *Session) closeTwins() {
	for _, t := range s.twins {
		t.Close()
	}
	s.twins, s.frozen = nil, nil
}

// readRange is read for one of a selection's ranges.
func (s *Session) readRange(ctx context.Context, i int, f func(Conn) error) error {
	if i == 0 || i > len(s.twins) {
		return s.read(ctx, f)
	}
	t := s.twins[i-1]
	t.Lock()
	defer t.Unlock()
	return f(t.Conn)
}
