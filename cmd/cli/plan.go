package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/score"
)

func (s *session) validateCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "validate",
		Short:   "Check every job, container, function, schema and parameter set",
		Example: "  partita validate --strict",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := s.load(); err != nil {
				return err
			}
			diags, err := plan.Validate(s.module, s.options)
			if err != nil {
				return err
			}
			s.result.Jobs = new(len(s.module.Jobs.All))
			return s.report(diags)
		},
	}
	s.strictFlag(c)
	return c
}

func (s *session) planCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "plan [NAME]",
		Short:   "Check a job and print its score; no data is read",
		Example: "  partita plan load_orders --env prod --set day=2026-03-31",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			p, err := s.plan(c, args)
			if err == nil {
				s.result.Score = score.Of(p)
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
	c.Flags().IntVar(&s.options.Partitions, "partitions", 0, "the `number` of partitions (default: the environment's, or one for each core)")
}

func (s *session) plan(c *cobra.Command, args []string) (*plan.Plan, error) {
	if n := s.options.Partitions; c.Flags().Changed("partitions") && (n < 1 || n > lang.MaxPartitions) {
		return nil, fmt.Errorf("--partitions is from 1 to %d, not %d", lang.MaxPartitions, n)
	}
	if err := s.load(); err != nil {
		return nil, err
	}
	var diags diag.List
	job := plan.FindJob(s.module, strings.Join(args, ""), &diags)
	if job == nil {
		return nil, s.report(diags)
	}
	p, diags, err := plan.Build(s.module, job, s.options)
	return p, cmp.Or(s.report(diags), err)
}
