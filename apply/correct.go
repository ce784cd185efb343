package apply

import (
	"fmt"
	"math"
	"slices"

	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// correct makes an apply a new run of a batch. It keeps the checkpoints that nothing which has changed can have touched.
func (a *applier) correct(hold *ledger.Hold, o *opening, last *ledger.Run, changes []intake.Change) error {
	stale := o.staleSteps(last, changes)
	past := &o.past
	past.Steps = slices.DeleteFunc(past.Steps, func(s *ledger.Step) bool { return s.State != ledger.Done || stale(s) })
	kept := func(path sequence.Path) bool {
		return slices.ContainsFunc(past.Steps, func(s *ledger.Step) bool { return s.Path == path })
	}
	past.Inputs = slices.DeleteFunc(past.Inputs, func(in *ledger.Input) bool { return !kept(in.Path) })
	past.Outbox = slices.DeleteFunc(past.Outbox, func(d *ledger.Delivery) bool { return !kept(d.Path) })
	history, err := hold.History(hold.Claim, math.MaxInt32)
	for i := 0; i < len(history) && err == nil; i++ {
		var steps []*ledger.Step
		steps, err = hold.Steps(history[i].Number)
		for _, s := range steps {
			if s.State == ledger.Done && !kept(s.Path) && s.Intent != nil && s.Intent.Consumed != nil {
				return fmt.Errorf("the correction is refused: run %d has consumed messages from %s, which it could not read again\n"+
					"If the targets may do without them, or they have been put back: partita runs reset %d --force", history[i].Number, s.Intent.Consumed[0].Place, last.Number)
			}
			if place := o.appendsAgain(s); s.State == ledger.Done && !kept(s.Path) && place != "" {
				return fmt.Errorf("the correction is refused: run %d has written the batch's rows to %s, and they would be appended a second time\n"+
					"Make that target an upsert, or a replace with a where. Or take the rows out yourself, and then: partita runs reset %d --force", history[i].Number, place, last.Number)
			}
		}
	}
	o.fresh.Correction, o.fresh.Corrects = a.Correction, last.Number
	if o.notice("Correcting run %d: %s", last.Number, a.Correction); len(changes) > 0 {
		o.notice("These inputs have changed:\n%s", intake.Describe(changes))
	}
	return err
}

// staleSteps tells the steps that must run again: those whose inputs or definitions have changed, and all that may have used their work.
// Where nothing is known to have changed, that is all of them.
func (o *opening) staleSteps(last *ledger.Run, changes []intake.Change) func(*ledger.Step) bool {
	var causes []*ledger.Step
	for _, s := range o.past.Steps {
		if s.State == ledger.Done && o.redefined(s) || slices.ContainsFunc(changes, func(c intake.Change) bool { return c.Path == s.Path }) {
			causes = append(causes, s)
		}
	}
	everything := o.sequence == nil || len(differing(o.Parameters, last)) > 0 || len(changes) == 0 && causes == nil
	return func(s *ledger.Step) bool {
		planned := o.planned(s.Path)
		return everything || planned == nil || !planned.Checkpointed() || slices.ContainsFunc(causes, func(cause *ledger.Step) bool {
			return !s.Started.Before(cause.Started) && o.sequence.Depends(s.Path, cause.Path)
		})
	}
}

// appendsAgain returns a place that a step has written rows to and would now append to, or "".
func (o *opening) appendsAgain(s *ledger.Step) string {
	job := o.job
	if planned := o.planned(s.Path); planned != nil && planned.Checkpointed() {
		switch spec := planned.Spec.(type) {
		case *sequence.Job:
			if spec.Plan.Batch == nil { // otherwise its own run decides
				job = spec.Plan
			}
		case *sequence.SQL:
			if spec.Appends && s.Outcome != nil && s.Outcome.Written > 0 {
				return spec.Database.Name + ", in the step " + string(s.Path)
			}
		}
	}
	for _, w := range s.Wrote {
		if job != nil && w.Rows > 0 && slices.ContainsFunc(job.Stages, func(target *stage.Stage) bool { return appendsTo(target, w) }) {
			return w.File + w.Table
		}
	}
	return ""
}

// appendsTo goes by the target's name too, since its path may wait for a value.
func appendsTo(target *stage.Stage, w ledger.Written) bool {
	if target.Role != "target" {
		return false
	}
	now := writtenBy(target)
	return now.Appended && (now.Target == w.Target || now.File == w.File && now.Database == w.Database && now.Table == w.Table)
}

// writtenBy returns a target's place, as the ledger keeps it.
func writtenBy(target *stage.Stage) ledger.Written {
	if target.Delivery != nil && target.Table == nil { // nothing says that it can take them back
		return ledger.Written{Target: target.Address(), Database: "another system", Table: "the " + target.Delivery.Act + " of " + target.Address(), Appended: true}
	} else if target.File != nil {
		return ledger.Written{Target: target.Address(), File: target.File.Shown(), Appended: target.File.Mode == stage.Append}
	}
	place, _ := plan.PlaceOf(target, "")
	return ledger.Written{Target: target.Address(), Database: place.Within, Table: place.Name, Appended: target.Table.Mode == database.Append}
}
