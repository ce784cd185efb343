package cluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
)

// Worker serves a task queue.
type Worker struct {
	Client  client.Client
	Queue   string
	Pools   []string // whose tasks it takes, besides those of no pool
	Version string
	Runs    int    // that it leads at once
	Memory  int64  // half is for its task, and half for the runs that it leads
	Scratch string // optional
	Log     *slog.Logger

	busy    sync.Mutex // a task has all the cores
	planned *plannedJob
}

func identity() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("the worker %d on %s", os.Getpid(), host)
}

// Serve works until the context ends. What it has then goes to other workers.
func (w *Worker) Serve(ctx context.Context) error {
	failed := make(chan error, 1)
	newWorker := func(queue string, slots int, forTasks bool) worker.Worker {
		return worker.New(w.Client, queue, worker.Options{
			MaxConcurrentActivityExecutionSize: slots, MaxConcurrentActivityTaskPollers: 1, DisableWorkflowWorker: forTasks, BackgroundActivityContext: ctx,
			WorkerStopTimeout: 10 * time.Second, MaxHeartbeatThrottleInterval: 2 * time.Second, // a heartbeat's answer is how a stop arrives
			StickyScheduleToStartTimeout: time.Second, // a workflow waits so long for a worker that may be gone
			OnFatalError: func(err error) {
				select {
				case failed <- err:
				default:
				}
			},
		})
	}
	leads := newWorker(leadQueue(w.Queue), w.Runs, false)
	leads.RegisterWorkflowWithOptions(conductApply, workflow.RegisterOptions{Name: applyWorkflow})
	leads.RegisterWorkflowWithOptions(conductTasks, workflow.RegisterOptions{Name: tasksWorkflow})
	leads.RegisterWorkflowWithOptions(conductSweep, workflow.RegisterOptions{Name: sweepWorkflow})
	leads.RegisterActivityWithOptions(w.lead, activity.RegisterOptions{Name: leadActivity})
	leads.RegisterActivityWithOptions(sweep, activity.RegisterOptions{Name: sweepActivity})
	all := []worker.Worker{leads}
	for _, pool := range append([]string{""}, w.Pools...) {
		tasks := newWorker(plan.Temporal{Queue: w.Queue}.QueueOf(pool), 1, true)
		tasks.RegisterActivityWithOptions(w.task, activity.RegisterOptions{Name: taskActivity})
		all = append(all, tasks)
	}
	for _, each := range all {
		if err := each.Start(); err != nil {
			return fmt.Errorf("cannot serve the task queue %s: %w", w.Queue, err)
		}
		defer each.Stop()
	}
	w.Log.Info("serving", "queue", w.Queue, "pools", w.Pools, "cores", flow.Cores, "version", w.Version)
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// admit refuses a ticket of another version. Otherwise it tells Temporal that the worker lives, until the returned function is called.
func (w *Worker) admit(ctx context.Context, t ticket) (done func(), _ error) {
	if t.Version != "" && t.Version != w.Version {
		w.Log.Warn("refused", "activity", activity.GetInfo(ctx).ActivityType.Name, "run", t.Run, "version", t.Version)
		return nil, fmt.Errorf("%s is Partita %s, but the run is of %s; give the submitter and all the workers one version", identity(), w.Version, t.Version)
	}
	return beat(ctx, t), nil
}

func beat(ctx context.Context, t ticket) (done func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for sleep(beating, min(t.Timeout/4, time.Second)) {
			activity.RecordHeartbeat(ctx)
		}
	}()
	return stop
}

func sweep(ctx context.Context, t ticket) error {
	defer beat(ctx, t)()
	x, vault := t.reach(nil)
	defer x.Close()
	return said(vault, t.clear(ctx, x))
}

// said keeps only an error's text for the history, without its secrets. No error that comes here quotes a row.
func said(vault *secret.Vault, err error) error {
	if err == nil || errors.Is(err, context.Canceled) || temporal.IsApplicationError(err) {
		return err
	}
	return temporal.NewApplicationError(vault.Redact(err.Error()), "")
}

// get is exchange.Get for what a run's processes leave for each other.
func get[T any](ctx context.Context, x *exchange.Exchange, name string) (*T, error) {
	value, err := exchange.Get[T](ctx, x, name)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s finds no %s in the exchange %s; either the run has ended, or that is not shared", identity(), name, x.Place)
	}
	return value, err
}
