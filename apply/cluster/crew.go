package cluster

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/plan"
)

// crew runs one job's rounds as workflows.
type crew struct {
	*leader
	plan     *plan.Plan
	job      string // its object in the exchange
	announce func() error
}

func (l *leader) newCrew(ctx context.Context, p *plan.Plan, lead *fragment.Lead) fragment.Crew {
	c := &crew{leader: l, plan: p, job: lead.Folder + "/job"}
	c.announce = sync.OnceValue(func() error { return c.putJob(ctx, lead.Options.Started) })
	return c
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
			run, err := start(ctx, c.Client, fmt.Sprintf("%s/%d", r.Name, next), leadQueue(c.Queue), tasksWorkflow, c.Timeout, a)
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
