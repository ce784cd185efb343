// Package spread runs a job in fragments, for an apply whose crew is found elsewhere.
package spread

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/stage"
)

// Engine runs jobs in fragments.
type Engine struct {
	*plan.Cluster
	Work    string // its folder in the exchange
	NewCrew func(context.Context, *plan.Plan, *fragment.Lead) fragment.Crew

	clearing sync.WaitGroup
}

// Wait returns once the jobs that have ended have nothing left in the exchange. Their commits do not wait for that.
func (e *Engine) Wait() { e.clearing.Wait() }

// Fit implements apply.Engine. It finds the joins whose later inputs are too large to broadcast, by the sizes of the files above them.
func (e *Engine) Fit(ctx context.Context, p *plan.Plan, vault *secret.Vault) (*plan.Plan, error) {
	stores := &store.Pool{Vault: vault}
	defer stores.Close()
	var large []string
	sizes := map[*stage.Stage]int64{}
	for _, join := range p.Stages {
		if join.Kind != "join" {
			continue
		}
		for _, in := range join.Inputs[1:] {
			var bytes int64
			for _, s := range p.Above(in.From) {
				if _, listed := sizes[s]; !listed && plan.ReadsFiles(s) {
					found, _ := intake.Shelf{Store: s.Source.Store, Pool: stores}.List(ctx, s.Source.Files.Path) // reading them will say what is wrong
					for _, f := range found {
						sizes[s] += f.Size
					}
				}
				bytes += sizes[s]
			}
			if bytes > e.Broadcast {
				large = append(large, in.From.Address)
			}
		}
	}
	if large == nil {
		return p, nil
	}
	options := p.Options
	options.Spread = &physical.Spread{Large: large}
	return apply.Replanned(&p.Header, options, plan.Build)
}

// Execute implements apply.Engine.
func (e *Engine) Execute(ctx context.Context, p *plan.Plan, options flow.Options, vault *secret.Vault) (map[*flow.Node]*flow.Counts, error) {
	for _, s := range p.Stages {
		if plan.ReadsFiles(s) && options.Attachments[s.Source.Node] == nil {
			found, err := s.Source.Files.Files(options.Dir)
			if err != nil {
				return nil, &flow.StageError{Stage: s.Address(), Err: err}
			}
			options.Attachments[s.Source.Node] = tabular.Pinned{Files: found}
		}
	}
	x, folder := exchange.Open(e.Exchange, vault, options.Budget), e.Work+"/"+rand.Text()[:12]
	defer e.clearing.Go(func() {
		defer x.Close()
		_ = x.RemoveAll(context.WithoutCancel(ctx), folder) // the run's end tries again
	})
	if err := x.MakeFolder(folder); err != nil {
		return nil, err
	}
	lead := &fragment.Lead{Process: fragment.Process{Layout: p.Layout(), Options: options, Exchange: x, Vault: vault}, Folder: folder, TaskBytes: e.TaskBytes, MostTasks: e.MostTasks}
	lead.Crew = e.NewCrew(ctx, p, lead)
	return lead.Run(ctx)
}
