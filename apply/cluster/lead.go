package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/spread"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
)

// leader is one try at leading a run.
type leader struct {
	*Worker
	ticket
	order    *Order
	exchange *exchange.Exchange
	vault    *secret.Vault
	attempt  int32
	run      int64 // once it is in the ledger
}

// lead fails only where another try may do better. How the run itself ended is in the exchange.
func (w *Worker) lead(ctx context.Context, t ticket) (e ending, _ error) {
	done, err := w.admit(ctx, t)
	if err != nil {
		return e, err
	}
	defer done()
	l := &leader{Worker: w, ticket: t, attempt: activity.GetInfo(ctx).Attempt}
	l.ticket.Version = w.Version
	l.exchange, l.vault = t.reach(nil)
	defer l.exchange.Close()
	if err := l.prepare(ctx); err != nil {
		return e, said(l.vault, err)
	}
	w.Log.Info("leading", "of", l.order.Address, "try", l.attempt)
	o, err := l.apply(ctx)
	// A try that was given up for lost may yet hold the run. It lets go when it wakes, or its machine is found dead.
	for l.attempt > 1 && l.run == 0 && errors.Is(err, ledger.ErrHeld) && sleep(ctx, time.Second) {
		o, err = l.apply(ctx)
	}
	if err != nil && ctx.Err() != nil {
		return e, ctx.Err()
	}
	w.Log.Info("ended", "of", l.order.Address, "run", l.run, "failed", err != nil)
	told := &result{Fix: fault.AdviceFor(err), Unfinished: errors.Is(err, commit.ErrUnfinished)}
	if err != nil {
		if told.Error = l.vault.Redact(err.Error()); l.run == 0 {
			w.Log.Error("cannot begin", "of", l.order.Address, "error", told.Error)
		}
	}
	told.Report, _ = json.Marshal(o.Report) // they are plain data
	told.Sequence, _ = json.Marshal(o.Sequence)
	e = ending{Run: l.run, Result: fmt.Sprintf("%s/result-%d", t.Run, l.attempt), Failed: err != nil}
	if err := exchange.Put(ctx, l.exchange, e.Result, told); err != nil { // the ledger has what matters
		w.Log.Error("cannot leave the result", "error", l.vault.RedactError(err))
	}
	return e, nil
}

func (l *leader) prepare(ctx context.Context) (err error) {
	if l.order, err = get[Order](ctx, l.exchange, l.Order); err != nil {
		return err
	} else if host, _ := os.Hostname(); l.order.Host != "" && l.order.Host != host {
		return temporal.NewNonRetryableApplicationError(fmt.Sprintf(
			`the ledger is a file, which only %s may open, and this is %s; give the environment a ledger block, such as ledger { url = "postgres://..." }`, l.order.Host, identity()), "", nil)
	}
	return l.meet(ctx, l.exchange)
}

func (l *leader) apply(ctx context.Context) (o Outcome, _ error) {
	h, err := l.order.header(l.order.Planning, l.order.Address, l.Folder)
	if err != nil {
		return o, err
	}
	if s := h.Definition.Schedule; !l.Due.IsZero() && s.BusinessDate.Set {
		h.Options.Set = withValue(h.Options.Set, s.BusinessDate.Value, BusinessDate(s, l.Due))
	}
	engine := &spread.Engine{Cluster: &l.order.Cluster, Work: l.Run + "/work", NewCrew: l.newCrew}
	engine.Exchange = l.Exchange
	defer engine.Wait()
	options := apply.Options{
		Tuning: l.order.Tuning, Dir: l.Folder, Memory: l.Memory / 2 / int64(l.Runs), Scratch: l.Scratch, Profile: l.order.Profile,
		Invocation: l.order.Invocation, Correction: l.order.Correction, OpenLineage: l.order.OpenLineage, Ticket: l.Run, Engine: engine,
		Started: func(run int64) {
			if l.run = run; l.attempt > 1 { // which also ends the tasks that an earlier try has left
				_ = l.exchange.RemoveAll(ctx, engine.Work)
			}
		},
	}
	if h.Definition.Kind == "job" {
		p, err := apply.Replanned(h, h.Options, plan.Build)
		if err == nil {
			o.Report, err = apply.Run(ctx, p, options)
		}
		if err == nil {
			l.run = o.Report.Run
		}
		return o, err
	}
	p, err := apply.Replanned(h, h.Options, sequence.Build)
	if err == nil {
		o.Sequence, err = apply.RunSequence(ctx, p, options)
	}
	if o.Sequence != nil {
		l.run = o.Sequence.Run
	}
	return o, err
}

func withValue(set map[string]string, name, value string) map[string]string {
	with := map[string]string{}
	maps.Copy(with, set)
	with[name] = value
	return with
}
