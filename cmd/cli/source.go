package cli

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

func (s *session) fmtCommand() *cobra.Command {
	var check bool
	c := &cobra.Command{
		Use: "fmt", Short: "Lay out every .hcl file in the usual way, and list those that change", Example: "  partita fmt\n  partita fmt --check", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := s.openFolder(); err != nil {
				return err
			}
			var diags diag.List
			found, err := lang.Format(lang.Folder(s.options.Dir), &diags)
			if s.result.Sources = found.Sources; err != nil {
				return err
			} else if !check {
				return cmp.Or(s.rewrite(found.Formatted), s.report(diags))
			}
			if s.result.Files = slices.Sorted(maps.Keys(found.Formatted)); len(found.Formatted) > 0 {
				err = fmt.Errorf("partita fmt would change %d of the %d files", len(found.Formatted), len(found.Sources))
			}
			return cmp.Or(s.report(diags), err)
		},
	}
	c.Flags().BoolVar(&check, "check", false, "change nothing, and exit 1 if a file would change")
	return c
}

// rewrite replaces some of the project's files, and lists them.
func (s *session) rewrite(changed lang.Files) error {
	for _, name := range slices.Sorted(maps.Keys(changed)) {
		if err := files.Replace(filepath.Join(s.options.Dir, name), changed[name]); err != nil {
			return err
		}
		s.result.Files = append(s.result.Files, name)
	}
	return nil
}

func (s *session) fixCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fix", Short: "Write the partitioners and sorts that the planner inserts into the source", Example: "  partita fix", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := s.load(); err != nil {
				return err
			}
			fixed, err := plan.Fix(s.module, s.options)
			if err != nil {
				return err
			}
			maps.Copy(s.result.Sources, fixed.Files)
			if err := cmp.Or(s.report(fixed.Left), s.rewrite(fixed.Files)); err != nil {
				return err
			}
			s.result.Said = fmt.Sprintf("Settings written: %d. Left to write by hand: %d.", len(fixed.Additions), len(s.result.Diagnostics))
			return nil
		},
	}
}

func (s *session) initCommand() *cobra.Command {
	var ci string
	c := &cobra.Command{
		Use: "init [FOLDER]", Short: "Start a project, with a job, its tests and three environments", Example: "  partita init warehouse\n  partita init --ci github", Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			dir := files.Resolve(s.dir, append(args, ".")[0])
			if s.result.Files, err = lang.Start(dir, ci); err == nil && ci == "" {
				s.result.Said = "Next, in that folder: partita test, and partita apply"
			}
			return err
		},
	}
	c.Flags().StringVar(&ci, "ci", "", "write only the pipelines of a `system`: github or gitlab")
	return c
}
