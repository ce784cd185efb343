package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// submitting is a command's way to an environment's cluster.
type submitting struct {
	*cluster.Submitter
	stated *plan.Cluster
}

func (s *session) cluster() (*plan.Cluster, error) {
	var diags diag.List
	stated := plan.ClusterOf(s.module, s.options, &diags)
	if diags.HasErrors() {
		return nil, s.report(diags)
	} else if stated == nil {
		return nil, fmt.Errorf("the environment %s has no cluster block; give it one, such as cluster { address = \"temporal.example.com:7233\" }", cmp.Or(s.options.Environment.Name, "that is meant"))
	}
	return stated, nil
}

func (s *session) connect(ctx context.Context) (*submitting, error) {
	stated, err := s.cluster()
	if err != nil {
		return nil, err
	}
	client, err := cluster.Connect(ctx, stated.Temporal, &secret.Vault{Root: s.options.Dir}, slog.New(slog.DiscardHandler))
	say := func(notice string) { fmt.Fprintln(os.Stderr, notice) }
	return &submitting{&cluster.Submitter{Client: client, Dir: s.options.Dir, Version: version(), Say: say}, stated}, err
}

// stoppedByHand returns a context whose cause is cluster.ErrStop only after Ctrl-C. A run outlives a submitter that is ended in any other way.
func stoppedByHand() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	go func() {
		if caught := <-signals; caught == os.Interrupt {
			cancel(cluster.ErrStop)
		} else {
			cancel(fmt.Errorf("this process got the signal %q", caught))
		}
	}()
	return ctx
}

// submit is applyOne on the cluster.
func (c *submitting) submit(ctx context.Context, order *cluster.Order, p planned, result *view.Result) (int64, error) {
	o, err := c.Apply(ctx, order)
	result.Report, result.Sequence, result.OK = o.Report, o.Sequence, err == nil
	if _, ran := errors.AsType[cluster.Failure](err); ran && p.job != nil {
		err = jobFailed(p.job, err)
	}
	return cmp.Or(o.Report, &apply.Report{}).Rejected + cmp.Or(o.Sequence, &apply.SequenceReport{}).Rejected, err
}

func (s *session) scheduleCommand() *cobra.Command {
	var remove bool
	c := &cobra.Command{
		Use:     "schedule [NAME]",
		Short:   "Have the cluster run each job and sequence that has a schedule block, as it is now",
		Example: "  partita schedule --env prod\n  partita schedule nightly --env prod --remove",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if remove && len(args) == 0 {
				return errors.New("--remove takes the name of a job or a sequence")
			}
			return s.schedule(c.Context(), strings.Join(args, ""), remove)
		},
	}
	s.planFlags(c)
	_ = c.Flags().MarkHidden("bind")
	c.Flags().BoolVar(&remove, "remove", false, "take its schedule away; for one that the project no longer has, name it as job.NAME or sequence.NAME")
	return c
}

func (s *session) schedule(ctx context.Context, name string, remove bool) error {
	if err := s.loadForPlanning(); err != nil {
		return err
	} else if _, err := s.deploy(ctx, false, !remove); err != nil {
		return err
	}
	units := slices.DeleteFunc(s.module.Runnables(), func(j *lang.Job) bool { return j.Schedule == nil })
	if name != "" && (!remove || !strings.Contains(name, ".")) {
		var err error
		if units, err = s.find(name); err != nil {
			return err
		}
		name = units[0].Address()
	}
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer c.Client.Close()
	schedules := &cluster.Schedules{Submitter: c.Submitter, Cluster: c.stated, Environment: s.options.Environment.Name}
	if remove {
		removed, err := schedules.Remove(ctx, name)
		if err == nil {
			s.result.Schedules = append(s.result.Schedules, removed)
		}
		return err
	}
	orders, err := s.standingOrders(ctx, units, c.stated)
	for i := 0; i < len(orders) && err == nil; i++ {
		var put cluster.Scheduled
		if put, err = schedules.Put(ctx, orders[i], units[i].Schedule); err == nil {
			s.result.Schedules = append(s.result.Schedules, put)
		}
	}
	return err
}

// standingOrders checks all the schedules before any is put in place. They hold no value of the environment's variables, which the workers must have.
func (s *session) standingOrders(ctx context.Context, units []*lang.Job, stated *plan.Cluster) (orders []*cluster.Order, _ error) {
	if len(units) == 0 {
		return nil, errors.New(`no job or sequence has a schedule block, such as schedule { cron = "30 4 * * *" }`)
	}
	plans, err := s.build(units)
	if err != nil {
		return nil, err
	}
	for _, p := range plans {
		unit, when := p.Definition, p.Definition.Schedule
		if when == nil {
			return nil, fmt.Errorf("%s has no schedule block", unit.Address())
		} else if err := cluster.CheckClock(when, time.Now()); err != nil {
			return nil, fmt.Errorf("the schedule of %s: %w", unit.Address(), err)
		}
		var diags diag.List
		plan.RequireValues(slices.DeleteFunc(slices.Clone(p.Needed), func(b *lang.Binding) bool { return b.Name == when.BusinessDate.Value || b.UnsetEnv != "" }), &diags)
		if diags.HasErrors() {
			return nil, s.report(diags)
		}
		source := s.snapshot(p.Header)
		if err := cmp.Or(source.CheckSecrets(p.Options), release.Admit(ctx, s.module, s.options, unit.WithCalled())); err != nil {
			return nil, err
		}
		orders = append(orders, cluster.NewOrder(source, p.Header, stated, nil, apply.Options{}))
	}
	return orders, nil
}
