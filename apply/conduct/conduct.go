// Package conduct decides which of a sequence's steps run, and when. A Performer runs them, and remembers how they ended.
package conduct

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/plan/sequence"
)

// Task is one running of a step.
type Task struct {
	Path       sequence.Path
	Step       *sequence.Step
	Spec       sequence.Spec // with its values; nil if it never had them
	Invocation string
	Memory     int64 // a job's share; 0 is no limit
}

// Performer is safe for concurrent use.
type Performer interface {
	// Checkpoint returns how a step ended, if it need not run again.
	Checkpoint(sequence.Path) *sequence.Outcome
	// Perform makes one try at a step, unless that only holds others. If it succeeds, it has recorded its checkpoint.
	Perform(context.Context, Task) (*sequence.Outcome, error)
	// Started tells that a step's turn has come.
	Started(Task)
	// Ended tells how a step ended.
	Ended(Task, Ending) error
	Log(sequence.Path, string)
}

// Ending is how a step ended.
type Ending struct {
	*sequence.Outcome
	Earlier bool // it is that of its checkpoint
	Keep    bool // it is a failure that is allowed, and so must become its checkpoint
}

// Settings is how a sequence is run.
type Settings struct {
	Performer
	Facts      expr.Facts
	Invocation string
	Memory     int64 // for all its jobs together; 0 is no limit
	// IsFatal tells the failures that must end the run, as they leave a step's end unknown.
	IsFatal func(error) bool
}

// conductor is one run.
type conductor struct {
	Settings
	memory *semaphore.Weighted
	abort  context.CancelCauseFunc
}

// frame is where a flow runs.
type frame struct {
	*performance
	path       sequence.Path
	known      sequence.Known
	rivals     int  // jobs that can run beside it
	forgetful  bool // its steps' checkpoints do not count
	invocation string
}

// performance is one running of a sequence.
type performance struct {
	plan     *sequence.Plan
	outer    *performance
	slots    *semaphore.Weighted // for its jobs
	handling *semaphore.Weighted // its handler runs for one failure at a time
	halted   atomic.Bool
	stop     context.CancelCauseFunc
}

func (p *performance) isHalted() bool { return p != nil && (p.halted.Load() || p.outer.isHalted()) }

// Run runs a sequence to its end. The outcome has its sums, even if it failed.
func Run(ctx context.Context, p *sequence.Plan, settings Settings) (*sequence.Outcome, error) {
	c := &conductor{Settings: settings, memory: semaphore.NewWeighted(settings.Memory)}
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)
	return c.sequence(ctx, p, frame{invocation: settings.Invocation})
}

func (c *conductor) sequence(ctx context.Context, p *sequence.Plan, f frame) (*sequence.Outcome, error) {
	f.performance = &performance{plan: p, outer: f.performance, slots: semaphore.NewWeighted(int64(p.Parallel)), handling: semaphore.NewWeighted(1)}
	f.known = sequence.Known{Facts: c.Facts}
	inner, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	f.stop = stop
	// A handler outlasts a terminate step, so that an earlier failure is still told of.
	return c.flow(inner, p.Flow, f, func(failure *Failure, known sequence.Known) (*sequence.Outcome, error) {
		return c.handle(ctx, f, failure, known)
	})
}

func (c *conductor) handle(ctx context.Context, f frame, failure *Failure, known sequence.Known) (*sequence.Outcome, error) {
	if len(f.plan.OnError.Steps) == 0 || f.handling.Acquire(ctx, 1) != nil {
		return &sequence.Outcome{}, nil
	}
	defer f.handling.Release(1)
	known.Failure = &sequence.Failure{Step: string(failure.Path), Outcome: failure.Outcome}
	f.known, f.forgetful, f.path = known, true, f.path.Step(sequence.HandlerName).Turn(strings.TrimPrefix(string(failure.Path), string(f.path)+"/"))
	handled := f.performance
	f.performance = &performance{plan: f.plan, slots: f.slots, stop: func(cause error) {
		handled.halted.Store(true)
		handled.stop(cause)
	}}
	return c.flow(ctx, f.plan.OnError, f, nil)
}

// Failure is a step that failed, and was not allowed to.
type Failure struct {
	Path sequence.Path
	*sequence.Outcome
	cause   error
	handled bool // some step followed it for that
}

func (f *Failure) Error() string { return fmt.Sprintf("step %s failed: %s", f.Path, f.Message) }
func (f *Failure) Unwrap() error { return f.cause }

// with returns a copy of what is known, with one more outcome.
func with(known sequence.Known, name string, o *sequence.Outcome) sequence.Known {
	outcomes := map[string]*sequence.Outcome{}
	maps.Copy(outcomes, known.Outcomes)
	known.Outcomes, outcomes[name] = outcomes, o
	return known
}

// Add counts a step's outcome towards that of whatever holds it.
func Add(sum, o *sequence.Outcome) {
	sum.Written, sum.Rejected = sum.Written+o.Written, sum.Rejected+o.Rejected
	if o.UserStatus != "" {
		sum.UserStatus = o.UserStatus
	}
	if o.Status == sequence.Warning || o.Status == sequence.Failed {
		sum.Status = sequence.Warning
	}
}
