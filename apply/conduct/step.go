package conduct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/plan/sequence"
)

// The codes of a failure that has none of its own.
const (
	codeFailed     = 1
	codeNotStarted = -1
	codeTimedOut   = 124
)

// step runs a step whose turn has come. unready is why its condition could not be told, if it could not.
func (c *conductor) step(ctx context.Context, f frame, task Task, unready error) (*sequence.Outcome, error) {
	s := task.Step
	if f.forgetful = f.forgetful || !s.Checkpointed(); !f.forgetful && unready == nil {
		if o := c.Checkpoint(task.Path); o != nil {
			return o, c.Ended(task, Ending{Outcome: o, Earlier: true})
		}
	}
	o, err := &sequence.Outcome{Code: codeNotStarted}, unready
	var spec sequence.Spec
	if err == nil {
		spec, err = s.Bind(&f.known)
	}
	if err == nil {
		task.Spec, f.rivals = spec, f.rivals+s.RivalJobs()
		o, err = c.retried(ctx, f, task)
	}
	if err == nil {
		return o, c.Ended(task, Ending{Outcome: o})
	}
	failed := *cmp.Or(o, &sequence.Outcome{})
	failed.Status, failed.Code, failed.Message = sequence.Failed, cmp.Or(failed.Code, codeFailed), err.Error()
	failure := &Failure{Path: task.Path, Outcome: &failed, cause: err}
	_, terminates := spec.(*sequence.Terminate)
	if inner, ok := errors.AsType[*Failure](err); ok {
		// Whoever is told of it hears of the step that really failed.
		failure = &Failure{Path: inner.Path, Outcome: inner.Outcome, cause: inner.cause, handled: inner.handled && s.Inner != nil}
		failed.Code = inner.Code
	}
	if c.IsFatal(err) {
		c.abort(errors.New("step " + string(task.Path) + " left the run in doubt"))
	}
	allowed := s.Spec.Settings().AllowFailure.Value && ctx.Err() == nil && !terminates
	if err := c.Ended(task, Ending{Outcome: &failed, Keep: allowed}); err != nil || allowed {
		return &failed, err
	}
	return &failed, failure
}

const (
	usualRetryDelay   = 10 * time.Second
	longestRetryDelay = 15 * time.Minute
)

func (c *conductor) retried(ctx context.Context, f frame, task Task) (*sequence.Outcome, error) {
	settings := task.Spec.Settings()
	delay := cmp.Or(settings.RetryDelay.Value, usualRetryDelay)
	for try := 0; ; try, delay = try+1, max(min(2*delay, longestRetryDelay), delay) {
		o, err := c.try(ctx, f, task)
		passing, temporary := errors.AsType[*fault.Passing](err)
		if !temporary || try == settings.Retries.Value || ctx.Err() != nil {
			return o, err
		}
		wait := max(delay, min(passing.After, longestRetryDelay))
		c.Log(task.Path, fmt.Sprintf("try %d of %d failed, and the next is in %s: %s", try+1, settings.Retries.Value+1, wait, err))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return o, err
		}
	}
}

func (c *conductor) try(ctx context.Context, f frame, task Task) (*sequence.Outcome, error) {
	if task.Invocation = f.invocation; needsRoom(task.Spec) {
		var release func()
		var err error
		if task.Memory, release, err = c.admit(ctx, f); err != nil {
			return nil, context.Cause(ctx)
		}
		defer release()
	}
	c.Started(task)
	timeout := task.Spec.Settings().Timeout.Value
	if timeout == 0 {
		return c.perform(ctx, f, task)
	}
	late := fmt.Errorf("it timed out after %s", timeout)
	limited, cancel := context.WithTimeoutCause(ctx, timeout, late)
	defer cancel()
	o, err := c.perform(limited, f, task)
	if err != nil && errors.Is(context.Cause(limited), late) && !c.IsFatal(err) {
		return &sequence.Outcome{Code: codeTimedOut}, late
	}
	return o, err
}

// needsRoom is true of a job, and of a sequence that has a run of its own.
func needsRoom(spec sequence.Spec) bool {
	call, isCall := spec.(*sequence.Call)
	_, isJob := spec.(*sequence.Job)
	return isJob || isCall && call.Plan.Batch != nil
}

// leastShare is the least memory in which a job does well. Jobs wait for each other rather than have less.
const leastShare = 64 << 20

// admit waits until a job may run, and returns its memory: an even share among those that can run beside it.
func (c *conductor) admit(ctx context.Context, f frame) (share int64, _ func(), _ error) {
	var taken []*performance
	release := func() {
		for _, p := range taken {
			p.slots.Release(1)
		}
	}
	atOnce := f.rivals + 1
	for p := f.performance; p != nil; p = p.outer {
		if err := p.slots.Acquire(ctx, 1); err != nil {
			release()
			return 0, nil, err
		}
		if taken = append(taken, p); p.outer == nil {
			atOnce = min(atOnce, p.plan.Parallel)
		}
	}
	share = max(c.Memory/int64(atOnce), min(leastShare, c.Memory))
	if err := c.memory.Acquire(ctx, share); err != nil {
		release()
		return 0, nil, err
	}
	return share, func() {
		c.memory.Release(share)
		release()
	}, nil
}

func (c *conductor) perform(ctx context.Context, f frame, task Task) (*sequence.Outcome, error) {
	f.path = task.Path
	switch spec := task.Spec.(type) {
	case *sequence.Job:
		task.Invocation = cmp.Or(spec.Invocation.Value, f.invocation)
	case *sequence.Call:
		if task.Invocation = cmp.Or(spec.Invocation.Value, f.invocation); spec.Plan.Batch == nil {
			f.invocation = task.Invocation
			return c.sequence(ctx, spec.Plan, f)
		}
	case *sequence.Loop:
		return c.loop(ctx, f, task.Step, spec)
	case *sequence.Terminate:
		if f.halted.Store(true); !spec.Fails() {
			return &sequence.Outcome{Status: sequence.OK, Message: spec.Message.Value}, nil
		}
		f.stop(errors.New("the step " + string(task.Path) + " ended the sequence"))
		return nil, errors.New(cmp.Or(spec.Message.Value, "it ends the sequence"))
	}
	return c.Perform(ctx, task)
}

func (c *conductor) loop(ctx context.Context, f frame, s *sequence.Step, spec *sequence.Loop) (*sequence.Outcome, error) {
	sum, seen, path, known := &sequence.Outcome{Status: sequence.OK}, map[string]int{}, f.path, f.known
	for i := 0; i < len(spec.Turns) && !f.isHalted(); i++ {
		// A turn is known by its value, so that a resume is right even if the list has changed.
		value := spec.Turns[i]
		if f.path, seen[value] = path.Turn(value), seen[value]+1; seen[value] > 1 {
			f.path = f.path.Turn(strconv.Itoa(seen[value]))
		}
		f.known = with(known, s.Name, &sequence.Outcome{Values: map[string]*string{sequence.TurnValue: &value, sequence.TurnNumber: new(strconv.Itoa(i + 1))}})
		o, err := c.flow(ctx, s.Inner, f, nil)
		if Add(sum, o); err != nil {
			return sum, err
		}
	}
	return sum, nil
}
