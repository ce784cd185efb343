package cases

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/schema/lazy"
)

// understudy ends each step as its stub says, and notes how all of them end.
type understudy struct {
	stubs []lang.Stub

	mu    sync.Mutex
	ended []ending
}

type ending struct {
	path   sequence.Path
	status sequence.Status
	detail string
}

var turn = lazy.Regexp(`\[[^\]]*\]`)

// names reports whether a label is of a path. Without turns, it is of each of a loop's.
func names(label string, path sequence.Path) bool {
	return label == string(path) || label == turn().ReplaceAllString(string(path), "")
}

func (t *trial) sequence(ctx context.Context) error {
	p, err := apply.Replanned(&plan.Header{Module: t.module, Definition: t.subject()}, t.options, sequence.Build)
	if err != nil {
		return err
	}
	if t.checkSteps(p); t.failed() {
		return nil
	}
	u := &understudy{stubs: t.Stubs}
	_, failure := conduct.Run(ctx, p, conduct.Settings{
		Performer: u, IsFatal: func(error) bool { return false },
		Facts: expr.Facts{Job: p.Definition.Name, Environment: t.options.Environment.Name, Started: t.started.UnixMicro(), Partitions: 1},
	})
	t.checkEnding(failure)
	for i := range t.Expected {
		t.checkStep(&t.Expected[i], u.ended)
	}
	return nil
}

func (t *trial) checkSteps(p *sequence.Plan) {
	known, diags := placesIn(p, ""), &t.result.Diagnostics
	check := func(label lang.Label) {
		if !slices.Contains(known, turn().ReplaceAllString(label.Name, "")) {
			diags.Error(diag.UnknownReference, label.At, "%s has no step %q", t.result.Of, label.Name).Suggest(label.Name, known)
		}
	}
	for _, stub := range t.Stubs {
		check(stub.Label)
	}
	for i, e := range t.Expected {
		check(e.Label)
		if refuse(t, &t.Expected[i], "a step", "status", "count", "detail"); len(lang.Stated(&e)) == 0 {
			diags.Error(diag.MissingAttribute, e.Head, "this expects nothing").WithFix("Add status, count or detail.")
		}
	}
	for _, g := range t.Given {
		diags.Error(diag.InvalidValue, g.Head, "the jobs of a sequence are not run, so they take no rows").WithFix("Say how a step ends with a stub block.")
	}
}

func placesIn(p *sequence.Plan, prefix string) (places []string) {
	for _, s := range p.AllSteps() {
		places = append(places, prefix+s.Place())
		if call, ok := s.Spec.(*sequence.Call); ok {
			places = append(places, placesIn(call.Plan, prefix+s.Place()+"/")...)
		}
	}
	return places
}

func (t *trial) checkStep(e *lang.Expected, all []ending) {
	ran := slices.DeleteFunc(slices.Clone(all), func(end ending) bool { return !names(e.Name, end.path) || end.status == sequence.Skipped })
	slices.SortFunc(ran, func(a, b ending) int { return cmp.Compare(a.path, b.path) })
	want := sequence.Status(e.Status.Value)
	switch wrong := slices.IndexFunc(ran, func(end ending) bool { return end.status != want }); {
	case e.Count.Set && len(ran) != e.Count.Value:
		t.fail("the runs of the step %s number %d, not %d", e.Name, len(ran), e.Count.Value)
	case e.Status.Set && wrong >= 0:
		t.fail("the step %s ends as %s, not %s", ran[wrong].path, ran[wrong].status, want)
	case len(ran) == 0 && (e.Detail.Set || e.Status.Set && want != sequence.Skipped):
		t.fail("the step %s does not run", e.Name)
	case e.Detail.Set && !slices.ContainsFunc(ran, func(end ending) bool { return strings.Contains(end.detail, e.Detail.Value) }):
		t.fail("the step %s is to do %q, which lacks %q", e.Name, ran[0].detail, e.Detail.Value)
	}
}

// Perform implements conduct.Performer. A stub for one turn comes before one for all.
func (u *understudy) Perform(_ context.Context, task conduct.Task) (*sequence.Outcome, error) {
	var stub lang.Stub
	for _, s := range u.stubs {
		if names(s.Name, task.Path) && stub.Name != string(task.Path) {
			stub = s
		}
	}
	o := &sequence.Outcome{
		Status: sequence.Status(cmp.Or(stub.Status.Value, lang.OnOK)), Code: stub.Code.Value, Output: stub.Output.Value,
		UserStatus: stub.UserStatus.Value, Written: int64(stub.Written.Value), Rejected: int64(stub.Rejected.Value),
	}
	if set, ok := task.Spec.(*sequence.Set); ok {
		o.Values = set.Results
	}
	if o.Rejected > 0 && !stub.Status.Set {
		o.Status = sequence.Warning
	} else if o.Status == sequence.Failed {
		return o, errors.New(cmp.Or(stub.Message.Value, "its stub fails"))
	}
	return o, nil
}

// Ended implements conduct.Performer.
func (u *understudy) Ended(task conduct.Task, end conduct.Ending) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	e := ending{path: task.Path, status: end.Status}
	if task.Spec != nil {
		e.detail = task.Spec.Describe()
	}
	u.ended = append(u.ended, e)
	return nil
}

// Checkpoint, Started and Log implement conduct.Performer for a run that nothing remembers.
func (*understudy) Checkpoint(sequence.Path) *sequence.Outcome { return nil }
func (*understudy) Started(conduct.Task)                       {}
func (*understudy) Log(sequence.Path, string)                  {}
