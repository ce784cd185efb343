package ledger

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/plan/sequence"
)

// Active is a run that this process holds. Each write first checks that it still does. It is safe for concurrent use.
type Active struct {
	*Ledger
	Run    *Run
	holder string

	mu      sync.Mutex // keeps writes in the order that they were asked for
	lines   int64
	waiting []database.Statement // what a crash may lose, and so needs no sync of its own
}

// Why a run cannot go on.
var (
	ErrLost      = errors.New("the run has lost its lock")
	ErrStopAsked = errors.New("partita runs stop was used")
)

func (a *Active) number() database.Arg { return database.Int(a.Run.Number) }

// record writes what is waiting and then calls f, in one transaction.
func (a *Active) record(f func(context.Context) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	waiting := a.waiting
	a.waiting = nil
	return a.write(func(ctx context.Context) error {
		// The row stays locked until the commit, so a new holder sees all of this or none.
		held, err := a.conn.Exec(ctx, database.SQL("UPDATE partita_runs SET holder = holder WHERE run = ? AND holder = ?", a.number(), database.Text(a.holder)))
		if err != nil {
			return err
		} else if held == 0 {
			return ErrLost
		}
		if err := a.run(ctx, waiting...); err != nil {
			return err
		}
		return f(ctx)
	})
}

func (a *Active) recordAll(statements ...database.Statement) error {
	return a.record(func(ctx context.Context) error { return a.run(ctx, statements...) })
}

// stepStatement replaces a commit that is under way only with that commit's own end, and a checkpoint only with another or with a commit.
func (a *Active) stepStatement(s *Step) database.Statement {
	kept := "'prepared', 'decided', 'done'"
	if s.Intent != nil {
		kept = "''"
	} else if s.State == Done {
		kept = "'prepared', 'decided'"
	}
	stored := *s
	if stored.Run = a.Run.Number; s.Outcome != nil {
		stored.Outcome = new(*s.Outcome)
		stored.Outcome.Message = a.Vault.Redact(s.Outcome.Message)
	}
	return database.SQL("INSERT INTO partita_steps VALUES (?, ?, ?, ?) ON CONFLICT (run, path) DO UPDATE SET state = excluded.state, record = excluded.record "+
		"WHERE partita_steps.state NOT IN ("+kept+")", a.number(), database.Text(string(s.Path)), database.Text(string(s.State)), encoded(&stored))
}

func (a *Active) deliveryStatement(d *Delivery) database.Statement {
	return database.SQL("INSERT INTO partita_outbox VALUES (?, ?, ?) ON CONFLICT (run, id) DO UPDATE SET record = excluded.record", a.number(), database.Text(d.ID), encoded(d))
}

// Record writes a step. If that ends its commit, its stored keys advance with it.
func (a *Active) Record(s *Step) error {
	statements := []database.Statement{a.stepStatement(s)}
	if s.Intent != nil && s.State == Done {
		for name, highest := range s.Intent.Keys {
			statements = append(statements, database.SQL("INSERT INTO partita_keys VALUES (?, ?, ?) ON CONFLICT (environment, name) DO UPDATE SET highest = excluded.highest",
				database.Text(a.Environment), database.Text(name), database.Text(highest)))
		}
	}
	return a.recordAll(statements...)
}

// RecordDelivery writes a record of the outbox and, if there is one, its step with it.
func (a *Active) RecordDelivery(d *Delivery, s *Step) error {
	statements := []database.Statement{a.deliveryStatement(d)}
	if s != nil {
		statements = append(statements, a.stepStatement(s))
	}
	return a.recordAll(statements...)
}

// Note is Record for what only people read. It is written with whatever comes next.
func (a *Active) Note(s *Step) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = append(a.waiting, a.stepStatement(s))
}

// Log adds a line to the run's log, as Note would, and returns it.
func (a *Active) Log(path sequence.Path, text string) *Entry {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.lines++
	entry := &Entry{a.lines, time.Now().UTC(), path, a.Vault.Redact(text)}
	a.waiting = append(a.waiting, database.SQL("INSERT INTO partita_log VALUES (?, ?, ?)", a.number(), database.Int(a.lines), encoded(entry)))
	return entry
}

// End records how the run ended, and lets go of it.
func (a *Active) End(status Status, message string) error {
	a.Run.Status, a.Run.Message, a.Run.Ended = status, a.Vault.Redact(message), time.Now().UTC()
	return a.recordAll(updated(a.Run, ""))
}

// Flush writes what is waiting.
func (a *Active) Flush() error {
	a.mu.Lock()
	waiting := len(a.waiting)
	a.mu.Unlock()
	if waiting == 0 {
		return nil
	}
	return a.recordAll()
}

const heartbeat = 250 * time.Millisecond

// Attend keeps the log current until the context ends. It returns early with the reason if the run must stop.
func (a *Active) Attend(ctx context.Context) error {
	ticks := time.NewTicker(heartbeat)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		verdict := ErrLost
		err := a.each(database.SQL("SELECT stop_asked FROM partita_runs WHERE run = ? AND holder = ?", a.number(), database.Text(a.holder)), func(values [][]byte) error {
			if verdict = nil; number(values[0]) != 0 {
				verdict = ErrStopAsked
			}
			return nil
		})
		if err == nil && verdict == nil {
			err = a.Flush()
		}
		if err != nil {
			return err
		} else if verdict != nil {
			return verdict
		}
	}
}
