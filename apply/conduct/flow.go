package conduct

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/sequence"
)

// flowing is one running of a flow. One goroutine has it, and each step that is running has another.
type flowing struct {
	*conductor
	frame
	started  map[*sequence.Step]bool // false once it is skipped
	ended    map[*sequence.Step]*sequence.Outcome
	endings  chan ending
	running  int
	failures []error
	cutShort bool // a step was skipped that might have run
}

// ending is that of a step or, with none, of a handler.
type ending struct {
	step    *sequence.Step
	outcome *sequence.Outcome
	err     error
}

type handler func(*Failure, sequence.Known) (*sequence.Outcome, error)

// flow runs some steps until none can start. A failure holds up only those that wait for its step's success.
func (c *conductor) flow(ctx context.Context, steps *sequence.Flow, f frame, handle handler) (*sequence.Outcome, error) {
	w := &flowing{conductor: c, frame: f, started: map[*sequence.Step]bool{}, ended: map[*sequence.Step]*sequence.Outcome{}, endings: make(chan ending)}
	sum := &sequence.Outcome{Status: sequence.OK}
	for w.startAll(ctx, steps); w.running > 0; w.startAll(ctx, steps) {
		e := <-w.endings
		if w.running--; e.step == nil {
			Add(sum, e.outcome)
		} else {
			w.end(e.step, e.outcome)
		}
		if e.err == nil {
			continue
		}
		w.failures = append(w.failures, e.err)
		failure, ok := errors.AsType[*Failure](e.err)
		if !ok || e.step == nil {
			continue
		}
		if failure.handled = failure.handled || e.step.Handled(); !failure.handled && handle != nil && ctx.Err() == nil {
			known := w.known
			w.spawn(nil, func() (*sequence.Outcome, error) { return handle(failure, known) })
		}
	}
	for _, s := range steps.Steps { // in this order, so that the last user status does not depend on timing
		Add(sum, w.ended[s])
	}
	if cause := context.Cause(ctx); cause != nil && w.cutShort && !slices.ContainsFunc(w.failures, func(err error) bool { return errors.Is(err, cause) }) {
		w.failures = append(w.failures, cause)
	}
	return sum, errors.Join(w.failures...)
}

func (w *flowing) spawn(s *sequence.Step, run func() (*sequence.Outcome, error)) {
	w.running++
	go func() {
		e := ending{step: s}
		e.err = flow.Guarded(func() (err error) {
			e.outcome, err = run()
			return err
		})
		e.outcome = cmp.Or(e.outcome, &sequence.Outcome{Status: sequence.Failed})
		w.endings <- e
	}()
}

func (w *flowing) end(s *sequence.Step, o *sequence.Outcome) {
	w.ended[s], w.known = o, with(w.known, s.Name, o)
}

// startAll starts or skips each step whose turn has come. The steps are in such an order that one pass finds them all.
func (w *flowing) startAll(ctx context.Context, steps *sequence.Flow) {
	for _, s := range steps.Steps {
		if _, decided := w.started[s]; decided {
			continue
		}
		task, verdict := Task{Path: w.path.Step(s.Name), Step: s}, w.verdictOn(s)
		var err error
		if ctx.Err() != nil || w.isHalted() {
			verdict, w.cutShort = no, w.cutShort || verdict != no
		} else if verdict == yes {
			var wanted bool
			if wanted, err = s.Wanted(&w.known); !wanted && err == nil {
				verdict = no
			}
		}
		switch f := w.frame; verdict {
		case no:
			w.started[s] = false
			w.end(s, &sequence.Outcome{Status: sequence.Skipped})
			_ = w.Ended(task, Ending{Outcome: w.ended[s]}) // only a checkpoint can fail to be recorded
		case yes:
			w.started[s] = true
			w.spawn(s, func() (*sequence.Outcome, error) { return w.step(ctx, f, task, err) })
		}
	}
}

// verdict is whether a trigger fires.
type verdict uint8

const (
	no verdict = iota
	notYet
	yes
)

func (w *flowing) verdictOn(s *sequence.Step) verdict {
	all, some := yes, no
	for _, t := range s.Triggers {
		fires := w.fires(t)
		all, some = min(all, fires), max(some, fires)
	}
	if s.Any {
		return some
	}
	return all
}

func (w *flowing) fires(t sequence.Trigger) verdict {
	ended := w.ended[t.Step]
	switch {
	case ended == nil:
		return notYet
	case !t.Accepts(ended.Status):
		return no
	case t.Ending != lang.OnOtherwise:
		return yes
	}
	fires := yes
	for _, rival := range t.Rivals() {
		switch started, decided := w.started[rival.Step]; {
		case !rival.Trigger.Accepts(ended.Status):
		case !rival.Conditional || started:
			return no
		case !decided:
			fires = notYet
		}
	}
	return fires
}
