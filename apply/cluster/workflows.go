package cluster

import (
	"cmp"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/partita-etl/partita/engine/exchange"
)

// The names that Temporal knows. Schedules and open workflows hold them, and the fields below.
const (
	applyWorkflow, tasksWorkflow, sweepWorkflow = "partita.apply", "partita.tasks", "partita.sweep"
	leadActivity, taskActivity, sweepActivity   = "partita.lead", "partita.task", "partita.clear"
)

// leadQueue has the workflows and the leads, so that no lead takes the place of the tasks that it waits for.
func leadQueue(queue string) string { return queue + ":lead" }

// ticket is all that Temporal is told of a run.
type ticket struct {
	Exchange exchange.Place `json:"exchange"`
	Folder   string         `json:"folder"`            // the project's, on the workers
	Order    string         `json:"order"`             // its object in the exchange
	Run      string         `json:"run,omitempty"`     // its folder there; a schedule's runs each get their own
	Version  string         `json:"version,omitempty"` // that the workers must have; a schedule takes any
	Timeout  time.Duration  `json:"timeout"`
	Due      time.Time      `json:"due,omitzero"` // if a schedule started it
}

// ending is how a lead's apply ended.
type ending struct {
	Run    int64  `json:"run,omitempty"` // in the ledger
	Result string `json:"result"`        // its object in the exchange
	Failed bool   `json:"failed,omitempty"`
}

const mostTries = 20

// watched has an activity tried again, wherever there is room, if its worker falls silent or gives it back.
func watched(ctx workflow.Context, queue string, timeout time.Duration) workflow.Context {
	const longest = 30 * 24 * time.Hour
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, HeartbeatTimeout: timeout, StartToCloseTimeout: longest, WaitForCancellation: true, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: timeout / 300, BackoffCoefficient: 1.5, MaximumInterval: timeout / 3, MaximumAttempts: mostTries},
	})
}

// conductApply is one apply.
func conductApply(ctx workflow.Context, t ticket) (e ending, _ error) {
	if t.Run == "" {
		t.Run = runFolder(workflow.GetInfo(ctx).WorkflowExecution.RunID)
		t.Due, _ = workflow.GetTypedSearchAttributes(ctx).GetTime(temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime"))
	}
	apart, _ := workflow.NewDisconnectedContext(ctx)
	sweep := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(apart, workflow.ChildWorkflowOptions{
		WorkflowID: t.Run + "/sweep", ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	}), sweepWorkflow, t)
	err := workflow.ExecuteActivity(watched(ctx, "", t.Timeout), leadActivity, t).Get(ctx, &e)
	if err = cmp.Or(err, sweep.GetChildWorkflowExecution().Get(apart, nil)); err != nil || !e.Failed {
		return e, err
	}
	why := "it failed before it began; the worker's log says why"
	if e.Run > 0 {
		why = fmt.Sprintf("run %d failed; partita runs show %[1]d says why", e.Run)
	}
	return e, temporal.NewNonRetryableApplicationError(why, runFailed, nil, e)
}

const runFailed = "RunFailed"

// conductSweep removes what a run has left, once its workflow has closed in any way and its submitter has had time to read the result.
func conductSweep(ctx workflow.Context, t ticket) error {
	ctx.Done().Receive(ctx, nil)
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	if err := workflow.Sleep(ctx, t.Timeout); err != nil {
		return err
	}
	return workflow.ExecuteActivity(watched(ctx, "", t.Timeout), sweepActivity, t).Get(ctx, nil)
}

// assignment is some tasks of a round.
type assignment struct {
	Ticket ticket `json:"ticket"`
	Job    string `json:"job"` // objects in the exchange
	Round  string `json:"round"`
	Queue  string `json:"queue"`
	First  int    `json:"first"`
	Tasks  int    `json:"tasks"`
}

// mostAssigned keeps a workflow's history and its open activities far below Temporal's limits.
const mostAssigned = 250

// conductTasks returns one parcel for each task: that of the first try to succeed.
// Once half are done, the others have twice as long again, and are then also started elsewhere.
func conductTasks(ctx workflow.Context, a assignment) ([]exchange.Parcel, error) {
	parcels, left, began := make([]exchange.Parcel, a.Tasks), a.Tasks, workflow.Now(ctx)
	events := workflow.NewSelector(ctx)
	var failure error
	startTheRest := func(workflow.Future) {
		for i := range parcels {
			if own := a; parcels[i].Name == "" {
				own.First, own.Tasks = a.First+i, 1
				events.AddFuture(workflow.ExecuteActivity(watched(ctx, a.Queue, a.Ticket.Timeout), taskActivity, own), func(f workflow.Future) {
					if parcels[i].Name == "" {
						failure, left = f.Get(ctx, &parcels[i]), left-1
					}
				})
			}
		}
	}
	startTheRest(nil)
	for timed := false; left > 0 && failure == nil; events.Select(ctx) {
		if !timed && left <= a.Tasks/2 {
			timed = true
			events.AddFuture(workflow.NewTimer(ctx, max(2*workflow.Now(ctx).Sub(began), a.Ticket.Timeout)), startTheRest)
		}
	}
	return parcels, failure
}
