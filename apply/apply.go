// Package apply runs a plan under the ledger: it takes the lock, finishes or resumes what an earlier run left, and commits each step once.
package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/expr"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// Options is how and where a plan runs.
type Options struct {
	flow.Tuning
	Dir         string // the project's root
	Memory      int64  // bytes; 0 is no limit
	Scratch     string // the folder for rows that do not fit; by default the plan's scratch disks, or one under the project's .partita
	Profile     bool   // report each stage's costs
	Progress    *flow.Progress
	Invocation  string // names an instance, which has its own lock and batches
	OpenLineage string // a URL or a file for its events
	RejectLimit int64  // if positive, a job that rejects so many rows fails
	Correction  string // why a batch is to be run on inputs that have changed

	Started func(run int64)     // if set, it is called once the run is in the ledger
	Log     func(*ledger.Entry) // if set, it is told of each line of a run's log
	Ledger  *database.Endpoint  // in place of the environment's
	Watch   durable.Watcher

	Engine Engine // if set, it runs the jobs
	Ticket string // if set, it names this apply, which then does nothing more once it has succeeded

	audit *audit
}

// Refused is a plan that cannot run with the values that it has been given.
type Refused struct{ Diagnostics diag.List }

func (r *Refused) Error() string { return r.Diagnostics[0].Message }

// applier is what one apply's runs share. A step whose job or sequence has a batch makes a run of its own.
type applier struct {
	Options
	ledger  *ledger.Ledger
	scratch *scratch.Folder
	asked   *plan.Header // the job or the sequence that was applied
}

// Run applies a job. If it fails, the targets are as they were, unless the error is commit.ErrUnfinished.
func Run(ctx context.Context, p *plan.Plan, options Options) (report *Report, err error) {
	if options, err = rehearsing(p, options); err != nil {
		return nil, err
	}
	err = applying(ctx, &p.Header, p.Needs(), options, func(a *applier) (err error) {
		report, _, err = a.applyJob(ctx, p, options.Invocation, options.Memory)
		return err
	})
	return report, err
}

// RunSequence applies a sequence. It returns a report even if a step fails.
func RunSequence(ctx context.Context, p *sequence.Plan, options Options) (report *SequenceReport, err error) {
	err = applying(ctx, &p.Header, p.Needs(), options, func(a *applier) (err error) {
		report, _, err = a.applySequence(ctx, p, options.Invocation, options.Memory)
		return err
	})
	return report, err
}

func applying(ctx context.Context, h *plan.Header, needs plan.Needs, options Options, run func(*applier) error) (err error) {
	vault := &secret.Vault{Root: options.Dir}
	defer func() { err = vault.RedactError(err) }()
	for _, ref := range needs.Secrets {
		_, _ = vault.Read(ref) // so that it is redacted from the start; whatever needs it reports its absence
	}
	if err := checkStart(h, needs, options); err != nil {
		return err
	}
	a := &applier{Options: options, asked: h}
	if a.Engine == nil {
		a.Engine = alone{}
	}
	if a.scratch, err = openScratch(options, h.Options.Nodes); err != nil {
		return err
	}
	a.scratch.Sweep()
	settings := ledger.Settings{Endpoint: h.Ledger, Environment: h.Options.Environment.Name, Vault: vault, Watch: options.Watch}
	if options.Ledger != nil {
		settings.Endpoint = options.Ledger
	}
	if a.ledger, err = ledger.Open(ctx, settings); err != nil {
		return err
	}
	defer a.ledger.Close()
	return run(a)
}

// Replanned returns a plan with other options, or why it cannot be had.
func Replanned[P any](h *plan.Header, options plan.Options, build func(*lang.Module, *lang.Job, plan.Options) (*P, diag.List, error)) (*P, error) {
	options.Complete = true
	p, diags, err := build(h.Module, h.Definition, options)
	if p == nil && err == nil {
		err = &Refused{slices.DeleteFunc(diags, func(d *diag.Diagnostic) bool { return d.Warning })}
	}
	return p, err
}

// applyJob applies a job as a run of its own.
func (a *applier) applyJob(ctx context.Context, p *plan.Plan, invocation string, memory int64) (report *Report, o *sequence.Outcome, _ error) {
	standing, err := a.run(ctx, subject{Header: &p.Header, job: p}, invocation, func(ctx context.Context, r *runner, s subject) (err error) {
		if o = r.Checkpoint(""); o == nil {
			report, o, err = r.job(ctx, conduct.Task{Invocation: invocation, Memory: memory}, s.job)
		}
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	if report == nil {
		o = cmp.Or(standing.sole, standing.sum)
		report = &Report{Job: p.Job, Environment: p.Environment, Rejected: o.Rejected}
	}
	standing.Notices = append(standing.Notices, report.Notices...)
	report.Standing = *standing
	return report, o, nil
}

// applySequence applies a sequence as a run of its own.
func (a *applier) applySequence(ctx context.Context, p *sequence.Plan, invocation string, memory int64) (*SequenceReport, *sequence.Outcome, error) {
	start, report := time.Now(), &SequenceReport{Sequence: p.Definition.Name, Environment: p.Options.Environment.Name, Steps: []*StepReport{}}
	var sum *sequence.Outcome
	standing, err := a.run(ctx, subject{Header: &p.Header, sequence: p}, invocation, func(ctx context.Context, r *runner, s subject) (err error) {
		performer := newPerformer(r, report)
		defer performer.courier.Close()
		sum, err = conduct.Run(ctx, s.sequence, conduct.Settings{
			Performer: performer, Invocation: invocation, Memory: memory, IsFatal: isFatal,
			Facts: expr.Facts{Job: report.Sequence, Environment: report.Environment, Started: r.Run.Started.UnixMicro(), Partitions: 1},
		})
		return err
	})
	if standing == nil {
		return nil, nil, err
	}
	if sum == nil {
		sum = standing.sum
	}
	report.Standing, report.Seconds, report.Written, report.Rejected = *standing, time.Since(start).Seconds(), sum.Written, sum.Rejected
	return report, sum, err
}

func isFatal(err error) bool {
	return errors.Is(err, commit.ErrUnfinished) || errors.Is(err, ledger.ErrUnwritten)
}
