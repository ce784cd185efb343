package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/schema/lazy"
)

func (s *session) applyCommand() *cobra.Command {
	var memory string
	var options apply.Options
	var detailedExitCode bool
	c := &cobra.Command{
		Use:     "apply [NAME | PLANFILE]",
		Short:   "Plan a job or a sequence and run it, or finish a run that was cut short",
		Example: "  partita apply load_orders --set day=2026-03-31 --memory 2GiB\n  partita apply nightly --set day=2026-03-31 --correction \"the bank sent the file again\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			var err error
			if options.Memory, err = memoryLimit(memory); err != nil {
				return err
			}
			if options.Invocation != "" && !invocationName().MatchString(options.Invocation) {
				return fmt.Errorf("--invocation takes letters, digits, hyphens and underscores, not %q", options.Invocation)
			} else if c.Flags().Changed("correction") && strings.TrimSpace(options.Correction) == "" {
				return errors.New("--correction takes the reason, which is kept with the run")
			}
			rejected, err := s.apply(strings.Join(args, ""), options)
			if s.applied = err == nil; err != nil || !detailedExitCode || rejected == 0 {
				return err
			}
			return withRejects
		},
	}
	s.planFlags(c)
	memoryFlag(c, &memory)
	c.Flags().StringVar(&options.Scratch, "scratch", "", "the `folder` for rows that do not fit in memory (default: APT_CONFIG_FILE's scratch disks, else the project's .partita/scratch)")
	c.Flags().BoolVar(&options.Profile, "profile", false, "show each stage's time, memory, spill and skew")
	c.Flags().StringVar(&options.Invocation, "invocation", "", "a `name` for this instance, so that others can run beside it")
	c.Flags().StringVar(&options.Correction, "correction", "", "run a batch again, or on changed inputs, for this `reason`")
	c.Flags().StringVar(&options.OpenLineage, "openlineage", "", "send each job's OpenLineage events to this `URL`, or add them to this file")
	c.Flags().BoolVar(&detailedExitCode, "detailed-exitcode", false, "exit 2 if the run succeeded with rejects")
	c.Flags().BoolVar(&s.onCluster, "cluster", false, "run on the environment's cluster, whose workers have their own memory and scratch folders")
	c.MarkFlagsMutuallyExclusive("cluster", "memory")
	c.MarkFlagsMutuallyExclusive("cluster", "scratch")
	return c
}

var invocationName = lazy.Regexp(`^[\w-]+$`)

func memoryFlag(c *cobra.Command, memory *string) {
	c.Flags().StringVar(memory, "memory", "", "the most memory for rows, as a `size` such as 512MiB (default: 70% of the machine's or container's)")
}

func memoryLimit(flag string) (int64, error) {
	if flag == "" {
		return apply.DefaultMemory(), nil
	}
	size, err := humanize.ParseBytes(flag)
	if err != nil || size < 1<<20 || size > math.MaxInt64/2 {
		return 0, fmt.Errorf("--memory takes a size of at least 1MiB, such as 512MiB or 4GiB, not %q", flag)
	}
	return int64(size), nil
}

// untilStopped returns a context that a signal ends. The signals stay caught until the process ends, so that one
// cannot make a published run look failed.
func untilStopped() context.Context {
	ctx, _ := signal.NotifyContext(context.Background(), stopSignals()...)
	return ctx
}

// stopSignals leaves out one that is ignored already, as under nohup. A closed pipe stops nothing.
func stopSignals() []os.Signal {
	signal.Ignore(syscall.SIGPIPE)
	return append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
}

// apply returns how many rows were rejected.
func (s *session) apply(name string, options apply.Options) (rejected int64, _ error) {
	ctx := untilStopped()
	if s.onCluster {
		ctx = stoppedByHand()
	}
	units, err := s.toApply(ctx, name)
	if err != nil {
		return 0, err
	}
	variables := map[string]cluster.Variable{}
	s.options.LookupEnv = cluster.Recording(s.options.LookupEnv, variables)
	plans, err := s.build(units)
	if err != nil {
		return 0, err
	}
	planned := maps.Clone(variables)
	for _, unit := range units {
		if err := release.Admit(ctx, s.module, s.options, unit.WithCalled()); err != nil {
			return 0, err
		}
	}
	if options.Dir = s.options.Dir; len(plans) == 0 {
		s.result.Said = "The plan has nothing to apply."
	}
	var c *submitting
	if s.onCluster {
		if c, err = s.connect(ctx); err != nil {
			return 0, err
		}
		defer c.Client.Close()
	}
	for _, p := range plans {
		var n int64
		if result := s.partOf(len(plans) > 1); c == nil {
			n, err = applyOne(ctx, p, options, result)
		} else {
			n, err = c.submit(ctx, cluster.NewOrder(s.snapshot(p.Header), p.Header, c.stated, planned, options), p, result)
		}
		if rejected += n; err != nil {
			return 0, err
		}
	}
	return rejected, nil
}

// toApply returns the job or the sequence of a name, or else those of the plan file at that path.
func (s *session) toApply(ctx context.Context, name string) (units []*lang.Job, _ error) {
	unread := s.read()
	info, err := os.Stat(name)
	if isFile := err == nil && !info.IsDir() || strings.ContainsAny(name, `/\`) || strings.HasSuffix(name, ".plan"); !isFile || s.module != nil && plan.FindJob(s.module, name, new(diag.List)) != nil {
		if unread != nil {
			return nil, unread
		} else if err := s.chooseEnvironment(); err != nil {
			return nil, err
		} else if _, err := s.deploy(ctx, false, true); err != nil {
			return nil, err
		} else if err := s.loadNodes(); err != nil {
			return nil, err
		}
		return s.find(name)
	} else if s.options.Set == nil || s.options.Bound == nil { // the flags are wrong; the project's own files do not matter
		return nil, unread
	} else if strings.HasSuffix(name, ".hcl") {
		return nil, fault.Advised(fmt.Errorf("%s is source, but apply takes the name of a job or a sequence", name), "Give the name that stands after job or sequence in that file.")
	}
	saved, err := release.ReadSaved(name)
	if err != nil {
		return nil, err
	}
	deployed, options, err := saved.Load(s.options, s.environment)
	if err != nil {
		return nil, err
	}
	s.module, s.options, s.result.Sources = deployed.Module, options, deployed.Sources
	s.snapshot = func(*plan.Header) *release.Saved { return saved }
	for _, address := range saved.Runs {
		found, err := s.find(address)
		if units = append(units, found...); err != nil {
			return nil, err
		}
	}
	return units, s.loadNodes()
}

func applyOne(ctx context.Context, p planned, options apply.Options, result *view.Result) (_ int64, err error) {
	apply.TuneRuntime(options.Memory, p.job == nil || p.job.HoldsRows())
	if p.steps != nil {
		options.Log = view.NewLog(os.Stderr, false).Print
		if result.Sequence, err = apply.RunSequence(ctx, p.steps, options); err != nil {
			return 0, err
		}
		result.OK = true
		return result.Sequence.Rejected, nil
	}
	options.Progress = &flow.Progress{}
	stop := view.ShowProgress(os.Stderr, p.job, options.Progress)
	result.Report, err = apply.Run(ctx, p.job, options)
	stop()
	if result.OK = err == nil; err != nil {
		return 0, jobFailed(p.job, err)
	}
	return result.Report.Rejected, nil
}

func jobFailed(p *plan.Plan, err error) error {
	if errors.Is(err, commit.ErrUnfinished) {
		return err
	}
	return fmt.Errorf("%w\nNo target was changed: the job %s failed", err, p.Job)
}
