package apply

import (
	"context"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
)

// Engine runs a job's rows somewhere else than in this process alone. The ledger and the commit stay here.
type Engine interface {
	// Fit returns the plan to run, before any input is taken.
	Fit(context.Context, *plan.Plan, *secret.Vault) (*plan.Plan, error)
	// Execute is flow.Run.
	Execute(context.Context, *plan.Plan, flow.Options, *secret.Vault) (map[*flow.Node]*flow.Counts, error)
}

// alone is the engine of one machine.
type alone struct{}

func (alone) Fit(_ context.Context, p *plan.Plan, _ *secret.Vault) (*plan.Plan, error) { return p, nil }

func (alone) Execute(ctx context.Context, p *plan.Plan, options flow.Options, _ *secret.Vault) (map[*flow.Node]*flow.Counts, error) {
	return flow.Run(ctx, p.Graph, options)
}
