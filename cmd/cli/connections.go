package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply/probe"
)

func (s *session) connectionsCommand() *cobra.Command {
	var timeout time.Duration
	c := &cobra.Command{
		Use: "connections [NAME...]", Short: "Check that each connection of an environment can be opened", Example: "  partita connections --env prod",
		RunE: func(_ *cobra.Command, names []string) error {
			if err := s.load(); err != nil {
				return err
			}
			results, diags, err := probe.Check(untilStopped(), s.module, s.options, names, timeout)
			s.result.Connections = results
			switch reported := s.report(diags); {
			case err != nil:
				return err
			case slices.ContainsFunc(results, func(r probe.Result) bool { return !r.OK }):
				return failure
			case len(results) == 0 && reported == nil:
				s.result.Said = "The project has no connections."
				return nil
			default:
				return reported
			}
		},
	}
	c.Flags().StringArrayVar(&s.set, "set", nil, "give a parameter that a connection reads a value: `SET.NAME=VALUE`")
	c.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long each may take")
	return c
}
