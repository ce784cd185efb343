package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/cmd/lsp"
)

func (s *session) lspCommand() *cobra.Command {
	c := &cobra.Command{
		Use:     "lsp",
		Short:   "Serve an editor, by the Language Server Protocol on stdin and stdout; nothing is run",
		Example: "  partita lsp\n  partita lsp --env prod",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			stream := struct {
				io.ReadCloser
				io.Writer
			}{os.Stdin, os.Stdout}
			err := lsp.Serve(c.Context(), stream, lsp.Options{Environment: s.environment, LookupEnv: os.LookupEnv, Version: version(), Log: os.Stderr})
			s.delegated = err == nil
			return err
		},
	}
	c.Flags().Bool("stdio", true, "accepted, since some editors pass it")
	return c
}
