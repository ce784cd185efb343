package cli

import (
	"cmp"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/remote"
)

func (s *session) getCommand() *cobra.Command {
	var update, frozen bool
	c := &cobra.Command{
		Use:     "get",
		Short:   "Fetch the modules that come from git, and pin them in " + remote.LockFile,
		Example: "  partita get\n  partita get --update",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if err := s.openFolder(); err != nil {
				return err
			}
			mode := remote.Add
			if update {
				mode = remote.Update
			} else if frozen {
				mode = remote.Frozen
			}
			ctx, stop := signal.NotifyContext(c.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			var diags diag.List
			module, fetched, err := lang.Get(ctx, lang.Folder(s.options.Dir), mode, &diags)
			if s.result.Fetched = fetched; module != nil {
				s.result.Sources = module.Sources
			}
			return cmp.Or(err, s.report(diags))
		},
	}
	c.Flags().BoolVar(&update, "update", false, "pin every module to what its ref gives now")
	c.Flags().BoolVar(&frozen, "frozen", false, "fail if the lock file would have to change")
	c.MarkFlagsMutuallyExclusive("update", "frozen")
	return c
}
