package apply

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/plan/sequence"
)

// Settle ends the commits that a run left under way, and returns how many there were.
// With force, whatever cannot be published is passed over, and force is told of it.
func Settle(ctx context.Context, hold *ledger.Hold, run *ledger.Run, force func(error)) (int, error) {
	set := publish.NewSet(hold.Vault, hold.Watch)
	defer set.Close()
	return settleRun(ctx, hold, run, set, force)
}

func settleRun(ctx context.Context, hold *ledger.Hold, run *ledger.Run, set *publish.Set, force func(error)) (int, error) {
	pending, err := hold.Pending()
	if pending = slices.DeleteFunc(pending, func(s *ledger.Step) bool { return s.Run != run.Number }); len(pending) == 0 {
		return 0, err
	}
	active, err := hold.Visit(run)
	for i := 0; i < len(pending) && err == nil; i++ {
		err = settleStep(ctx, &commit.Commit{Run: active, Step: pending[i], Files: set, Force: force})
	}
	if err != nil {
		return 0, fmt.Errorf("run %d was cut short in a commit, which cannot be finished: %w\nOnly if that cannot be mended, pass over it with: partita runs settle %d --force", run.Number, err, run.Number)
	}
	return len(pending), nil
}

func settleStep(ctx context.Context, c *commit.Commit) error {
	c.Run.Log(c.Step.Path, "settling a commit that was cut short")
	if err := c.Settle(ctx); !commit.Undone(err) {
		return err
	}
	return nil
}

// clearWay ends the pending commits that a step would otherwise overtake, with the locks of its files held.
// It returns the step's outcome if one of them was its own, from an earlier try.
func (r *runner) clearWay(ctx context.Context, path sequence.Path, set *publish.Set, way way) (*sequence.Outcome, error) {
	pending, err := r.Pending()
	for i := 0; i < len(pending) && err == nil; i++ {
		step := pending[i]
		blocks := slices.ContainsFunc(step.Intent.Files, set.Holds) || slices.ContainsFunc(way.keys, step.Intent.Moves)
		if step.Run == r.Run.Number && step.Path == path {
			if err = settleStep(ctx, &commit.Commit{Run: r.Active, Step: step, Files: set}); step.State == ledger.Done {
				r.noteDone(step)
				return step.Outcome, nil
			}
		} else if blocks || way.crosses(step) {
			err = r.settleOther(ctx, step, set, blocks)
		}
	}
	return nil, err
}

// settleOther leaves a live run to end its own commit, unless the step cannot go on before that.
func (r *runner) settleOther(ctx context.Context, step *ledger.Step, set *publish.Set, blocks bool) error {
	run, err := r.ledger.Run(step.Run)
	if err == nil {
		run, err = r.ledger.Live(run)
	}
	if err != nil || run.Status == ledger.Running && !blocks {
		return err
	}
	hold := r.hold // an earlier run of a job may have had other parameters
	if run.String() != r.Run.String() || run.Number == r.Run.Number {
		switch hold, err = r.ledger.Hold(ctx, run.Claim); {
		case errors.Is(err, ledger.ErrHeld) && !blocks:
			return nil
		case err != nil:
			return fmt.Errorf("run %d has a commit to finish first: %w", run.Number, err)
		}
		defer hold.Release()
	}
	if run, err = hold.Run(step.Run); err == nil {
		_, err = settleRun(ctx, hold, run, set, nil)
	}
	return err
}

// way is what a step uses, besides the files that it writes.
type way struct {
	job       *ledger.Job
	keys      []string // the names of its stored keys, and of the places that it consumes from
	databases []string // their identities
	patterns  []string // of the files that it reads
}

// crosses reports whether a step should see a pending commit's end first.
func (w way) crosses(step *ledger.Step) bool {
	reads := func(staged publish.Staged) bool {
		return slices.ContainsFunc(w.patterns, func(pattern string) bool {
			return doublestar.MatchUnvalidated(filepath.ToSlash(filepath.Clean(pattern)), filepath.ToSlash(filepath.Clean(staged.Name)))
		})
	}
	return w.job != nil && step.Job != nil && w.job.Name == step.Job.Name || slices.ContainsFunc(step.Intent.Files, reads) ||
		slices.ContainsFunc(step.Intent.Databases, func(e database.Endpoint) bool { return slices.Contains(w.databases, e.Identity()) })
}
