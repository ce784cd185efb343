package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/lang"
)

func (s *session) runsCommand() *cobra.Command {
	c, list := s.listCommand(), s.listCommand()
	c.Use, c.Short = "runs [NAME]", "List the runs in the ledger, or look into, stop or reset one"
	c.Example = "  partita runs\n  partita runs show nightly"
	c.AddCommand(list, s.showCommand(), s.followCommand(), s.stopCommand(), s.resetCommand(), s.settleCommand(), s.replayCommand(), s.pruneCommand())
	c.PersistentFlags().StringArrayVar(&s.set, "set", nil, "give a parameter of the ledger block a value: `SET.NAME=VALUE`")
	return c
}

// withLedger opens the environment's ledger for f, and shows what that finds if it succeeds.
func (s *session) withLedger(f func(context.Context, *ledger.Ledger, *view.Runs) error) (err error) {
	if err := s.load(); err != nil {
		return err
	}
	ctx, found := untilStopped(), &view.Runs{}
	if err = apply.WithLedger(ctx, s.module, s.options, "", func(l *ledger.Ledger) error { return f(ctx, l, found) }); err == nil {
		s.result.Runs = found
	}
	return err
}

// runCommand returns a command about one run.
func (s *session) runCommand(verb, short, example string, f func(context.Context, *ledger.Ledger, int64, *view.Runs) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " RUN", Short: short, Example: "  partita runs " + verb + " 42" + example, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return s.withLedger(func(ctx context.Context, l *ledger.Ledger, found *view.Runs) error {
				number, err := runNumber(l, args[0])
				if err != nil {
					return err
				}
				return f(ctx, l, number, found)
			})
		},
	}
}

// runNumber takes a number, or the name of a job or a sequence for its latest run.
func runNumber(l *ledger.Ledger, given string) (int64, error) {
	if number, err := strconv.ParseInt(given, 10, 64); err == nil {
		return number, nil
	}
	latest, err := l.Runs(given, 1)
	if err != nil {
		return 0, err
	} else if len(latest) == 0 {
		return 0, fmt.Errorf("%q is neither a run's number nor the name of something that has run; partita runs lists them", given)
	}
	return latest[0].Number, nil
}

func (s *session) listCommand() *cobra.Command {
	var most uint16
	c := &cobra.Command{
		Use: "list [NAME]", Short: "List the latest runs, of all or of one job or sequence", Example: "  partita runs list nightly --limit 5", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return s.withLedger(func(_ context.Context, l *ledger.Ledger, found *view.Runs) (err error) {
				found.List, err = runs.List(l, append(args, "")[0], int(most))
				return err
			})
		},
	}
	c.Flags().Uint16Var(&most, "limit", 20, "the `number` of runs to list")
	return c
}

func (s *session) showCommand() *cobra.Command {
	c := s.runCommand("show", "Show a run's parameters, steps, rows, inputs, outbox and log", "", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) (err error) {
		if found.Detail, err = runs.Show(l, number); err == nil && s.format == view.HTML {
			return s.drawRun(ctx, found.Detail)
		}
		return err
	})
	c.Annotations = formats(view.HTML)
	return c
}

// drawRun puts a run's row counts on the graphs of its job or sequence, as the environment now has it.
func (s *session) drawRun(ctx context.Context, run *runs.Detail) error {
	if _, err := s.deploy(ctx, false, false); err != nil {
		return err
	}
	units, err := s.find(run.Name)
	if err != nil {
		return err
	}
	s.options = apply.WithOriginal(s.options, run.Parameters)
	plans, err := s.build(units)
	if err != nil {
		return err
	}
	s.draw(plans)
	drawing := s.result.Drawing
	if drawing.Notice = fmt.Sprintf("Run %d, of %s, %s.", run.Number, run.Claim, run.Status); lang.Release(units[0].WithCalled()) != run.Release {
		drawing.Notice += " It has changed since, and is drawn as it is now."
	}
	for _, step := range run.Steps {
		if step.Job != nil && step.Outcome != nil {
			drawing.Count(strings.TrimPrefix(step.Job.Name, "job."), step.Outcome.Rows)
		}
	}
	return nil
}

func (s *session) followCommand() *cobra.Command {
	return s.runCommand("follow", "Print a run's log until it ends; exit 1 unless it succeeds", "", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) (err error) {
		found.Changed, err = runs.Follow(ctx, l, number, view.NewLog(os.Stdout, s.format == view.JSON).Print)
		if err == nil && found.Changed.Status != ledger.Succeeded {
			return fmt.Errorf("run %d ended as %s", number, found.Changed.Status)
		}
		return err
	})
}

func (s *session) stopCommand() *cobra.Command {
	return s.runCommand("stop", "Stop a run, wherever it is running, and wait for its end", "", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) (err error) {
		found.Changed, err = runs.Stop(ctx, l, number)
		return err
	})
}

func (s *session) resetCommand() *cobra.Command {
	var force bool
	c := s.runCommand("reset", "Forget a run's checkpoints, so that the next apply starts afresh", "", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) (err error) {
		found.Changed, err = runs.Reset(ctx, l, number, force)
		return err
	})
	c.Flags().BoolVar(&force, "force", false, "reset it though it has appended rows")
	return c
}

func (s *session) settleCommand() *cobra.Command {
	var force bool
	c := s.runCommand("settle", "Finish a commit that a run left under way, and run nothing else", "", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) (err error) {
		found.Changed, found.Notices, err = runs.Settle(ctx, l, number, force)
		return err
	})
	c.Flags().BoolVar(&force, "force", false, "count it as finished, though some target cannot get its rows")
	return c
}

func (s *session) replayCommand() *cobra.Command {
	var out string
	c := s.runCommand("replay", "Run a run's jobs again on its saved inputs, into files", " --out audit", func(ctx context.Context, l *ledger.Ledger, number int64, found *view.Runs) error {
		run, err := l.Run(number)
		if err != nil {
			return err
		}
		if out, err = filepath.Abs(out); err != nil {
			return err
		}
		if _, err := os.Lstat(out); !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("--out names a folder to be made, but %s is there already", out)
		}
		if _, err := s.deploy(ctx, false, false); err != nil {
			return err
		}
		apply.TuneRuntime(apply.DefaultMemory(), true)
		found.Replayed, err = apply.Replay(ctx, l, run, s.module, s.options, apply.Options{Dir: s.options.Dir, Memory: apply.DefaultMemory()}, out)
		return err
	})
	c.Flags().StringVar(&out, "out", "", "a new `folder` for the targets' rows")
	_ = c.MarkFlagRequired("out") // it has just been defined
	return c
}

func (s *session) pruneCommand() *cobra.Command {
	var days uint16
	c := &cobra.Command{
		Use: "prune", Short: "Remove old runs; a batch keeps what stops it from being loaded twice", Example: "  partita runs prune --keep-days 30", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return s.withLedger(func(_ context.Context, l *ledger.Ledger, found *view.Runs) error {
				pruned, err := l.Prune(time.Now().AddDate(0, 0, -int(days)))
				found.Pruned = &pruned
				return err
			})
		},
	}
	c.Flags().Uint16Var(&days, "keep-days", 90, "keep the runs of the last `days`")
	return c
}
