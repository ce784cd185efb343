// Package apply runs a plan: it stages the targets, runs the engine, checks the outcome, and only then publishes.
package apply

import (
	"context"
	"io"
	"time"

	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/stage"
)

// Options is how and where a plan runs.
type Options struct {
	flow.Tuning
	Dir      string // the project's root
	Memory   int64  // bytes; 0 is no limit
	Scratch  string // the folder for rows that do not fit; by default, one under the project's .partita
	Profile  bool   // report each stage's costs
	Progress *flow.Progress
}

// Run runs a plan. If it fails, the targets are as they were, unless the error is publish.ErrPartlyPublished.
func Run(ctx context.Context, p *plan.Plan, options Options) (*Report, error) {
	start := time.Now()
	folder, err := openScratch(options)
	if err != nil {
		return nil, err
	}
	folder.Sweep()
	set := &publish.Set{Root: options.Dir}
	defer set.Close()
	targets, outputs := map[*stage.Stage]*publish.File{}, map[*flow.Node]io.Writer{}
	for _, s := range p.Stages {
		if s.File == nil {
			continue
		}
		file, err := set.Stage(s.File)
		if err != nil {
			return nil, &flow.StageError{Stage: s.Address(), Err: err}
		}
		targets[s], outputs[s.File.Node] = file, file
	}
	budget := memory.NewBudget(options.Memory)
	counts, err := flow.Run(ctx, p.Graph, flow.Options{
		Job: p.Job, Environment: p.Environment, Started: start,
		Tuning: options.Tuning, Partitions: p.Partitions, Dir: options.Dir, Budget: budget, Scratch: folder, Timed: options.Profile, Outputs: outputs, Progress: options.Progress,
	})
	if err != nil {
		return nil, err
	}
	outcome := newOutcome(p, counts)
	if err := outcome.check(targets); err != nil {
		return nil, err
	}
	if err := set.Sync(); err != nil {
		return nil, err
	}
	// This is the last moment at which a run can be stopped; publishing is not interrupted.
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err := set.Publish(); err != nil {
		return nil, err
	}
	report := outcome.report(time.Since(start), budget.Peak())
	if options.Profile {
		report.Profile = outcome.profile()
	}
	return report, nil
}

// openScratch tries a stated folder at once, so that a slip is not found only on the night that a job spills.
func openScratch(options Options) (*scratch.Folder, error) {
	if options.Scratch == "" {
		return scratch.InProject(options.Dir), nil
	}
	folder := &scratch.Folder{Path: options.Scratch}
	return folder, folder.Check()
}
