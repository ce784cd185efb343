package harness

import (
	"context"
	"os"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/spread"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/physical"
)

// Spread returns what the setting's plans must be made with.
func (s Setting) Spread() *physical.Spread {
	if s.Tasks == 0 {
		return nil
	}
	return &physical.Spread{}
}

// Apply runs a plan that was made for the setting, with a ledger that lasts only as long.
func (s Setting) Apply(t testing.TB, p *plan.Plan, dir string) (*apply.Report, error) {
	options := apply.Options{Tuning: s.Tuning, Dir: dir, Ledger: &database.Endpoint{URL: database.InMemory}}
	if s.Tasks == 0 {
		return apply.Run(t.Context(), p, options)
	}
	folder := t.TempDir()
	engine := &spread.Engine{
		Cluster: &plan.Cluster{Exchange: exchange.Place{Folder: folder}, TaskBytes: 16, MostTasks: s.Tasks, Broadcast: int64(s.Tasks%2) << 40}, Work: ".",
		NewCrew: func(_ context.Context, _ *plan.Plan, lead *fragment.Lead) fragment.Crew { return backwards{lead} },
	}
	options.Engine = engine
	report, err := apply.Run(t.Context(), p, options)
	engine.Wait()
	Must(t, os.Remove(folder)) // so it is empty
	return report, err
}

// backwards is a crew within the process. It runs the last task first, and the first twice, with only what a worker would be told.
type backwards struct{ *fragment.Lead }

func (b backwards) Size(context.Context, *fragment.Fragment) int { return b.MostTasks }

func (backwards) Insists(*fragment.Fragment) bool { return false }

func (b backwards) Run(ctx context.Context, _ *fragment.Fragment, r *fragment.Round, each func(exchange.Parcel) error) error {
	if err := exchange.Put(ctx, b.Exchange, r.Name, r); err != nil {
		return err
	}
	told, err := exchange.Get[fragment.Round](ctx, b.Exchange, r.Name)
	worker, parcels := b.Process, make([]exchange.Parcel, r.Tasks)
	worker.Options.Outputs, worker.Options.Attachments = nil, nil
	for i := r.Tasks - 1; i >= -1 && err == nil; i-- {
		worker.Options.Budget = memory.NewBudget(b.Options.Budget.Limit())
		parcels[max(i, 0)], err = worker.RunTask(ctx, told, max(i, 0))
	}
	for i := 0; i < r.Tasks && err == nil; i++ {
		err = each(parcels[i])
	}
	return err
}
