package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan"
)

func (s *session) applyCommand() *cobra.Command {
	var memory string
	var options apply.Options
	var detailedExitCode bool
	c := &cobra.Command{
		Use:     "apply [NAME]",
		Short:   "Plan a job or a sequence and run it, or finish a run that was cut short",
		Example: "  partita apply load_orders --set day=2026-03-31 --memory 2GiB\n  partita apply nightly --set day=2026-03-31 --correction \"the bank sent the file again\"",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			var err error
			if options.Memory, err = memoryLimit(memory); err != nil {
				return err
			}
			if options.Invocation != "" && !invocationName.MatchString(options.Invocation) {
				return fmt.Errorf("--invocation takes letters, digits, hyphens and underscores, not %q", options.Invocation)
			} else if c.Flags().Changed("correction") && strings.TrimSpace(options.Correction) == "" {
				return errors.New("--correction takes the reason, which is kept with the run")
			}
			rejected, err := s.apply(c, args, options)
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
	c.Flags().BoolVar(&detailedExitCode, "detailed-exitcode", false, "exit 2 if the run succeeded with rejects")
	return c
}

var invocationName = regexp.MustCompile(`^[\w-]+$`)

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
// cannot make a published run look failed. One that is ignored already, as under nohup, stays so.
func untilStopped() context.Context {
	stops := append(slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored), syscall.SIGTERM)
	ctx, _ := signal.NotifyContext(context.Background(), stops...)
	signal.Ignore(syscall.SIGPIPE)
	return ctx
}

// apply returns how many rows were rejected.
func (s *session) apply(c *cobra.Command, args []string, options apply.Options) (int64, error) {
	ctx := untilStopped()
	job, steps, err := s.plan(c, args)
	if err != nil {
		return 0, err
	}
	apply.TuneRuntime(options.Memory, job == nil || len(job.Graph.Phases) > 1)
	if options.Dir = s.options.Dir; job != nil {
		return s.applyJob(ctx, job, options)
	}
	options.Log = view.NewLog(os.Stderr, false).Print
	if s.result.Sequence, err = apply.RunSequence(ctx, steps, options); err != nil {
		return 0, err
	}
	return s.result.Sequence.Rejected, nil
}

func (s *session) applyJob(ctx context.Context, p *plan.Plan, options apply.Options) (_ int64, err error) {
	options.Progress = &flow.Progress{}
	stop := view.ShowProgress(os.Stderr, p, options.Progress)
	s.result.Report, err = apply.Run(ctx, p, options)
	stop()
	switch {
	case err == nil:
		return s.result.Report.Rejected, nil
	case errors.Is(err, commit.ErrUnfinished):
		return 0, err
	}
	return 0, fmt.Errorf("%w\nNo target was changed: the job %s failed", err, p.Job)
}
