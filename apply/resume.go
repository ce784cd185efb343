package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
)

// open decides whether an apply starts a run, goes on with one, or has nothing to do.
func (a *applier) open(ctx context.Context, hold *ledger.Hold, o *opening) error {
	if done, err := a.redeemed(ctx, hold, o); done || err != nil {
		return err
	} else if !hold.Claim.Resumes() {
		return a.acknowledge(ctx, hold, o)
	}
	history, err := hold.History(hold.Claim, 1)
	if err != nil || len(history) == 0 || hold.Claim.Batch == nil && history[0].Status == ledger.Succeeded {
		return err
	}
	last := history[0]
	if o.past, err = a.settled(ctx, hold, last); err != nil {
		return err
	}
	if hold.Claim.Batch == nil {
		if given := slices.DeleteFunc(differing(o.Parameters, last), func(b *lang.Binding) bool { return b.From != "--set" }); len(given) > 0 {
			return fmt.Errorf("run %d of %s is unfinished, and had another %s\nApply it without that --set to resume it, or give it up with: partita runs reset %d",
				last.Number, hold.Claim, namesOf(given), last.Number)
		}
		return o.resume(last)
	}
	changes, err := o.past.Changes(ctx, a.ledger.Vault)
	switch {
	case err != nil:
		return err
	case a.Correction != "" && (len(changes) > 0 || a.Correction != last.Correction && (o.Header == a.asked || o.digest() != last.Definition)):
		// Otherwise this is that correction's own retry, or a step's batch that it is not about.
		return a.correct(hold, o, last, changes)
	case len(changes) > 0:
		return fmt.Errorf("the batch %s has inputs that have changed since run %d read them:\n%w\nPut them back, or say why they may differ with --correction \"REASON\"",
			hold.Claim, last.Number, intake.Describe(changes))
	case last.Status != ledger.Succeeded:
		return o.resume(last)
	}
	o.resumed, o.Run, o.Already = last, last.Number, true
	if o.reportDefinition(last); len(differing(o.Parameters, last)) > 0 {
		o.notice("It ran with other values of %s.", namesOf(differing(o.Parameters, last)))
	}
	return nil
}

// redeemed finds the run that has succeeded under the apply's ticket, if a cluster lost the news of that and tries again.
func (a *applier) redeemed(ctx context.Context, hold *ledger.Hold, o *opening) (bool, error) {
	const mostSince = 100
	if a.Ticket == "" || o.Header != a.asked {
		return false, nil
	}
	history, err := hold.History(hold.Claim, mostSince)
	i := slices.IndexFunc(history, func(run *ledger.Run) bool { return run.Ticket == a.Ticket && run.Status == ledger.Succeeded })
	if i < 0 {
		return false, err
	}
	o.resumed, o.Run, o.Already = history[i], history[i].Number, true
	o.notice("Run %d had succeeded when its worker was lost, and with it the report.", o.Run)
	o.past, err = a.settled(ctx, hold, history[i])
	return true, err
}

func namesOf(bindings []*lang.Binding) string {
	names := make([]string, len(bindings))
	for i, b := range bindings {
		names[i] = b.Name
	}
	return strings.Join(names, ", ")
}

// acknowledge finishes a job that reached its commit with the same parameters, in place of running it again.
func (a *applier) acknowledge(ctx context.Context, hold *ledger.Hold, o *opening) error {
	runs, err := hold.Unacknowledged(hold.Claim)
	i := slices.IndexFunc(runs, func(run *ledger.Run) bool { return len(differing(o.Parameters, run)) == 0 })
	if i < 0 {
		return err
	}
	past, err := a.settled(ctx, hold, runs[i])
	if err != nil || past.Steps[0].State != ledger.Done {
		return err
	}
	o.resumed, o.past, o.Already = runs[i], past, true
	o.notice("Run %d, of %s, had been cut short in its commit. That is now finished, and no input was read. To load again, apply again.",
		runs[i].Number, runs[i].Started.Format("2006-01-02 15:04 UTC"))
	return nil
}

// settled ends the commits that a run left under way, and returns what it has done.
func (a *applier) settled(ctx context.Context, hold *ledger.Hold, run *ledger.Run) (past intake.Batch, err error) {
	if _, err := Settle(ctx, hold, run, nil); err != nil {
		return past, err
	}
	if past.Steps, err = hold.Steps(run.Number); err != nil {
		return past, err
	}
	if past.Inputs, err = hold.Inputs(run.Number); err != nil {
		return past, err
	}
	past.Outbox, err = hold.Outbox(run.Number)
	return past, err
}

func (o *opening) resume(run *ledger.Run) (err error) {
	overruled := differing(o.Parameters, run)
	if o.subject, err = o.with(WithOriginal(o.Options, run.Parameters)); err != nil {
		return err
	}
	if changed := differing(o.Parameters, run); len(changed) > 0 {
		return fmt.Errorf("run %d is unfinished, and %s had another value, from the environment, which the ledger does not keep\nSet it as it was, or give the run up with: partita runs reset %d",
			run.Number, namesOf(changed), run.Number)
	}
	o.resumed, o.Resumed = run, true
	fate := "was " + string(run.Status)
	if run.Status == ledger.Failed {
		fate = "failed"
	}
	if o.notice("Resuming run %d, which %s.", run.Number, fate); len(overruled) > 0 {
		o.notice("It keeps its original values of %s. To start afresh with the new ones: partita runs reset %d", namesOf(overruled), run.Number)
	}
	o.reportDefinition(run)
	return nil
}

func (o *opening) reportDefinition(run *ledger.Run) {
	if o.digest() == run.Definition {
		return
	}
	o.notice("The definition has changed since run %d began.", run.Number)
	var paths []string
	for _, step := range o.past.Steps {
		if step.State == ledger.Done && step.Path != "" && o.redefined(step) {
			paths = append(paths, string(step.Path))
		}
	}
	if paths != nil {
		o.notice("These steps are done, and are not run again as they now are: %s.", strings.Join(paths, ", "))
	}
}

// planned returns the step that a path leads to now, if any.
func (s subject) planned(path sequence.Path) *sequence.Step {
	if s.sequence != nil {
		if steps := s.sequence.Trace(path); steps != nil {
			return steps[len(steps)-1]
		}
	}
	return nil
}

func (s subject) redefined(step *ledger.Step) bool {
	now := s.planned(step.Path)
	return now != nil && now.Digest() != step.Definition
}
