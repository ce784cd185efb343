// Package apply runs a plan: it stages the targets, runs the engine, checks the outcome, and only then publishes.
package apply

import (
	"context"
	"io"
	"time"

	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/stage"
)

// Options is how and where a plan runs.
type Options struct {
	flow.Tuning
	Dir      string // the project's root
	Memory   int64  // bytes; 0 is no limit
	Progress *flow.Progress
}

// Run runs a plan. If it fails, the targets are as they were, unless the error is publish.ErrPartlyPublished.
func Run(ctx context.Context, p *plan.Plan, options Options) (*Report, error) {
	start := time.Now()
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
		Tuning: options.Tuning, Partitions: p.Partitions, Dir: options.Dir, Budget: budget, Outputs: outputs, Progress: options.Progress,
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
	return outcome.report(time.Since(start), budget.Peak()), nil
}
