package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/user"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/fault"
)

// Hold is the lock of a claim. Only its holder may start, resume or change that claim's runs.
type Hold struct {
	*Ledger
	Claim   Claim
	Release func()
}

// ErrHeld says that another run has a claim.
var ErrHeld = errors.New("is being run already")

// grace lets a server notice that a holder has died, and a look at the lock pass.
const grace = 500 * time.Millisecond

// Hold takes a claim's lock, and with it every run that an earlier holder left, which that one can then no longer commit.
func (l *Ledger) Hold(ctx context.Context, c Claim) (*Hold, error) {
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	unlock, err := l.Lock(ctx, c.String(), func() {})
	if err != nil {
		return nil, err
	}
	left, err := l.runs(database.SQL("claim = ? AND status = 'running' ORDER BY run DESC", database.Text(c.String())))
	if unlock == nil && len(left) > 0 {
		return nil, fault.Temporary(fmt.Errorf("%s %w, as run %d, by %s; wait for it to end, or stop it with partita runs stop %d", c, ErrHeld, left[0].Number, left[0].By, left[0].Number))
	} else if unlock == nil {
		return nil, fault.Temporary(fmt.Errorf("%s %w; wait for it to end", c, ErrHeld))
	}
	h := &Hold{l, c, unlock}
	for i := 0; i < len(left) && err == nil; i++ {
		left[i].Status = Interrupted
		err = h.Update(left[i])
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return h, nil
}

func updated(run *Run, holder string) database.Statement {
	return database.SQL("UPDATE partita_runs SET status = ?, holder = ?, stop_asked = 0, record = ? WHERE run = ?",
		database.Text(string(run.Status)), database.Text(holder), encoded(run), database.Int(run.Number))
}

// Update changes a run that nobody is running.
func (h *Hold) Update(run *Run) error {
	return h.write(func(ctx context.Context) error { return h.run(ctx, updated(run, "")) })
}

// Start records a new run, which begins with some of another's checkpoints, inputs and deliveries.
func (h *Hold) Start(run *Run, steps []*Step, inputs []*Input, outbox []*Delivery) (*Active, error) {
	run.Claim, run.Environment, run.Status, run.Attempts, run.By = h.Claim, h.Environment, Running, 1, whoAmI()
	a := &Active{Ledger: h.Ledger, Run: run, holder: rand.Text()}
	return a, h.write(func(ctx context.Context) error {
		row, err := database.First(ctx, h.conn, database.SQL("UPDATE partita_ledger SET last_run = last_run + 1 RETURNING last_run"))
		if err != nil {
			return err
		}
		run.Number = number([]byte(row[0]))
		statements := []database.Statement{database.SQL("INSERT INTO partita_runs VALUES (?, ?, ?, ?, ?, ?, 0, ?)", database.Int(run.Number), database.Text(h.Environment),
			database.Text(run.Name), database.Text(h.Claim.String()), database.Text(string(run.Status)), database.Text(a.holder), encoded(run))}
		for _, s := range steps {
			statements = append(statements, a.stepStatement(s))
		}
		for _, d := range outbox {
			statements = append(statements, a.deliveryStatement(d))
		}
		for _, in := range inputs {
			statements = append(statements, a.inputStatement(in))
			for _, name := range in.copies() {
				statements = append(statements, database.SQL("UPDATE partita_saved SET run = ? WHERE copy = ?", database.Int(run.Number), database.Text(name)))
			}
		}
		return h.run(ctx, statements...)
	})
}

// Resume makes an unfinished run this holder's.
func (h *Hold) Resume(run *Run) (*Active, error) {
	run.Status, run.Attempts, run.By, run.Ended, run.Message = Running, run.Attempts+1, whoAmI(), time.Time{}, ""
	run.Resumed = time.Now().UTC()
	return h.Visit(run)
}

// Visit lets this holder finish a run's commits. The run stays as unfinished as it is.
func (h *Hold) Visit(run *Run) (*Active, error) {
	a := &Active{Ledger: h.Ledger, Run: run, holder: rand.Text()}
	return a, h.write(func(ctx context.Context) error {
		if err := h.run(ctx, updated(run, a.holder)); err != nil {
			return err
		}
		row, err := database.First(ctx, h.conn, database.SQL("SELECT max(line) FROM partita_log WHERE run = ?", database.Int(run.Number)))
		if err == nil {
			a.lines = number([]byte(row[0]))
		}
		return err
	})
}

func whoAmI() string {
	host, _ := os.Hostname()
	if me, err := user.Current(); err == nil {
		host = me.Username + "@" + host
	}
	if actor := cmp.Or(os.Getenv("GITHUB_TRIGGERING_ACTOR"), os.Getenv("GITLAB_USER_LOGIN")); actor != "" {
		host = actor + " as " + host
	}
	return fmt.Sprintf("%s, process %d", host, os.Getpid())
}

// AskStop asks a running run's holder to stop it.
func (l *Ledger) AskStop(run int64) error {
	return l.write(func(ctx context.Context) error {
		return l.run(ctx, database.SQL("UPDATE partita_runs SET stop_asked = 1 WHERE run = ?", database.Int(run)))
	})
}
