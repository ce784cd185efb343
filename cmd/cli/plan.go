package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/plan/sequence"
)

func (s *session) validateCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "validate",
		Short:   "Check every job, sequence, container, function, schema and parameter set",
		Example: "  partita validate --strict",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := s.loadForPlanning(); err != nil {
				return err
			}
			diags, err := sequence.Validate(s.module, s.options)
			if err != nil {
				return err
			}
			s.result.Jobs, s.result.Sequences = new(len(s.module.Jobs.All)), len(s.module.Sequences.All)
			return s.report(diags)
		},
	}
	s.strictFlag(c)
	return c
}

func (s *session) planCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "plan [NAME]",
		Short:   "Check a job or a sequence, and print its score; no data is read",
		Example: "  partita plan load_orders --env prod --set day=2026-03-31",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			job, steps, err := s.plan(c, args)
			if job != nil {
				s.result.Score = score.Of(job)
			} else if steps != nil {
				s.result.SequenceScore = score.OfSequence(steps)
			}
			return err
		},
	}
	s.planFlags(c)
	return c
}

func (s *session) strictFlag(c *cobra.Command) {
	c.Flags().BoolVar(&s.options.Strict, "strict", false, "treat warnings as errors")
}

func (s *session) planFlags(c *cobra.Command) {
	s.strictFlag(c)
	c.Flags().StringArrayVar(&s.set, "set", nil, "give a parameter a value: `NAME=VALUE`, or SET.NAME=VALUE")
	c.Flags().StringArrayVar(&s.bind, "bind", nil, "point a job's source or target at a file: `STAGE=FILE`, as in source.orders=sample.csv")
	c.Flags().IntVar(&s.options.Partitions, "partitions", 0, "the `number` of partitions (default: the environment's, else APT_CONFIG_FILE's nodes, else one for each core)")
}

// loadForPlanning is load with the nodes of any configuration file.
func (s *session) loadForPlanning() error {
	err, path := s.load(), os.Getenv(nodes.Variable)
	if err != nil || path == "" {
		return err
	}
	if s.options.Nodes, err = nodes.Load(path); err != nil {
		return fmt.Errorf("cannot read %s, which %s names: %w", path, nodes.Variable, files.Cause(err))
	}
	s.result.Notes = s.options.Nodes.Surprises(cmp.Or(s.options.Partitions, s.options.Environment.Partitions.Value))
	return nil
}

// plan returns the plan of a job or that of a sequence.
func (s *session) plan(c *cobra.Command, args []string) (*plan.Plan, *sequence.Plan, error) {
	if n := s.options.Partitions; c.Flags().Changed("partitions") && (n < 1 || n > lang.MaxPartitions) {
		return nil, nil, fmt.Errorf("--partitions is from 1 to %d, not %d", lang.MaxPartitions, n)
	}
	if err := s.loadForPlanning(); err != nil {
		return nil, nil, err
	}
	var diags diag.List
	switch found := plan.FindJob(s.module, strings.Join(args, ""), &diags); {
	case found == nil:
		return nil, nil, s.report(diags)
	case found.Kind == "job":
		p, diags, err := plan.Build(s.module, found, s.options)
		return p, nil, cmp.Or(s.report(diags), err)
	case len(s.bind) > 0:
		return nil, nil, fmt.Errorf("--bind is for a job, and %s is a sequence", found.Name)
	default:
		p, diags, err := sequence.Build(s.module, found, s.options)
		return nil, p, cmp.Or(s.report(diags), err)
	}
}
