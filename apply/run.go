package apply

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// subject is what a run is of: a job or a sequence.
type subject struct {
	*plan.Header
	job      *plan.Plan
	sequence *sequence.Plan
}

// with returns the subject as planned with other options.
func (s subject) with(options plan.Options) (_ subject, err error) {
	if s.job != nil {
		if s.job, err = Replanned(s.Header, options, plan.Build); err == nil {
			s.Header = &s.job.Header
		}
	} else if s.sequence, err = Replanned(s.Header, options, sequence.Build); err == nil {
		s.Header = &s.sequence.Header
	}
	return s, err
}

func (s subject) digest() string { return s.Definition.Digest() }

// Standing is how an apply stands to earlier ones.
type Standing struct {
	Run     int64   `json:"run"`
	Batch   *string `json:"batch,omitempty"`
	Resumed bool    `json:"resumed,omitempty"`
	// Already is set where an earlier run had done the work, so that at most its commit was finished.
	Already bool     `json:"already_applied,omitempty"`
	Notices []string `json:"notices,omitempty"`

	sum  *sequence.Outcome // of the checkpoints that it began with
	sole *sequence.Outcome // a job's checkpoint
}

// runner is one attempt at a run.
type runner struct {
	*applier
	*ledger.Active
	hold *ledger.Hold

	mu    sync.Mutex
	batch intake.Batch
	done  map[sequence.Path]*ledger.Step
}

// opening is what an apply has decided to do.
type opening struct {
	subject
	past intake.Batch // what the run begins with
	Standing
	resumed *ledger.Run // nil for a new run
	fresh   ledger.Run
}

func (o *opening) notice(format string, args ...any) {
	o.Notices = append(o.Notices, fmt.Sprintf(format, args...))
}

// run holds a subject's claim while work does what is left of it. There is no standing if that never began.
func (a *applier) run(ctx context.Context, s subject, invocation string, work func(context.Context, *runner, subject) error) (*Standing, error) {
	claim := ledger.Claim{Name: s.Definition.Address(), Invocation: invocation}
	if s.Batch != nil {
		claim.Batch = new(s.Batch.String())
	}
	s.Hide(a.ledger.Vault)
	hold, err := a.ledger.Hold(ctx, claim)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	o := &opening{subject: s, Standing: Standing{Batch: claim.Batch}}
	if err := a.open(ctx, hold, o); err != nil {
		return nil, err
	}
	r := &runner{applier: a, hold: hold, batch: o.past, done: map[sequence.Path]*ledger.Step{}}
	o.sum = &sequence.Outcome{Status: sequence.OK}
	for _, step := range o.past.Steps {
		if step.State == ledger.Done {
			r.done[step.Path] = step
			conduct.Add(o.sum, step.Outcome)
		}
	}
	if o.sole = r.Checkpoint(""); o.resumed != nil && o.resumed.Status == ledger.Succeeded {
		return &o.Standing, nil
	}
	if r.Active, err = o.begin(hold, a.Ticket); err != nil {
		return nil, err
	}
	if o.Run = r.Run.Number; a.Started != nil && s.Header == a.asked {
		a.Started(o.Run)
	}
	for _, notice := range o.Notices {
		r.Active.Log("", notice)
	}
	return &o.Standing, r.attend(ctx, func(ctx context.Context) error {
		err := work(ctx, r, o.subject)
		// A run that began as another version, or that was pointed at other files, vouches for nothing.
		if err == nil && len(o.Options.Bound) == 0 && lang.Release(o.Definition.WithCalled()) == r.Run.Release {
			r.Prove(logicOf(o.Definition))
		}
		return err
	})
}

func logicOf(j *lang.Job) (all []ledger.Logic) {
	for _, unit := range j.WithCalled() {
		all = append(all, ledger.Logic{Name: unit.Address(), Digest: unit.Logic()})
	}
	return all
}

func (o *opening) begin(hold *ledger.Hold, ticket string) (*ledger.Active, error) {
	if cmp.Or(o.resumed, &o.fresh).Ticket = ticket; o.resumed != nil {
		return hold.Resume(o.resumed)
	}
	if err := requireValues(o.Header); err != nil {
		return nil, err
	}
	run := &o.fresh
	run.ID, run.Definition, run.Release = rand.Text(), o.digest(), lang.Release(o.Definition.WithCalled())
	run.Started, run.Parameters = time.Now().UTC(), stored(o.Parameters, run.ID)
	return hold.Start(run, o.past.Steps, o.past.Inputs, o.past.Outbox)
}

// attend does the work until it ends or the ledger says that it must, and records the end.
func (r *runner) attend(ctx context.Context, work func(context.Context) error) error {
	working, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { stop(r.Attend(working)) })
	err := work(working)
	cause := context.Cause(working)
	stop(nil)
	watching.Wait()
	status, message := ledger.Succeeded, ""
	if err != nil {
		if status = ledger.Failed; cause != nil && !errors.Is(err, commit.ErrUnfinished) {
			status, err = ledger.Stopped, fmt.Errorf("stopped: %w", cause)
		}
		message = err.Error()
	}
	if ended := r.End(status, message); err == nil && ended != nil {
		return r.confirmEnd(ctx, ended)
	}
	return err
}

// confirmEnd asks anew whether a run's success was recorded. If it was, a failure would have a scheduler load the rows again.
func (r *runner) confirmEnd(ctx context.Context, cause error) error {
	again, err := ledger.Open(context.WithoutCancel(ctx), r.Settings)
	var run *ledger.Run
	if err == nil {
		defer again.Close()
		run, err = again.Run(r.Run.Number)
	}
	switch {
	case err == nil && run.Status == ledger.Succeeded:
		return nil
	case err != nil && !r.Run.Resumes():
		cause = fmt.Errorf("%w\nAll the rows are in. If partita runs shows run %d as succeeded, do not apply it again. Otherwise", cause, r.Run.Number)
	}
	return fmt.Errorf("%w\n%w", cause, commit.ErrUnfinished)
}

// Checkpoint returns how a step ended, if it is done.
func (r *runner) Checkpoint(path sequence.Path) *sequence.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if step := r.done[path]; step != nil {
		return step.Outcome
	}
	return nil
}

func (r *runner) noteDone(step *ledger.Step) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done[step.Path] = step
}

// Log adds a line to the run's log.
func (r *runner) Log(path sequence.Path, text string) {
	if entry := r.Active.Log(path, text); r.Options.Log != nil {
		r.Options.Log(entry)
	}
}
