package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
)

func (s *session) promoteCommand() *cobra.Command {
	var from, to string
	c := s.movingCommand(&to, func(ctx context.Context, names []string) (*release.Promotion, error) {
		if stated := s.options.Environment.PromotedFrom.Value; cmp.Or(from, stated) != stated {
			return nil, fmt.Errorf("%s is promoted from %s, not from %s", to, stated, from)
		}
		return release.Promote(ctx, s.module, s.options, append([]string(nil), names...))
	})
	c.Use, c.Short = "promote [NAME...] --to ENV", "Pin an environment to what has run in the one before it: some jobs and sequences, or all"
	c.Example = "  partita promote --from dev --to test\n  partita promote load_orders --from test --to prod"
	c.Flags().StringVar(&from, "from", "", "the `environment` that it is promoted from")
	c.Flags().StringVar(&to, "to", "", "the `environment` to pin")
	return c
}

func (s *session) rollbackCommand() *cobra.Command {
	c := s.movingCommand(&s.environment, func(ctx context.Context, _ []string) (*release.Promotion, error) {
		return release.RollBack(ctx, s.module, s.options)
	})
	c.Use, c.Short, c.Example, c.Args = "rollback --env ENV", "Pin an environment to what it ran before its last promotion", "  partita rollback --env prod", cobra.NoArgs
	return c
}

// movingCommand returns one that changes an environment's pins.
func (s *session) movingCommand(environment *string, move func(context.Context, []string) (*release.Promotion, error)) *cobra.Command {
	var dryRun bool
	c := &cobra.Command{
		Annotations: formats(view.Markdown),
		RunE: func(c *cobra.Command, args []string) error {
			if s.environment = *environment; s.environment == "" {
				return withExample(c, errors.New("no environment to pin was named"))
			} else if err := s.load(); err != nil {
				return err
			} else if !s.options.Environment.PromotedFrom.Set {
				return fmt.Errorf("%s has no promoted_from, so it runs the working tree", s.environment)
			}
			p, err := move(untilStopped(), args)
			if p != nil {
				s.result.Sources = p.Sources
			}
			if err == nil && !dryRun {
				err = p.Write(s.options.Dir)
			}
			if err == nil {
				s.result.Promotion, s.result.Diff = p, p.Diff
			}
			return err
		},
	}
	c.Flags().BoolVar(&dryRun, "dry-run", false, "check it and show the diff, but write nothing")
	return c
}

func (s *session) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show what each environment runs, and who ran it last", Example: "  partita status", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if err := s.read(); err != nil {
				return err
			} else if err := s.report(s.module.Global); err != nil {
				return err
			}
			if s.result.Environments, err = release.Status(untilStopped(), s.module, s.options); err == nil && len(s.result.Environments) == 0 {
				s.result.Said = "The project declares no environments."
			}
			return err
		},
	}
}
