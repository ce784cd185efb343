package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/score"
	"github.com/partita-etl/partita/plan/sequence"
)

func (s *session) validateCommand() *cobra.Command {
	c := &cobra.Command{
		Use:         "validate",
		Short:       "Check every job, sequence, container, function, schema and parameter set",
		Example:     "  partita validate --strict",
		Args:        cobra.NoArgs,
		Annotations: formats(view.SARIF),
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

// selection is which jobs and sequences plan is asked for, and of which version.
type selection struct {
	name, since      string
	all, workingTree bool
}

func (s *session) planCommand() *cobra.Command {
	var asked selection
	var out string
	c := &cobra.Command{
		Use:         "plan [NAME]",
		Short:       "Check a job or a sequence, and print its score; no data is read",
		Example:     "  partita plan load_orders --env prod --set day=2026-03-31\n  partita plan --changed-since origin/main --out changes.plan\n  partita plan --format html > project.html",
		Args:        cobra.MaximumNArgs(1),
		Annotations: formats(view.Markdown, view.SARIF, view.HTML),
		RunE: func(c *cobra.Command, args []string) error {
			if asked.name = strings.Join(args, ""); asked.name != "" && (asked.all || asked.since != "") {
				return errors.New("name one job or sequence, or use --all or --changed-since")
			}
			asked.all = asked.all || asked.name == "" && asked.since == "" && s.format == view.HTML
			return s.plan(c.Context(), asked, out)
		},
	}
	s.planFlags(c)
	c.Flags().BoolVar(&s.onCluster, "cluster", false, "plan for the environment's cluster, and show where each stage runs")
	c.Flags().StringVar(&out, "out", "", "save the plan in this `file`, for apply")
	c.Flags().BoolVar(&asked.all, "all", false, "plan every job and sequence")
	c.Flags().StringVar(&asked.since, "changed-since", "", "plan what has changed since this git `ref`")
	c.Flags().BoolVar(&asked.workingTree, "working-tree", false, "plan the files as they are, in place of what has been promoted to the environment")
	c.MarkFlagsMutuallyExclusive("all", "changed-since")
	c.MarkFlagsMutuallyExclusive("all", "out")
	c.MarkFlagsMutuallyExclusive("bind", "out")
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
	c.PreRunE = func(c *cobra.Command, _ []string) error {
		if n := s.options.Partitions; c.Flags().Changed("partitions") && (n < 1 || n > lang.MaxPartitions) {
			return fmt.Errorf("--partitions is from 1 to %d, not %d", lang.MaxPartitions, n)
		}
		return nil
	}
}

// loadForPlanning is load with the nodes of any configuration file.
func (s *session) loadForPlanning() error {
	if err := s.load(); err != nil {
		return err
	}
	return s.loadNodes()
}

func (s *session) loadNodes() (err error) {
	path := os.Getenv(nodes.Variable)
	if path == "" {
		return nil
	}
	if s.options.Nodes, err = nodes.Load(path); err != nil {
		return fmt.Errorf("cannot read %s, which %s names: %w", path, nodes.Variable, files.Cause(err))
	}
	s.result.Notes = s.options.Nodes.Surprises(cmp.Or(s.options.Partitions, s.options.Environment.Partitions.Value))
	return nil
}

func (s *session) plan(ctx context.Context, asked selection, out string) error {
	if err := s.loadForPlanning(); err != nil {
		return err
	}
	working := s.module
	deployed, err := s.deploy(ctx, asked.workingTree, out != "")
	if err != nil {
		return err
	}
	var units []*lang.Job
	switch {
	case asked.all:
		units = s.module.Runnables()
	case asked.since != "":
		units, err = deployed.ChangedSince(ctx, asked.since, s.options)
	default:
		units, err = s.find(asked.name)
	}
	if err != nil {
		return err
	}
	plans, err := s.build(units)
	if err != nil {
		return err
	}
	var headers []*plan.Header
	for _, p := range plans {
		part := s.partOf(asked.all || asked.since != "")
		if part.OK, headers = true, append(headers, p.Header); p.job != nil {
			part.Score = score.Of(p.job)
		} else {
			part.SequenceScore = score.OfSequence(p.steps)
		}
	}
	if s.draw(plans); len(plans) == 0 {
		s.result.Said = "There is nothing to plan."
	}
	if out == "" {
		return nil
	}
	saved, err := deployed.Save(working, s.options, headers)
	if err != nil {
		return err
	}
	return files.Replace(out, saved)
}

// deploy makes the module what the environment runs. Only for looking may that be the working tree of one that is promoted to.
func (s *session) deploy(ctx context.Context, workingTree, toRun bool) (deployed *release.Deployment, err error) {
	e := s.options.Environment
	if deployed = (&release.Deployment{Module: s.module}); !workingTree {
		if deployed, err = release.Of(ctx, s.module, s.options.Dir, e); err != nil {
			return nil, err
		}
	}
	if e.PromotedFrom.Set && deployed.Pins == nil {
		if toRun {
			return nil, fmt.Errorf("%s runs only what has been promoted to it, and not the working tree\nApply it in %s, commit it, and run: partita promote --from %[2]s --to %[1]s", e.Name, e.PromotedFrom.Value)
		}
		deployed.Module = s.module
	}
	working := s.module
	s.snapshot = func(h *plan.Header) *release.Saved { return deployed.Snapshot(working, h.Options, []*plan.Header{h}) }
	s.module, s.result.Sources = deployed.Module, deployed.Sources
	return deployed, nil
}

func (s *session) find(name string) ([]*lang.Job, error) {
	var diags diag.List
	if found := plan.FindJob(s.module, name, &diags); found != nil {
		return []*lang.Job{found}, nil
	}
	return nil, s.report(diags)
}

// planned is the plan of a job or that of a sequence.
type planned struct {
	*plan.Header
	job   *plan.Plan
	steps *sequence.Plan
}

// build plans some jobs and sequences, and fails if any has an error.
func (s *session) build(units []*lang.Job) ([]planned, error) {
	if s.onCluster {
		s.options.Spread = &physical.Spread{}
	}
	plans, found, shared := make([]planned, len(units)), make([]diag.List, len(units)), s.options.Shared()
	err := flow.Parallel(flow.Cores, len(units), func(i int) (err error) {
		switch p, unit, options := &plans[i], units[i], shared.For(units[i], units); {
		case unit.Kind == "job":
			if p.job, found[i], err = plan.Build(s.module, unit, options); p.job != nil {
				p.Header = &p.job.Header
			}
		case len(s.bind) > 0:
			return fmt.Errorf("--bind is for a job, and %s is a sequence", unit.Name)
		default:
			if p.steps, found[i], err = sequence.Build(s.module, unit, options); p.steps != nil {
				p.Header = &p.steps.Header
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return plans, s.report(slices.Concat(found...))
}

// partOf returns where the result for one job or sequence goes.
func (s *session) partOf(several bool) *view.Result {
	if !several {
		return &s.result
	}
	s.result.Parts = append(s.result.Parts, &view.Result{})
	return s.result.Parts[len(s.result.Parts)-1]
}

// draw keeps some plans for the formats that show their graphs.
func (s *session) draw(plans []planned) {
	if s.format != view.HTML && s.format != view.Markdown || len(plans) == 0 {
		return
	}
	s.result.Drawing = &view.Drawing{}
	for _, p := range plans {
		jobs := []*plan.Plan{p.job}
		if p.job == nil {
			s.result.Drawing.Sequences, jobs = append(s.result.Drawing.Sequences, score.OfSequence(p.steps)), p.steps.Jobs()
		}
		for _, job := range jobs {
			if !slices.ContainsFunc(s.result.Drawing.Jobs, func(drawn *plan.Plan) bool { return drawn.Job == job.Job }) {
				s.result.Drawing.Jobs = append(s.result.Drawing.Jobs, job)
			}
		}
	}
}
