package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/intake"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/stage"
)

// Fit implements apply.Engine. It finds the joins whose later inputs are too large to broadcast, by the sizes of the files above them.
func (l *leader) Fit(ctx context.Context, p *plan.Plan) (*plan.Plan, error) {
	stores := &store.Pool{Vault: l.vault}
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
			if bytes > l.order.Cluster.Broadcast {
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
func (l *leader) Execute(ctx context.Context, p *plan.Plan, options flow.Options, vault *secret.Vault) (map[*flow.Node]*flow.Counts, error) {
	for _, s := range p.Stages {
		if plan.ReadsFiles(s) && options.Attachments[s.Source.Node] == nil {
			found, err := s.Source.Files.Files(options.Dir)
			if err != nil {
				return nil, &flow.StageError{Stage: s.Address(), Err: err}
			}
			options.Attachments[s.Source.Node] = tabular.Pinned{Files: found}
		}
	}
	x := exchange.Open(l.Exchange, vault, options.Budget)
	defer x.Close()
	folder := l.work() + "/" + rand.Text()[:12]
	if err := x.MakeFolder(folder); err != nil {
		return nil, err
	}
	// The commit need not wait for it.
	defer l.clearing.Go(func() { _ = l.exchange.RemoveAll(context.WithoutCancel(ctx), folder) })
	c := &crew{leader: l, plan: p, exchange: x, job: folder + "/job"}
	c.announce = sync.OnceValue(func() error { return c.putJob(ctx, options.Started) })
	lead := fragment.Lead{Process: fragment.Process{Layout: p.Layout(), Options: options, Exchange: x, Vault: vault}, Crew: c, Folder: folder, TaskBytes: l.order.Cluster.TaskBytes}
	return lead.Run(ctx)
}

// crew runs one job's rounds as workflows.
type crew struct {
	*leader
	plan     *plan.Plan
	exchange *exchange.Exchange
	job      string
	announce func() error
}

// putJob plans once more, to learn which of this worker's variables the plan depends on.
func (c *crew) putJob(ctx context.Context, started time.Time) error {
	options, variables := c.plan.Options, map[string]Variable{}
	options.LookupEnv, options.Partitions = Recording(options.LookupEnv, variables), c.plan.Partitions
	if _, err := apply.Replanned(&c.plan.Header, options, plan.Build); err != nil {
		return err
	}
	return exchange.Put(ctx, c.exchange, c.job, &jobOrder{c.plan.Definition.Address(), planningOf(options, variables), started})
}

func (c *crew) queueOf(f *fragment.Fragment) string { return c.order.Cluster.QueueOf(c.plan.PoolOf(f)) }

// Size implements fragment.Crew.
func (c *crew) Size(ctx context.Context, f *fragment.Fragment) int {
	return max(pollers(ctx, c.Client, c.queueOf(f)), 1)
}

// Insists implements fragment.Crew.
func (c *crew) Insists(f *fragment.Fragment) bool { return c.plan.PoolOf(f) != "" }

// Run implements fragment.Crew. It has a few workflows open at a time, so that the lead takes in the first parcels while later tasks run.
func (c *crew) Run(ctx context.Context, f *fragment.Fragment, r *fragment.Round, each func(exchange.Parcel) error) error {
	if err := cmp.Or(c.announce(), exchange.Put(ctx, c.exchange, r.Name, r)); err != nil {
		return err
	}
	const usualWorkflows = 32
	workers := c.Size(ctx, f)
	size := min(max(workers, r.Tasks/usualWorkflows), mostAssigned)
	var open []client.WorkflowRun
	defer func() {
		for _, run := range open {
			_ = c.Client.TerminateWorkflow(context.WithoutCancel(ctx), run.GetID(), "", "its job has ended") // or its tasks fail, for want of their round
		}
	}()
	for next := 0; next < r.Tasks || len(open) > 0; open = open[1:] {
		for ; next < r.Tasks && len(open) < 2+2*workers/size; next += size {
			a := assignment{Ticket: c.ticket, Job: c.job, Round: r.Name, Queue: c.queueOf(f), First: next, Tasks: min(size, r.Tasks-next)}
			run, err := start(ctx, c.Client, fmt.Sprintf("%s/%d", r.Name, next), leadQueue(c.Queue), tasksWorkflow, a)
			if err != nil {
				return fmt.Errorf("cannot start its tasks: %w", err)
			}
			open = append(open, run)
		}
		var parcels []exchange.Parcel
		if err := persist(ctx, func() error { return open[0].Get(ctx, &parcels) }); err != nil {
			return cmp.Or(context.Cause(ctx), fault.Temporary(fmt.Errorf("one of its tasks was given up: %w", causeOf(err))))
		}
		for _, p := range parcels {
			if err := each(p); err != nil {
				return err
			}
		}
	}
	return nil
}
