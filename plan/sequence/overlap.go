package sequence

import (
	"maps"
	"slices"

	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// needs is what must have come about for a step to run: for each question, the answers that allow it.
type needs map[question]answers

// question is how a step ended or, with branch, whether a rival or otherwise followed it.
type question struct {
	step   *Step
	branch bool
}

type answers uint8

const (
	endedOK answers = 1 << iota
	endedWarning
	endedFailed
	tookRival
	tookOtherwise
)

var endings = map[string]answers{
	"": endedOK | endedWarning, lang.OnOK: endedOK, lang.OnWarning: endedWarning, lang.OnFailed: endedFailed,
	lang.OnDone: endedOK | endedWarning | endedFailed, lang.OnOtherwise: endedOK | endedWarning | endedFailed,
}

// Accepts reports whether a step that ended so can fire the trigger.
func (t Trigger) Accepts(status Status) bool {
	return status != "" && endings[t.Ending]&endings[string(status)] != 0
}

// needsOf returns what must have come about for one of a step's triggers to fire.
func (s *Step) needsOf(t Trigger) needs {
	ending, own := question{t.Step, false}, needs{}
	if len(t.Step.awaited) == 1 && t.Ending != lang.OnOtherwise { // nothing branches there
		return t.Step.needs
	}
	switch own[ending] = endings[t.Ending]; {
	case t.Ending == lang.OnOtherwise:
		own[question{t.Step, true}] = tookOtherwise
		for _, r := range t.Rivals() {
			if !r.Conditional {
				own[ending] &^= endings[r.Trigger.Ending]
			}
		}
	case s.isRival(t):
		own[question{t.Step, true}] = tookRival
	}
	return own.and(t.Step.needs)
}

func (n needs) and(other needs) needs {
	both := needs{}
	maps.Copy(both, n)
	for q, allowed := range other {
		if own, asked := both[q]; asked {
			allowed &= own
		}
		both[q] = allowed
	}
	return both
}

func (n needs) or(other needs) needs {
	if n.impossible() {
		return other
	} else if other.impossible() {
		return n
	}
	either := needs{}
	for q, allowed := range other {
		if own, asked := n[q]; asked {
			either[q] = own | allowed
		}
	}
	return either
}

// excludes reports whether two steps' needs cannot both be met.
func (n needs) excludes(other needs) bool {
	for q, allowed := range other {
		if own, asked := n[q]; asked && own&allowed == 0 {
			return true
		}
	}
	return false
}

func (n needs) impossible() bool { return slices.Contains(slices.Collect(maps.Values(n)), 0) }

func (c *checker) checkReached(s *Step, when *expr.Expr) {
	s.needs = needs{}
	for i, t := range s.Triggers {
		if _, ends := t.Step.Spec.(*Terminate); ends {
			c.diags.Error(diag.UnreachableStep, t.At, "step.%s ends the sequence, so nothing can follow it", t.Name).WithFix("Make the terminate step wait for this one instead.")
		}
		if s.Any && i > 0 {
			s.needs = s.needs.or(s.needsOf(t))
		} else {
			s.needs = s.needs.and(s.needsOf(t))
		}
	}
	switch {
	case when != nil && when.Fixed() && (when.Value.Null || when.Value.Int.Lo == 0):
		c.diags.Error(diag.UnreachableStep, s.Spec.Settings().When.At, "step.%s can never run: its condition is never true", s.Name).WithFix("Correct the condition, or remove the step.")
	case s.needs.impossible() && !slices.ContainsFunc(s.Triggers, func(t Trigger) bool { return t.Step.needs.impossible() }):
		c.diags.Error(diag.UnreachableStep, s.Triggers[0].At, "step.%s can never run: the endings that it waits for cannot come about", s.Name).
			WithFix("To join branches of which only one runs, write after_any. Use otherwise only where some ending has no other step.")
	}
}

// overlaps tells which steps of a flow can run at the same time.
type overlaps map[[2]*Step]bool

// precedes reports whether a step has ended, or will never run, by the time that another starts.
func (o overlaps) precedes(a, b *Step) bool {
	if !b.ancestors[a] || !b.racing {
		return b.ancestors[a]
	}
	if answer, asked := o[[2]*Step{a, b}]; asked {
		return answer
	}
	waits := func(t Trigger) bool { return t.Step == a || o.precedes(a, t.Step) }
	answer := slices.ContainsFunc(b.Triggers, waits)
	if b.Any {
		answer = !slices.ContainsFunc(b.Triggers, func(t Trigger) bool { return !waits(t) && !a.needs.excludes(b.needsOf(t)) })
	}
	o[[2]*Step{a, b}] = answer
	return answer
}

func (o overlaps) between(a, b *Step) bool {
	return a != b && a.Spec != nil && b.Spec != nil && !o.precedes(a, b) && !o.precedes(b, a) && !a.needs.excludes(b.needs)
}

func (c *checker) checkOverlaps(f *Flow) {
	o := overlaps{}
	jobs := map[*Step]int{}
	for i, later := range f.Steps {
		jobs[later] = later.jobsAtOnce()
		for _, earlier := range f.Steps[:i] {
			if !o.between(earlier, later) {
				continue
			}
			earlier.rivalJobs, later.rivalJobs = earlier.rivalJobs+jobs[later], later.rivalJobs+jobs[earlier]
			c.checkWrites(earlier, later)
		}
	}
}

func (c *checker) checkWrites(earlier, later *Step) {
	for _, a := range earlier.Spec.Settings().Writes {
		for _, b := range later.Spec.Settings().Writes {
			if !a.Overlaps(b) || a.Shared && b.Shared {
				continue
			}
			what := "both write " + b.Shown
			if a.Name == "" || b.Name == "" {
				what = "one changes the structure of " + b.Shown + " while the other writes to it"
			}
			c.diags.Error(diag.WriteConflict, later.Head, "step.%s and step.%s can overlap, and %s", earlier.Name, later.Name, what).
				WithFix("Make one wait for the other, as with after = [step.%s].", earlier.Name).WithNote(a.At, "one writes here").WithNote(b.At, "and the other here")
			return
		}
	}
}

func (f *Flow) writes() (places []plan.Place) {
	for _, s := range f.Steps {
		if s.Spec != nil {
			places = append(places, s.Spec.Settings().Writes...)
		}
	}
	return places
}

// jobsAtOnce returns at least as many as the step can be running.
func (s *Step) jobsAtOnce() (most int) {
	inner := s.Inner
	switch spec := s.Spec.(type) {
	case *Job:
		return 1
	case *Call:
		if spec.Plan != nil {
			inner = spec.Plan.Flow
		}
	}
	for i := 0; inner != nil && i < len(inner.Steps); i++ {
		if own := inner.Steps[i].jobsAtOnce(); own > 0 {
			most = max(most, own+inner.Steps[i].rivalJobs)
		}
	}
	return most
}

// RivalJobs returns at least as many jobs as the other steps of its flow can be running beside the step.
func (s *Step) RivalJobs() int { return s.rivalJobs }
