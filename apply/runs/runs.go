// Package runs is what an operator does with the ledger: look at runs, follow, stop and reset them.
package runs

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
)

// List returns the latest runs, newest first: of all, or of the job or the sequence of a name.
func List(l *ledger.Ledger, name string, most int) ([]*ledger.Run, error) {
	runs, err := l.Runs(name, most)
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = l.Live(runs[i])
	}
	return runs, err
}

func find(l *ledger.Ledger, number int64) (*ledger.Run, error) {
	run, err := l.Run(number)
	if err != nil {
		return nil, err
	}
	return l.Live(run)
}

// Detail is all that the ledger has of a run.
type Detail struct {
	*ledger.Run
	Steps  []*ledger.Step     `json:"steps"`
	Inputs []*ledger.Input    `json:"inputs"`
	Outbox []*ledger.Delivery `json:"outbox"`
	Log    []*ledger.Entry    `json:"log"`
}

// Show returns a run in detail.
func Show(l *ledger.Ledger, number int64) (d *Detail, err error) {
	d = &Detail{}
	if d.Run, err = find(l, number); err != nil {
		return nil, err
	}
	if d.Steps, err = l.Steps(number); err != nil {
		return nil, err
	}
	if d.Inputs, err = l.Inputs(number); err != nil {
		return nil, err
	}
	if d.Outbox, err = l.Outbox(number); err != nil {
		return nil, err
	}
	d.Log, err = l.Log(number, 0)
	return d, err
}

const lookEvery = 100 * time.Millisecond

// Follow calls f for each line of a run's log until the run ends, and returns it then.
func Follow(ctx context.Context, l *ledger.Ledger, number int64, f func(*ledger.Entry)) (*ledger.Run, error) {
	for seen := int64(0); ; {
		run, err := find(l, number)
		if err != nil {
			return nil, err
		}
		entries, err := l.Log(number, seen)
		for _, entry := range entries {
			f(entry)
			seen = entry.Line
		}
		if err != nil || run.Status != ledger.Running {
			return run, err
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(lookEvery):
		}
	}
}

// Stop asks a run to stop, wherever it is running, and waits for its end.
func Stop(ctx context.Context, l *ledger.Ledger, number int64) (*ledger.Run, error) {
	run, err := find(l, number)
	if err != nil {
		return nil, err
	} else if run.Status != ledger.Running {
		return nil, fmt.Errorf("run %d is not running: its status is %s", number, run.Status)
	}
	if err := l.AskStop(number); err != nil {
		return nil, err
	}
	return Follow(ctx, l, number, func(*ledger.Entry) {})
}

// holding calls f with a run that nobody else can change.
func holding(ctx context.Context, l *ledger.Ledger, number int64, f func(*ledger.Hold, *ledger.Run) error) (*ledger.Run, error) {
	run, err := l.Run(number)
	if err != nil {
		return nil, err
	}
	hold, err := l.Hold(ctx, run.Claim)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	if run, err = l.Run(number); err == nil {
		err = f(hold, run)
	}
	if err != nil {
		return nil, err
	}
	return l.Run(number)
}

// Settle ends the commits that a run left under way, and runs no step. With force it passes over what cannot be published, and says what.
func Settle(ctx context.Context, l *ledger.Ledger, number int64, force bool) (_ *ledger.Run, notices []string, _ error) {
	var passOver func(error)
	if force {
		passOver = func(err error) { notices = append(notices, "Passed over: "+err.Error()) }
	}
	run, err := holding(ctx, l, number, func(hold *ledger.Hold, run *ledger.Run) error {
		settled, err := apply.Settle(ctx, hold, run, passOver)
		if settled == 0 && err == nil {
			notices = append(notices, "It has no commit under way.")
		}
		return err
	})
	return run, notices, err
}

// Reset makes the next apply start from the first step. It undoes nothing, so without force it refuses where rows would be appended twice.
// For a batch, that takes all of its runs.
func Reset(ctx context.Context, l *ledger.Ledger, number int64, force bool) (*ledger.Run, error) {
	return holding(ctx, l, number, func(hold *ledger.Hold, run *ledger.Run) (err error) {
		runs := []*ledger.Run{run}
		if run.Status == ledger.Reset || run.Batch == nil && run.Status == ledger.Succeeded {
			return fmt.Errorf("run %d has nothing to reset: its status is %s", number, run.Status)
		} else if run.Batch != nil {
			runs, err = hold.History(run.Claim, math.MaxInt32)
		}
		for i := 0; i < len(runs) && err == nil; i++ {
			if _, err = apply.Settle(ctx, hold, runs[i], nil); err == nil && !force {
				err = refuseAppends(l, runs[i])
			}
		}
		// Oldest first, so that a reset which is cut short leaves the latest in force.
		for _, r := range slices.Backward(runs) {
			if r.Status = ledger.Reset; err == nil {
				err = hold.Update(r)
			}
		}
		return err
	})
}

func refuseAppends(l *ledger.Ledger, run *ledger.Run) error {
	steps, err := l.Steps(run.Number)
	for _, s := range steps {
		for _, w := range s.Wrote {
			if s.State == ledger.Done && w.Appended {
				return fmt.Errorf("run %d has appended rows to %s, and after a reset they would be appended again\nTake them out first, and then add --force", run.Number, w.File+w.Table)
			}
		}
	}
	return err
}
