package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/export"
)

func (s *session) exportCommand() *cobra.Command {
	var out string
	var force bool
	var databricks export.Databricks
	spark := &cobra.Command{
		Use:   "spark [NAME...]",
		Short: "Write jobs as Spark SQL with a PySpark driver, and sequences as Databricks workflows",
		Long: "Write jobs as Spark SQL with a PySpark driver, and sequences as Databricks workflows. With no name, all are meant.\n" +
			"One that could not keep its meaning is refused, and the others are still written. Without --out, they are only checked.",
		Example: "  partita export spark load_orders --out spark\n  spark-submit spark/run_load_orders.py --root . --set day=2026-03-31",
		RunE: func(_ *cobra.Command, names []string) error {
			if err := s.load(); err != nil {
				return err
			}
			units, err := s.findAll(names)
			if err != nil {
				return err
			}
			result, err := export.Spark(s.module, units, s.options, databricks)
			if err != nil {
				return err
			}
			verb := "can be exported"
			if out != "" {
				verb, err = "exported to "+out, files.WriteTree(files.Resolve(s.dir, out), result.Files, force)
			}
			if s.result.Notes = result.Notes; err == nil && result.Exported != nil {
				s.result.Said = fmt.Sprintf("%s: %s.", strings.Join(result.Exported, ", "), verb)
			}
			return cmp.Or(err, s.report(result.Diagnostics))
		},
	}
	flags := spark.Flags()
	flags.StringVar(&out, "out", "", "the `folder` to write to")
	flags.BoolVar(&force, "force", false, "overwrite the files there that differ")
	flags.StringArrayVar(&s.set, "set", nil, "fix a parameter's value, which is otherwise given when the job runs: `NAME=VALUE`")
	flags.StringVar(&databricks.Code, "code", "", "for a workflow, the `folder` in the Databricks workspace that will have these files")
	flags.StringVar(&databricks.Root, "root", "", "for a workflow, the `folder` at which the jobs' relative paths start")
	flags.StringVar(&databricks.Cluster, "cluster-id", "", "for a workflow, the `ID` of the cluster that runs it")
	c := &cobra.Command{
		Use: "export", Short: "Write jobs and sequences for another system to run", Example: "  partita export spark --out spark", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name the system, as in partita export spark") },
	}
	c.AddCommand(spark)
	return c
}

// findAll returns the named jobs and sequences or, with no names, all of them.
func (s *session) findAll(names []string) (units []*lang.Job, _ error) {
	if len(names) == 0 {
		if err := s.report(s.module.AllSyntax()); err != nil || len(s.module.Runnables()) > 0 {
			return s.module.Runnables(), err
		}
		return s.find("") // which says that there is none
	}
	for _, name := range names {
		found, err := s.find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(units, found[0]) {
			units = append(units, found[0])
		}
	}
	return units, nil
}
