package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/plan/sequence"
)

func (l *Ledger) runs(where database.Statement) ([]*Run, error) {
	return records[Run](l, database.SQL("SELECT record FROM partita_runs WHERE environment = ? AND ?", database.Text(l.Environment), where))
}

// Runs returns the latest runs, newest first: of all, or of the job or the sequence of a name.
func (l *Ledger) Runs(name string, most int) ([]*Run, error) {
	named := database.SQL("1 = 1")
	if name != "" {
		named = database.SQL("name IN (?, ?, ?)", database.Text(name), database.Text("job."+name), database.Text("sequence."+name))
	}
	return l.runs(database.SQL("? ORDER BY run DESC LIMIT ?", named, database.Int(int64(most))))
}

// Run returns the run of a number.
func (l *Ledger) Run(number int64) (*Run, error) {
	found, err := l.runs(database.SQL("run = ?", database.Int(number)))
	if len(found) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("there is no run %d here; partita runs lists those of the environment", number))
	}
	return found[0], err
}

// History returns the latest runs of a claim that have not been reset, newest first.
func (l *Ledger) History(c Claim, most int) ([]*Run, error) {
	return l.runs(database.SQL("claim = ? AND status <> ? ORDER BY run DESC LIMIT ?", database.Text(c.String()), database.Text(string(Reset)), database.Int(int64(most))))
}

// Unacknowledged returns the runs of a job's claim that reached their commit, but not their end. The newest is first.
func (l *Ledger) Unacknowledged(c Claim) ([]*Run, error) {
	return l.runs(database.SQL("claim = ? AND status IN ('running', 'interrupted', 'failed', 'stopped') AND "+
		"EXISTS (SELECT 1 FROM partita_steps s WHERE s.run = partita_runs.run AND state IN ('prepared', 'decided', 'done')) ORDER BY run DESC", database.Text(c.String())))
}

// Steps returns a run's steps, in the order that they started.
func (l *Ledger) Steps(run int64) ([]*Step, error) {
	steps, err := records[Step](l, database.SQL("SELECT record FROM partita_steps WHERE run = ?", database.Int(run)))
	slices.SortFunc(steps, func(a, b *Step) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.Path, b.Path)) })
	return steps, err
}

// StepsRunning returns the steps of all runs that have run a claim.
func (l *Ledger) StepsRunning(c Claim) ([]*Step, error) {
	text := database.Text(`"runs":` + string(JSON(new(c.String()))))
	steps, err := records[Step](l, database.SQL("SELECT s.record FROM partita_steps s WHERE replace(s.record, ?, '') <> s.record AND "+
		"(SELECT environment FROM partita_runs r WHERE r.run = s.run) = ? ORDER BY s.run", text, database.Text(l.Environment)))
	return slices.DeleteFunc(steps, func(s *Step) bool { return s.Runs != c.String() || s.State == Skipped }), err
}

// Step returns one of a run's steps, or nil.
func (l *Ledger) Step(run int64, path sequence.Path) (*Step, error) {
	found, err := records[Step](l, database.SQL("SELECT record FROM partita_steps WHERE run = ? AND path = ?", database.Int(run), database.Text(string(path))))
	return append(found, nil)[0], err
}

// Pending returns the environment's steps whose commits are under way, oldest first.
func (l *Ledger) Pending() ([]*Step, error) {
	return records[Step](l, database.SQL("SELECT s.record FROM partita_steps s WHERE state IN ('prepared', 'decided') AND "+
		"(SELECT environment FROM partita_runs r WHERE r.run = s.run) = ? ORDER BY s.run", database.Text(l.Environment)))
}

// Inputs returns what a run has read.
func (l *Ledger) Inputs(run int64) ([]*Input, error) {
	return records[Input](l, database.SQL("SELECT record FROM partita_inputs WHERE run = ? ORDER BY path, source", database.Int(run)))
}

// Outbox returns a run's deliveries.
func (l *Ledger) Outbox(run int64) ([]*Delivery, error) {
	all, err := records[Delivery](l, database.SQL("SELECT record FROM partita_outbox WHERE run = ?", database.Int(run)))
	slices.SortFunc(all, func(a, b *Delivery) int { return a.Started.Compare(b.Started) })
	return all, err
}

// Log returns a run's log, from after a line on.
func (l *Ledger) Log(run, after int64) ([]*Entry, error) {
	return records[Entry](l, database.SQL("SELECT record FROM partita_log WHERE run = ? AND line > ? ORDER BY line", database.Int(run), database.Int(after)))
}

// HighestKey returns the last stored key of a name that was given out, or "".
func (l *Ledger) HighestKey(name string) (highest string, _ error) {
	err := l.each(database.SQL("SELECT highest FROM partita_keys WHERE environment = ? AND name = ?", database.Text(l.Environment), database.Text(name)), func(values [][]byte) error {
		highest = string(values[0])
		return nil
	})
	return highest, err
}

// Live returns a run with the status that it really has: one that is running with no holder is interrupted.
func (l *Ledger) Live(run *Run) (*Run, error) {
	if run.Status != Running {
		return run, nil
	}
	unlock, err := l.TryLock(run.String())
	if unlock == nil {
		return run, err
	}
	defer unlock()
	if run, err = l.Run(run.Number); err == nil && run.Status == Running { // it may have ended just now
		run.Status = Interrupted
	}
	return run, err
}
