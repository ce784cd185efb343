package apply

import (
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
)

// Sessions is a job's, by their databases' identities.
type Sessions map[string]*database.Session

// NewSessions returns one for each database that a job reads or writes. None is connected yet.
func NewSessions(p *plan.Plan, vault *secret.Vault) Sessions {
	sessions := Sessions{}
	for _, s := range p.Stages {
		e, uses := s.Endpoint()
		if !uses {
			continue
		}
		if sessions.Of(e) == nil {
			sessions[e.Identity()] = database.NewSession(e, vault)
		}
		sessions.Of(e).MayCreate = sessions.Of(e).MayCreate || e.MayCreate
	}
	return sessions
}

// Of returns an endpoint's, or nil.
func (s Sessions) Of(e database.Endpoint) *database.Session { return s[e.Identity()] }

// Close rolls back what is not committed.
func (s Sessions) Close() {
	for _, session := range s {
		session.Close()
	}
}
