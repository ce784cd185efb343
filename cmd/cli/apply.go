package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/flow"
)

func (s *session) applyCommand() *cobra.Command {
	var memory string
	var options apply.Options
	var detailedExitCode bool
	c := &cobra.Command{
		Use:     "apply [NAME]",
		Short:   "Plan a job, run it, and publish its targets if it succeeds",
		Example: "  partita apply load_orders --set day=2026-03-31 --memory 2GiB",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			var err error
			if options.Memory, err = memoryLimit(memory); err != nil {
				return err
			}
			if err := s.apply(c, args, options); err != nil || !detailedExitCode || s.result.Report.Rejected == 0 {
				return err
			}
			return withRejects
		},
	}
	s.planFlags(c)
	memoryFlag(c, &memory)
	c.Flags().StringVar(&options.Scratch, "scratch", "", "the `folder` for rows that do not fit in memory (default: the project's .partita/scratch)")
	c.Flags().BoolVar(&options.Profile, "profile", false, "show each stage's time, memory, spill and skew")
	c.Flags().BoolVar(&detailedExitCode, "detailed-exitcode", false, "exit 2 if the run succeeded with rejects")
	return c
}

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

func (s *session) apply(c *cobra.Command, args []string, options apply.Options) error {
	ctx := untilStopped()
	s.options.Complete = true
	p, err := s.plan(c, args)
	if err != nil {
		return err
	}
	apply.TuneRuntime(options.Memory, len(p.Graph.Phases) > 1)
	options.Dir, options.Progress = s.options.Dir, &flow.Progress{}
	stop := view.ShowProgress(os.Stderr, p, options.Progress)
	s.result.Report, err = apply.Run(ctx, p, options)
	stop()
	switch {
	case err == nil || errors.Is(err, publish.ErrPartlyPublished):
		return err
	case ctx.Err() != nil:
		err = fmt.Errorf("stopped: %w", context.Cause(ctx))
	}
	return fmt.Errorf("%w\nNo target was changed: the job %s failed", err, p.Job)
}
