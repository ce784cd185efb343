package dsjob

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/plan/sequence"
)

// Wave is one running of a job or a sequence: a run of its own, or a step of another's.
type Wave struct {
	Status         Status
	Number         int // from 1; 0 if there has been none
	Started, Ended time.Time
	Controller     string // the sequence that it was a step of
	Restartable    bool
	sequence.Outcome

	Run  *ledger.Run
	step *ledger.Step // if it was one
}

// History is what the ledger has of a job or a sequence under one invocation.
type History struct {
	Name        string // as the script has it
	Claim       ledger.Claim
	Invocations []string // all that it has been run under by itself, with "" for none

	ledger *ledger.Ledger
	waves  []*Wave // oldest first, and known only by their records
}

// ReadHistory returns that of a claim, in all its batches.
func ReadHistory(l *ledger.Ledger, name string, claim ledger.Claim) (*History, error) {
	h := &History{Name: name, Claim: claim, ledger: l}
	own, err := l.Runs(claim.Name, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	for _, run := range slices.Backward(own) {
		if h.Invocations = append(h.Invocations, run.Invocation); run.Invocation == claim.Invocation {
			h.waves = append(h.waves, &Wave{Started: cmp.Or(run.Resumed, run.Started), Run: run})
		}
	}
	h.Invocations = slices.Compact(slices.Sorted(slices.Values(h.Invocations)))
	steps, err := l.StepsRunning(claim)
	for _, step := range steps {
		h.waves = append(h.waves, &Wave{Started: step.Started, step: step})
	}
	slices.SortStableFunc(h.waves, func(a, b *Wave) int { return a.Started.Compare(b.Started) })
	for i, w := range h.waves {
		w.Number = i + 1
	}
	return h, err
}

// Latest returns the last wave. Of a job that has never run, it has only its status.
func (h *History) Latest() (*Wave, error) {
	if len(h.waves) == 0 {
		return &Wave{Status: NotRunning}, nil
	}
	w := h.waves[len(h.waves)-1]
	return w, h.fill(w)
}

// OfRun returns the wave that is a run of its own, or nil.
func (h *History) OfRun(number int64) (*Wave, error) {
	i := slices.IndexFunc(h.waves, func(w *Wave) bool { return w.step == nil && w.Run.Number == number })
	if i < 0 {
		return nil, nil
	}
	return h.waves[i], h.fill(h.waves[i])
}

func (h *History) fill(w *Wave) (err error) {
	if w.step != nil {
		if w.Run, err = h.ledger.Run(w.step.Run); err != nil {
			return err
		}
	}
	if w.Run, err = h.ledger.Live(w.Run); err != nil {
		return err
	}
	if w.Status, w.Ended = runStatuses[w.Run.Status], w.Run.Ended; w.step != nil {
		w.fillFromStep()
		return nil
	}
	steps, err := h.ledger.Steps(w.Run.Number)
	w.Outcome = sequence.Outcome{Status: sequence.OK, Message: w.Run.Message}
	for _, step := range steps {
		if step.State != ledger.Done {
			continue
		}
		if conduct.Add(&w.Outcome, step.Outcome); step.Path == "" {
			w.Rows = step.Outcome.Rows
		}
	}
	if w.Status == OK {
		w.Status = stepStatuses[w.Outcome.Status]
	}
	w.Restartable = w.Status.Aborted() && w.Run.Resumes()
	return err
}

func (w *Wave) fillFromStep() {
	_, w.Controller, _ = strings.Cut(w.Run.Name, ".")
	switch step := w.step; {
	case step.Outcome == nil || step.Pending():
		if w.Status == OK { // its end was never recorded
			w.Status = Crashed
		}
	case step.Outcome.Status == sequence.Failed && (w.Status == Reset || w.Status == Stopped):
		w.Outcome, w.Ended = *step.Outcome, step.Ended
	default:
		w.Status, w.Outcome, w.Ended = stepStatuses[step.Outcome.Status], *step.Outcome, step.Ended
	}
}

// Stop stops whatever is running of it, and waits.
func (h *History) Stop(ctx context.Context) error {
	for _, w := range h.waves {
		if w.step == nil && w.Run.Status != ledger.Running || w.step != nil && w.step.State != ledger.Started {
			continue
		} else if err := h.fill(w); err != nil {
			return err
		}
		switch {
		case w.Status != Running:
		case w.step != nil:
			return BadState.Errorf("%s is running as a step of %s; stop that", h.Name, w.Controller)
		default:
			if _, err := runs.Stop(ctx, h.ledger, w.Run.Number); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reset forgets the checkpoints of a run that aborted. It leaves alone a finished batch, and a sequence of which the job was only a step.
func (h *History) Reset(ctx context.Context) error {
	w, err := h.Latest()
	switch {
	case err != nil:
		return err
	case w.Status == Running:
		return BadState.Errorf("%s is running", h.Name)
	case !w.Status.Aborted() || w.step != nil:
		return nil
	}
	if _, err := runs.Reset(ctx, h.ledger, w.Run.Number, false); err != nil {
		return BadState.Errorf("%s\nRun it again to resume it, or use partita runs reset %d", err, w.Run.Number)
	}
	return nil
}

// ToRestart returns the parameters of the run that aborted.
func (h *History) ToRestart() ([]ledger.Parameter, error) {
	w, err := h.Latest()
	if err != nil {
		return nil, err
	} else if !w.Status.Aborted() || w.step != nil {
		return nil, BadState.Errorf("%s has no aborted run of its own to restart", h.Name)
	}
	return w.Run.Parameters, nil
}

// Parameters returns those that the wave had, as far as they are stored.
func (w *Wave) Parameters() []ledger.Parameter {
	switch {
	case w.step != nil && w.step.Job != nil:
		return w.step.Job.Parameters
	case w.step != nil || w.Run == nil:
		return nil
	}
	return w.Run.Parameters
}
