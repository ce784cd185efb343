package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"runtime"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/fragment"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/plan"
)

// jobOrder is what a job's tasks need besides the order: the values that its lead planned it with.
type jobOrder struct {
	Address string
	Planning
	Started time.Time
}

// plannedJob is kept from one task to the next.
type plannedJob struct {
	name    string
	plan    *plan.Plan
	layout  *fragment.Layout
	options flow.Options
}

func (w *Worker) task(ctx context.Context, a assignment) (exchange.Parcel, error) {
	done, err := w.admit(ctx, a.Ticket)
	if err != nil {
		return exchange.Parcel{}, err
	}
	defer done()
	w.busy.Lock()
	defer w.busy.Unlock()
	defer runtime.GC() // so that the next task has this one's pages, and faults in no fresh ones
	budget, began := memory.NewBudget(w.Memory/2), time.Now()
	x, vault := a.Ticket.reach(budget)
	defer x.Close()
	w.Log.Debug("task started", "round", a.Round, "task", a.First, "try", activity.GetInfo(ctx).Attempt)
	parcel, err := w.runTask(ctx, a, &fragment.Process{Exchange: x, Vault: vault}, budget)
	w.Log.Debug("task ended", "round", a.Round, "task", a.First, "seconds", time.Since(began).Seconds(), "error", vault.RedactError(err))
	// A try that has outlived its job must leave nothing behind.
	if lasting := context.WithoutCancel(ctx); x.Store != nil {
		if wanted, unknown := x.Has(lasting, a.Job); !wanted && unknown == nil {
			err = errors.Join(errors.New("its job has ended"), x.RemoveAll(lasting, path.Dir(a.Job)))
		}
	}
	return parcel, said(vault, err)
}

func (w *Worker) runTask(ctx context.Context, a assignment, p *fragment.Process, budget *memory.Budget) (exchange.Parcel, error) {
	round, err := get[fragment.Round](ctx, p.Exchange, a.Round)
	if err == nil && (w.planned == nil || w.planned.name != a.Job) {
		w.planned, err = w.plan(ctx, p.Exchange, a)
	}
	if err != nil {
		return exchange.Parcel{}, err
	}
	w.planned.plan.Hide(p.Vault)
	p.Layout, p.Options = w.planned.layout, w.planned.options
	p.Options.Budget = budget
	return p.RunTask(ctx, round, a.First)
}

func (w *Worker) plan(ctx context.Context, x *exchange.Exchange, a assignment) (*plannedJob, error) {
	order, err := get[Order](ctx, x, a.Ticket.Order)
	if err != nil {
		return nil, err
	}
	job, err := get[jobOrder](ctx, x, a.Job)
	if err != nil {
		return nil, err
	}
	h, err := order.header(job.Planning, job.Address, a.Ticket.Folder)
	if err != nil {
		return nil, err
	}
	p, err := apply.Replanned(h, h.Options, plan.Build)
	if err != nil {
		w.Log.Error("cannot plan", "job", job.Address, "error", err)
		return nil, fmt.Errorf("%s cannot plan %s, as its log says", identity(), job.Address)
	}
	options := flow.Options{Job: p.Job, Environment: p.Environment, Started: job.Started, Partitions: p.Partitions, Tuning: order.Tuning, Dir: a.Ticket.Folder, Timed: order.Profile}
	if w.Scratch != "" {
		options.Scratch = &scratch.Folder{Path: w.Scratch}
	}
	// The job's partitions may be those of a smaller machine.
	options.Workers = cmp.Or(options.Workers, flow.WorkersWithin(flow.Cores, w.Memory/2))
	return &plannedJob{a.Job, p, p.Layout(), options}, nil
}
