package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply/cases"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/diff"
	"github.com/partita-etl/partita/plan/lineage"
)

func (s *session) diffCommand() *cobra.Command {
	var data, detailedExitCode bool
	c := &cobra.Command{
		Use:         "diff GITREF",
		Short:       "Say what the changes since a commit do to the data; exit 1 if they leave errors",
		Example:     "  partita diff origin/main\n  partita diff origin/main --data --format markdown",
		Args:        cobra.ExactArgs(1),
		Annotations: formats(view.Markdown, view.SARIF),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := s.diff(untilStopped(), args[0], data); err != nil || !detailedExitCode || s.result.Diff.Empty() {
				return err
			}
			return withChanges
		},
	}
	c.Flags().BoolVar(&data, "data", false, "run both versions on the tests' rows, and show the rows that change")
	c.Flags().BoolVar(&detailedExitCode, "detailed-exitcode", false, "exit 2 if there are changes")
	return c
}

func (s *session) diff(ctx context.Context, ref string, data bool) error {
	if err := s.load(); err != nil {
		return err
	} else if syntax := s.module.AllSyntax(); len(syntax) > 0 { // the file's jobs would seem to be gone
		return s.report(syntax)
	}
	before, commit, err := s.module.LoadCommit(ctx, lang.Folder(s.options.Dir), ref)
	if err != nil {
		return err
	}
	found, diags, err := diff.Compare(before, s.module, s.options, true)
	if err != nil {
		return err
	}
	promotions, err := release.ComparePins(ctx, s.module, s.options.Dir, commit)
	if found.Values = append(found.Values, promotions...); err == nil && data {
		err = s.compareRows(ctx, before, found)
	}
	if err != nil {
		return err
	}
	s.result.Diff = found
	return s.report(diags)
}

func (s *session) compareRows(ctx context.Context, before *lang.Module, found *diff.Diff) error {
	m, tests, err := s.tests()
	if err != nil {
		return err
	}
	for _, u := range found.Units {
		if u.Kind != diff.Changed || u.Plan == nil {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(tests), func(t *lang.Test) bool { return !t.Job.Set || t.Job.Job.Address() != u.Name || t.Given == nil })
		if len(own) == 0 {
			found.Rows = append(found.Rows, diff.Rows{Job: u.Plan.Job, Failure: "no test gives it rows"})
		}
		for _, test := range own {
			rows, err := cases.Compare(ctx, before, m, test, s.options)
			if found.Rows = append(found.Rows, rows...); err != nil {
				return err
			}
		}
	}
	return nil
}

// tests reads the project again, with its test files.
func (s *session) tests() (*lang.Module, []*lang.Test, error) {
	m, err := s.module.Reload(lang.Reading{Tests: true})
	if err != nil {
		return nil, nil, err
	}
	diags := slices.Concat(m.AllSyntax(), m.Stray)
	tests := m.Tests(&diags)
	s.result.Sources = m.Sources
	return m, tests, s.report(diags)
}

func (s *session) testCommand() *cobra.Command {
	var junit string
	c := &cobra.Command{
		Use:     "test [TEXT]",
		Short:   "Run the tests in *.test.hcl, or those with a text in their name, job or file; no target is touched",
		Example: "  partita test\n  partita test load_orders --junit report.xml",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := s.test(untilStopped(), strings.Join(args, "")); err != nil {
				return err
			} else if junit != "" {
				if err := view.WriteJUnit(junit, s.result.Tests); err != nil {
					return err
				}
			}
			if slices.ContainsFunc(s.result.Tests, func(r *cases.Result) bool { return len(r.Failures) > 0 }) {
				return failure
			}
			return nil
		},
	}
	c.Flags().StringVar(&junit, "junit", "", "also write a JUnit report to this `file`")
	return c
}

func (s *session) test(ctx context.Context, wanted string) error {
	if err := s.load(); err != nil {
		return err
	}
	m, tests, err := s.tests()
	if err != nil {
		return err
	}
	tests = slices.DeleteFunc(slices.Clone(tests), func(test *lang.Test) bool {
		return !strings.Contains(test.Name+"\n"+test.Subject().Address()+"\n"+test.Head.Filename, wanted)
	})
	if len(tests) == 0 {
		return errors.New("there is no such test; write a test block in a file whose name ends in " + lang.TestSuffix)
	} else if s.result.Tests, err = cases.RunAll(ctx, m, tests, s.options.In(m)); err != nil {
		return err
	}
	var diags diag.List
	for _, result := range s.result.Tests {
		diags.Add(result.Diagnostics)
	}
	s.result.Diagnostics = diags.Settled(false)
	return nil
}

func (s *session) lineageCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "lineage COLUMN",
		Short:   "Trace a column up to its sources and down to its targets, across jobs",
		Example: "  partita lineage amount\n  partita lineage load_orders.stage.priced.amount",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := s.load(); err != nil {
				return err
			}
			s.options.LookupEnv, s.options.Lenient = lang.NoVariables, true
			plans, diags, err := plan.BuildAll(s.module, s.options)
			if diags = slices.DeleteFunc(append(diags, s.module.AllSyntax()...), func(d *diag.Diagnostic) bool { return d.Warning }); err != nil {
				return err
			}
			s.result.Traces = lineage.New(plans).Trace(strings.TrimPrefix(args[0], "job."), &diags)
			return s.report(diags)
		},
	}
}
