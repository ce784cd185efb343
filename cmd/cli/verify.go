package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan"
)

// Verifier compares a job with DuckDB. It writes the job's SQL to script.
type Verifier func(ctx context.Context, p *plan.Plan, options apply.Options, script io.Writer) (*verdict.Verdict, error)

func (s *session) verifyCommand() *cobra.Command {
	var memory, scriptPath string
	var options apply.Options
	c := &cobra.Command{
		Use:     "verify [NAME]",
		Short:   "Run a job in the engine and in DuckDB, and compare every link; no target is written",
		Example: "  partita verify load_orders --set day=2026-03-31",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if s.verifier == nil {
				return s.delegate()
			}
			var err error
			if options.Memory, err = memoryLimit(memory); err != nil {
				return err
			}
			apply.TuneRuntime(options.Memory, true)
			return s.verify(args, options, scriptPath)
		},
	}
	s.planFlags(c)
	memoryFlag(c, &memory)
	c.Flags().StringVar(&options.Scratch, "scratch", "", "the `folder` for each link's rows (default: the system's temporary one)")
	c.Flags().StringVar(&scriptPath, "sql", "", "also write the job's SQL to this `file`, which must not exist")
	return c
}

func (s *session) verify(args []string, options apply.Options, scriptPath string) error {
	if err := errors.Join(checkSameBuild(), s.openFolder()); err != nil {
		return err
	}
	var script bytes.Buffer
	ctx := untilStopped()
	s.options.Complete, options.Dir = true, s.options.Dir
	job, err := s.planOfJob(ctx, strings.Join(args, ""))
	if err != nil {
		return err
	}
	found, err := s.verifier(ctx, job, options, &script)
	if ctx.Err() != nil {
		return fmt.Errorf("stopped: %w", context.Cause(ctx))
	}
	if err == nil {
		s.result.Verdict = found
	}
	if scriptPath != "" && script.Len() > 0 {
		err = errors.Join(err, writeNew(scriptPath, script.Bytes()))
	}
	switch {
	case err != nil:
		return err
	case found.Difference != nil:
		return fmt.Errorf("the engine and DuckDB differ, first at %s", found.Difference.Stage)
	case found.Failure != nil:
		return fmt.Errorf("%s\nDuckDB agrees that the job fails on these inputs, so there are no rows to compare", found.Failure.Engine)
	}
	return nil
}

func (s *session) planOfJob(ctx context.Context, name string) (*plan.Plan, error) {
	if err := s.loadForPlanning(); err != nil {
		return nil, err
	} else if _, err := s.deploy(ctx, false, false); err != nil {
		return nil, err
	}
	units, err := s.find(name)
	if err != nil {
		return nil, err
	} else if units[0].Kind != "job" {
		return nil, fmt.Errorf("verify takes a job, and %s is a sequence; name one of its jobs", units[0].Name)
	}
	plans, err := s.build(units)
	if err != nil {
		return nil, err
	}
	return plans[0].job, nil
}

// writeNew makes a file that only its owner can read, since SQL holds the parameters' values.
func writeNew(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = f.Write(content)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, files.Cause(err))
	}
	return nil
}
