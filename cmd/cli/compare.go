package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/reconcile"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/stage"
)

// comparing is the flags of compare.
type comparing struct {
	compare.Options
	memory                  string
	both, rules, tolerances []string
	own                     [2][]string
}

const mostSamples = 10_000

func (s *session) compareCommand() *cobra.Command {
	var asked comparing
	c := &cobra.Command{
		Use:   "compare A B",
		Short: "Find how two files, data sets or tables differ, and exit 1 if they do",
		Example: "  partita compare datastage/orders.txt out/orders.csv --key order_id\n" +
			"  partita compare old.txt connection.warehouse.orders --set-a header=false --ignore loaded_at --tolerance tax=0.01",
		Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return s.compare(&asked, args) },
	}
	flags := c.Flags()
	flags.StringSliceVar(&asked.Keys, "key", nil, "the `columns` that identify a row, with commas between; without any, whole rows are matched")
	flags.StringSliceVar(&asked.Ignore, "ignore", nil, "the `columns` to leave out")
	flags.StringSliceVar(&asked.rules, "as", nil, "compare a column, or * for all, as text, decimal, number, bool, date, time, timestamp or timestamptz: `COLUMN=KIND`")
	flags.StringSliceVar(&asked.tolerances, "tolerance", nil, "let numbers differ by an amount or a percentage: `[COLUMN=]0.01`")
	flags.BoolVar(&asked.Trim, "trim", false, "ignore the blanks around values")
	flags.BoolVar(&asked.EmptyIsNull, "empty-is-null", false, "take the empty string for null")
	flags.StringArrayVar(&asked.both, "set", nil, "a `setting=value` for reading both, such as header=false, delimiter='|' or columns=id,name")
	flags.StringArrayVar(&asked.own[reconcile.A], "set-a", nil, "a `setting=value` for A alone")
	flags.StringArrayVar(&asked.own[reconcile.B], "set-b", nil, "a `setting=value` for B alone")
	flags.IntVar(&asked.Samples, "samples", 5, "the `number` of differences of each kind to show")
	flags.StringVar(&asked.Out, "out", "", "write every difference to this comma-separated `file`")
	flags.StringVar(&asked.Scratch, "scratch", "", "the `folder` for rows that do not fit in memory (default: the system's temporary one)")
	memoryFlag(c, &asked.memory)
	return c
}

func (s *session) compare(asked *comparing, names []string) (err error) {
	if err := s.openFolder(); err != nil {
		return err
	} else if err := asked.parse(); err != nil {
		return err
	}
	var inputs [2]compare.Input
	for n, name := range names {
		in := &inputs[n]
		if in.Settings, err = pairs(slices.Concat(asked.both, asked.own[n]), "--set takes SETTING=VALUE", ""); err != nil {
			return err
		}
		in.Name = name
		if in.Database, err = s.databaseOf(name); err != nil {
			return err
		}
	}
	asked.Dir = s.options.Dir
	apply.TuneRuntime(asked.Memory, true)
	if s.result.Compared, err = compare.Run(untilStopped(), inputs, asked.Options); err == nil && !s.result.Compared.Equal {
		return failure
	}
	return err
}

func (c *comparing) parse() (err error) {
	if c.Memory, err = memoryLimit(c.memory); err != nil {
		return err
	} else if c.Samples < 0 || c.Samples > mostSamples {
		return errors.New("--samples is from 0 to 10,000; --out writes every difference")
	}
	rules, err := pairs(c.rules, "--as takes COLUMN=KIND", "")
	c.Rules, c.Tolerances = map[string]reconcile.Rule{}, map[string]*reconcile.Tolerance{}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		if c.Rules[name] = reconcile.Rule(rules[name]); !slices.Contains(reconcile.Rules, c.Rules[name]) {
			return fmt.Errorf("--as %s=%s: the kinds are %v", name, rules[name], reconcile.Rules)
		}
	}
	for _, given := range c.tolerances {
		name, limit, named := strings.Cut(given, "=")
		if !named {
			name, limit = compare.Every, given
		}
		tolerance, err := reconcile.ParseTolerance(limit)
		if c.Tolerances[name] = tolerance; err != nil {
			return fmt.Errorf("--tolerance %s: %w", given, err)
		}
	}
	return err
}

// databaseOf returns the one that an input is in, or nil. Only for that is the project read.
func (s *session) databaseOf(input string) (*database.Endpoint, error) {
	name, _, isTable := compare.ConnectionOf(input)
	if _, err := os.Stat(files.Resolve(s.options.Dir, input)); !isTable || err == nil {
		return nil, nil
	} else if err := s.load(); err != nil {
		return nil, err
	}
	diags := slices.Clone(s.module.Global)
	scope := s.module.NewScope(&lang.Job{}, s.options.Inputs, &diags)
	var endpoint database.Endpoint
	if c, found := s.module.Connections.Find(name); !found {
		diags.Error(diag.UnknownReference, hcl.Range{}, "there is no file %s, and the project has no connection %q", input, name).Suggest(name, s.module.Connections.Names())
	} else if server, sound := scope.Server(c, &diags); s.module.Reach(&diags, &c.Definition) && sound {
		endpoint = stage.EndpointOf(server, c.Head, &diags)
	}
	plan.RequireValues(scope.Bindings(), &diags)
	return &endpoint, s.report(diags)
}
