package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
)

// Submitter gives orders to a cluster.
type Submitter struct {
	Client  client.Client
	Dir     string // the project's root
	Version string
	Say     func(notice string)
}

// ErrStop stops the run, if it is the cause of a submitter's context. With any other cause, the run goes on alone.
var ErrStop = errors.New("it was asked to stop")

// Outcome has the report of a job or that of a sequence.
type Outcome struct {
	Report   *apply.Report
	Sequence *apply.SequenceReport
}

// reach opens a cluster's exchange, and returns what every ticket says.
func (s *Submitter) reach(c *plan.Cluster) (ticket, *exchange.Exchange) {
	t := ticket{Exchange: c.Exchange, Folder: cmp.Or(c.Folder, s.Dir), Timeout: c.Timeout}
	if t.Exchange.Store == nil {
		t.Exchange.Folder = files.Resolve(t.Folder, t.Exchange.Folder)
	}
	return t, exchange.Open(t.Exchange, &secret.Vault{Root: s.Dir}, nil)
}

// place puts an order in a folder of the exchange.
func (s *Submitter) place(ctx context.Context, o *Order, folder string) (ticket, *exchange.Exchange, error) {
	t, x := s.reach(&o.Cluster)
	t.Order = folder + "/order"
	return t, x, cmp.Or(x.MakeFolder(folder), exchange.Put(ctx, x, t.Order, o))
}

// Apply has an order carried out, and waits for that. A sequence has its report even if a step fails.
func (s *Submitter) Apply(ctx context.Context, o *Order) (Outcome, error) {
	id, lasting := rand.Text(), context.WithoutCancel(ctx)
	t, x, err := s.place(ctx, o, runFolder(id))
	defer x.Close()
	if t.Run, t.Version = runFolder(id), s.Version; err == nil && o.Cluster.Folder == "" {
		err = t.meet(ctx, x)
	}
	if err != nil {
		return Outcome{}, errors.Join(err, t.clear(lasting, x))
	}
	name := cmp.Or(o.Source.Environment, "partita") + "/" + o.Address + "/" + id
	run, err := start(ctx, s.Client, name, leadQueue(o.Cluster.Queue), applyWorkflow, t.Timeout, t)
	if err != nil {
		return Outcome{}, errors.Join(fmt.Errorf("cannot start the workflow %s: %w", name, err), t.clear(lasting, x))
	}
	e, err := s.await(ctx, o, run)
	if err != nil {
		return Outcome{}, err
	}
	told, err := exchange.Get[result](lasting, x, e.Result)
	_ = t.clear(lasting, x) // the sweep does so too
	if err == nil {
		return told.outcome()
	} else if e.Failed {
		return Outcome{}, fmt.Errorf("run %d failed, and its result cannot be read: %w", e.Run, err)
	}
	// A scheduler must not run it again.
	s.Say(fmt.Sprintf("Run %d succeeded, but its report cannot be read: %s.", e.Run, err))
	return Outcome{}, nil
}

// explain says why a run does not begin, or begins again, until the context ends.
func (s *Submitter) explain(ctx context.Context, c *plan.Cluster, run client.WorkflowRun) {
	var said string
	for sleep(ctx, c.Timeout/6) {
		var notice string
		described, err := s.Client.DescribeWorkflow(ctx, run.GetID(), "")
		if err != nil { // the wait itself tells of that
			continue
		}
		if waiting := described.RawResponse.GetPendingActivities(); len(waiting) > 0 && waiting[0].GetLastFailure().GetApplicationFailureInfo() != nil {
			notice = fmt.Sprintf("Trying again, as %s.", waiting[0].GetLastFailure().GetMessage())
		} else if len(waiting) > 0 && waiting[0].GetLastFailure() != nil {
			notice = "Trying again, as the worker that led the run fell silent."
		} else if len(waiting) == 0 && pollers(ctx, s.Client, leadQueue(c.Queue)) == 0 {
			notice = fmt.Sprintf("Waiting for a worker of the task queue %s. To start one: partita worker --address %s", c.Queue, c.Address)
		}
		if notice != "" && notice != said && ctx.Err() == nil {
			said = notice
			s.Say(notice)
		}
	}
}

func (s *Submitter) await(ctx context.Context, o *Order, run client.WorkflowRun) (e ending, _ error) {
	waiting, done := context.WithCancel(ctx)
	defer done()
	go s.explain(waiting, &o.Cluster, run)
	get := func(ctx context.Context) error { return persist(ctx, func() error { return run.Get(ctx, &e) }) }
	err := get(ctx)
	if err != nil && errors.Is(context.Cause(ctx), ErrStop) {
		s.Say("Stopping the run.")
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*o.Cluster.Timeout)
		defer cancel()
		_ = s.Client.CancelWorkflow(stopping, run.GetID(), "") // it may have just ended
		err = get(stopping)
	}
	failed, _ := errors.AsType[*temporal.ApplicationError](err)
	switch _, closed := errors.AsType[*temporal.WorkflowExecutionError](err); {
	case err == nil:
		return e, nil
	case !closed:
		return e, fmt.Errorf("no longer waiting for the workflow %s: %w\nThe run goes on. See it with partita runs before applying again", run.GetID(), err)
	case failed != nil && failed.Type() == runFailed:
		return e, failed.Details(&e)
	case temporal.IsCanceledError(err) || temporal.IsTerminatedError(err):
		return e, errors.New("the run was stopped; partita runs shows how far it came")
	}
	return e, fmt.Errorf("the workers gave the run up: %w", causeOf(err))
}

// unfinished is commit.ErrUnfinished, in a lead's words.
type unfinished string

func (u unfinished) Error() string { return string(u) }
func (unfinished) Unwrap() error   { return commit.ErrUnfinished }

// Failure is that of a run, in its lead's words. Any other error of Apply says nothing of the targets.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

func (r *result) outcome() (o Outcome, err error) {
	if err := errors.Join(json.Unmarshal(r.Report, &o.Report), json.Unmarshal(r.Sequence, &o.Sequence)); err != nil {
		return o, err
	}
	switch {
	case r.Unfinished:
		err = Failure{unfinished(r.Error)}
	case r.Error != "":
		err = Failure{fault.Advised(errors.New(r.Error), r.Fix)}
	}
	return o, err
}
