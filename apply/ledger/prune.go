package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/partita-etl/partita/engine/database"
)

// Pruned is what Prune removed.
type Pruned struct {
	Runs    int `json:"runs"`    // altogether
	Batches int `json:"batches"` // runs that lost only their logs and saved copies
}

// Prune removes the runs that ended before a time, unless one can still be resumed or has a commit to acknowledge.
// A batch keeps what stops it from being loaded twice.
func (l *Ledger) Prune(before time.Time) (pruned Pruned, _ error) {
	runs, err := l.runs(database.SQL("status <> 'running' ORDER BY run DESC"))
	if err != nil {
		return pruned, err
	}
	var statements []database.Statement
	superseded := map[string]bool{}
	for _, run := range runs {
		over, err := l.isOver(run, superseded[run.String()])
		if superseded[run.String()] = superseded[run.String()] || run.Status != Reset; err != nil {
			return Pruned{}, err
		}
		if !over || run.Started.After(before) || run.Ended.After(before) {
			continue
		}
		tables := []string{"partita_log", "partita_saved"}
		if run.Batch != nil && run.Status != Reset {
			pruned.Batches++
		} else {
			tables, pruned.Runs = append(tables, "partita_steps", "partita_inputs", "partita_outbox", "partita_runs"), pruned.Runs+1
		}
		for _, table := range tables {
			statements = append(statements, database.SQL("DELETE FROM ? WHERE run = ?", database.Name{table}, database.Int(run.Number)))
		}
	}
	for some := range slices.Chunk(statements, 6000) {
		if err := l.write(func(ctx context.Context) error { return l.run(ctx, some...) }); err != nil {
			return Pruned{}, err
		}
	}
	return pruned, nil
}

// isOver reports whether no apply will come back to a run.
func (l *Ledger) isOver(run *Run, superseded bool) (bool, error) {
	if run.Status == Succeeded || run.Status == Reset {
		return true, nil
	}
	if run.Resumes() {
		return superseded, nil
	}
	step, err := l.Step(run.Number, "")
	return step == nil || !step.Pending() && step.State != Done, err
}
