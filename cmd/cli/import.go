package cli

import (
	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
)

func (s *session) importCommand() *cobra.Command {
	var out string
	var force bool
	c := &cobra.Command{
		Use:   "import EXPORT...",
		Short: "Translate DataStage's exports into a project, and report on each job",
		Long: "Translate DataStage's exports into a project, and report on each job. An export is a DSX, XML or ISX file,\n" +
			"or Cloud Pak for Data's zip, folder or JSON. Without --out, only the report is made.",
		Example:     "  partita import warehouse.dsx --out warehouse\n  partita import exports/ --format html > assessment.html",
		Args:        cobra.MinimumNArgs(1),
		Annotations: formats(view.HTML),
		RunE: func(_ *cobra.Command, args []string) error {
			for i, path := range args {
				args[i] = files.Resolve(s.dir, path)
			}
			export, err := datastage.Read(args...)
			if err != nil {
				return err
			}
			result, err := migrate.Import(export)
			if err == nil && out != "" {
				err = result.Write(files.Resolve(s.dir, out), force)
			}
			if err == nil {
				s.result.Import = &view.Import{Report: &result.Report, Folder: out, Files: len(result.Files)}
			}
			return err
		},
	}
	c.Flags().StringVar(&out, "out", "", "the `folder` to write the project to")
	c.Flags().BoolVar(&force, "force", false, "overwrite the files there that differ")
	return c
}
