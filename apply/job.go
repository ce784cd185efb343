package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// jobRun is one try at a job.
type jobRun struct {
	*runner
	plan   *plan.Plan
	step   *ledger.Step
	set    *publish.Set
	intake *intake.Intake

	sessions Sessions
	writers  []*database.Session
	files    map[string]*publish.File // by the target's address
	options  flow.Options
}

// job runs a job and commits it. There is no report if it turns out that an earlier try did.
func (r *runner) job(ctx context.Context, task conduct.Task, p *plan.Plan) (report *Report, _ *sequence.Outcome, err error) {
	p.Hide(r.Vault)
	j := &jobRun{runner: r, plan: p, step: r.newStep(task), set: publish.NewSet(r.Vault, r.Watch), files: map[string]*publish.File{}}
	j.step.Kind, j.step.Job = "job", &ledger.Job{Claim: ledger.Claim{Name: p.Definition.Address(), Invocation: task.Invocation}, Parameters: stored(p.Parameters, r.Run.ID)}
	unlock, err := j.lock(ctx)
	defer unlock()
	if err != nil {
		return nil, nil, err
	}
	defer j.set.Close()
	budget := memory.NewBudget(task.Memory)
	j.set.Stores.Budget = budget
	if err := j.addFiles(ctx); err != nil {
		return nil, nil, err
	}
	if o, err := r.clearWay(ctx, task.Path, j.set, j.way()); o != nil || err != nil {
		return nil, o, err
	}
	if err := j.takeKeys(); err != nil {
		return nil, nil, err
	}
	if j.plan, err = r.Engine.Fit(ctx, j.plan, r.Vault); err != nil {
		return nil, nil, err
	}
	j.sessions, j.intake = NewSessions(j.plan, r.Vault), r.newIntake(task.Path)
	j.intake.Stores = store.Pool{Vault: r.Vault, Budget: budget}
	j.intake.Replays, j.intake.Consumes = r.audit != nil, r.audit == nil && j.plan.Consumed() != nil
	j.intake.Log = func(text string) { r.Log(task.Path, text) }
	defer j.sessions.Close()
	defer j.intake.Close()
	j.options = flow.Options{
		Job: p.Job, Environment: p.Environment, Started: r.startOf(j.step), Partitions: p.Partitions,
		Tuning: r.Tuning, Dir: r.Dir, Budget: budget, Scratch: r.scratch, Timed: r.Profile,
		Outputs: map[*flow.Node]io.Writer{}, Attachments: map[*flow.Node]flow.Attachment{},
	}
	if task.Path == "" {
		j.options.Progress = r.Progress
	}
	ended := r.announce(ctx, task.Path, p)
	defer func() { ended(report, err) }()
	if err := j.attach(ctx); err != nil {
		return nil, nil, err
	}
	return j.run(ctx)
}

func (j *jobRun) addFiles(ctx context.Context) (err error) {
	for _, s := range j.plan.Stages {
		switch {
		case s.Delivery != nil:
			j.files[s.Address()], err = j.set.AddFeed(j.spoolName(s.Address()), s)
		case s.File == nil:
		case s.File.Store != nil:
			j.files[s.Address()], err = j.set.AddStored(ctx, s.File)
		default:
			j.files[s.Address()], err = j.set.Add(s.File)
		}
		if err != nil {
			return &flow.StageError{Stage: s.Address(), Err: err}
		}
	}
	return nil
}

func (j *jobRun) spoolName(of string) string {
	return j.Environment + " " + j.Run.String() + " " + string(j.step.Path) + " " + of
}

func (j *jobRun) way() way {
	w := way{job: j.step.Job, keys: append(j.plan.StoredKeys(), j.plan.Consumed()...)}
	for _, s := range j.plan.Stages {
		if e, uses := s.Endpoint(); uses {
			w.databases = append(w.databases, e.Identity())
		} else if s.Source != nil && s.Source.Files != nil {
			w.patterns = append(w.patterns, stage.Shown(s.Source.Store, s.Source.Files.Path))
		}
	}
	return w
}

// attach readies every source and target, and records the inputs.
func (j *jobRun) attach(ctx context.Context) error {
	spools := map[*database.Session]io.Writer{}
	for _, e := range j.plan.Databases() {
		session := j.sessions.Of(e)
		if err := j.CheckApart(e); err != nil {
			return err
		} else if err := session.Connect(ctx); err != nil {
			return err
		}
		if j.writers = append(j.writers, session); len(j.plan.Databases())+len(j.plan.Deliveries()) == 1 {
			continue
		}
		spool, err := j.set.AddSpool(j.spoolName(e.Identity()))
		if err == nil {
			err = spool.Open()
		}
		if spools[session] = spool; err != nil {
			return err
		}
	}
	for _, s := range j.plan.Stages {
		var err error
		switch {
		case s.File != nil:
			if err = j.files[s.Address()].Open(); err == nil && s.Delivery != nil {
				err = deliver.Check(ctx, j.Vault, s.Delivery.To)
			}
			j.options.Outputs[s.File.Node] = j.files[s.Address()].Output()
		case s.Table != nil && s.Delivery != nil:
			err = j.files[s.Address()].Open()
			j.options.Attachments[s.Table.Node] = &database.Loading{Session: j.sessions.Of(s.Table.Endpoint), Spool: j.files[s.Address()]}
		case s.Table != nil:
			session := j.sessions.Of(s.Table.Endpoint)
			j.options.Attachments[s.Table.Node] = &database.Loading{Session: session, Spool: spools[session]}
		case s.Call != nil:
			j.options.Attachments[s.Call.Node], err = j.intake.Courier().Calling(s.Call)
		case s.Source != nil:
			j.options.Attachments[s.Source.Node], err = j.intake.Take(ctx, s, j.sessions.Of(s.Source.Endpoint))
		}
		if err != nil {
			return &flow.StageError{Stage: s.Address(), Err: err}
		}
	}
	return j.recordInputs(j.intake.Taken)
}

func (j *jobRun) run(ctx context.Context) (*Report, *sequence.Outcome, error) {
	counts, err := j.Engine.Execute(ctx, j.plan, j.options, j.Vault)
	if err = errors.Join(err, j.recordInputs(j.intake.Digested())); err != nil {
		return nil, nil, err
	}
	outcome := newOutcome(j.plan, counts)
	if err := outcome.check(j.intake, j.wipes); err != nil {
		return nil, nil, err
	}
	sum := outcome.forSequence()
	if j.RejectLimit > 0 && sum.Rejected >= j.RejectLimit {
		return nil, nil, fmt.Errorf("it rejected %d rows, and the run's warning limit stops it at %d", sum.Rejected, j.RejectLimit)
	}
	j.step.Outcome, j.step.Wrote = sum, outcome.written()
	c := &commit.Commit{Run: j.Active, Step: j.step, Files: j.set, Sessions: j.writers, Keys: outcome.highestKeys(), Consumed: j.intake.Consumed}
	if err := c.Make(ctx); err != nil {
		return nil, nil, err
	}
	j.noteDone(j.step)
	report := outcome.report(time.Since(j.step.Started), j.options.Budget.Peak())
	if j.Profile {
		report.Profile = outcome.profile()
	}
	return report, j.step.Outcome, nil
}

// wipes reports whether a target, if it wrote no rows, would remove some.
func (j *jobRun) wipes(target *stage.Stage) bool {
	if target.File != nil {
		return j.files[target.Address()].Wipes()
	}
	return j.options.Attachments[target.Table.Node].(*database.Loading).Fates.Replaced > 0
}

func (r *runner) newStep(task conduct.Task) *ledger.Step {
	step := &ledger.Step{Path: task.Path, State: ledger.Started, Started: time.Now().UTC()}
	if task.Step != nil {
		step.Kind, step.Definition = task.Step.Kind, task.Step.Digest()
	}
	switch spec := task.Spec.(type) {
	case *sequence.Job:
		step.Runs = claimOf(&spec.Plan.Header, cmp.Or(spec.Invocation.Value, task.Invocation))
	case *sequence.Call:
		step.Runs = claimOf(&spec.Plan.Header, cmp.Or(spec.Invocation.Value, task.Invocation))
	}
	return step
}

// claimOf names what a step runs, unless a batch gives that a run of its own.
func claimOf(h *plan.Header, invocation string) string {
	if h.Batch != nil {
		return ""
	}
	return ledger.Claim{Name: h.Definition.Address(), Invocation: invocation}.String()
}

func (r *runner) newIntake(path sequence.Path) *intake.Intake {
	if r.audit != nil {
		return &intake.Intake{Run: r.Active, Path: path, Earlier: r.audit.inputs, From: r.audit.ledger}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := slices.DeleteFunc(slices.Clone(r.batch.Inputs), func(in *ledger.Input) bool { return in.Path != path })
	return &intake.Intake{Run: r.Active, Path: path, InBatch: r.Run.Batch != nil, Earlier: earlier, From: r.ledger}
}

// startOf returns what start_timestamp() gives in a step.
func (r *runner) startOf(step *ledger.Step) time.Time {
	if r.audit != nil {
		return r.audit.step.Started
	}
	return step.Started
}

func (r *runner) recordInputs(inputs []*ledger.Input) error {
	if err := r.RecordInputs(inputs...); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.batch.Inputs = append(r.batch.Inputs, inputs...)
	return nil
}
