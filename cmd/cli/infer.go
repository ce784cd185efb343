package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/plan/infer"
)

func (s *session) inferCommand() *cobra.Command {
	var options infer.Options
	c := &cobra.Command{
		Use:     "infer FILE",
		Short:   "Print a schema for a file, and the settings of its source",
		Example: "  partita infer data/orders.csv >> schemas.hcl\n  partita infer claims.xlsx --set sheet=March\n  partita infer extract.txt --widths 8,30,12",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) (err error) {
			if err := s.openFolder(); err != nil {
				return err
			}
			if options.Settings, err = pairs(s.set, "--set takes SETTING=VALUE", ""); err != nil {
				return err
			}
			if options.Dir = s.options.Dir; options.Rows < 0 {
				return errors.New("--rows cannot be negative")
			}
			s.result.Inferred, err = infer.File(c.Context(), args[0], options)
			return err
		},
	}
	c.Flags().StringArrayVar(&s.set, "set", nil, "a `setting=value` of the source, such as encoding=latin1 or header=false")
	c.Flags().IntSliceVar(&options.Widths, "widths", nil, "of the fields of fixed-width text, with commas between")
	c.Flags().Int64Var(&options.Rows, "rows", 0, "read only so many rows; by default all")
	return c
}
