package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/cmd/view"
	"github.com/partita-etl/partita/engine/dataset"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/schema"
)

func (s *session) datasetCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "dataset", Short: "Describe, count, dump, check, copy or remove a data set, a file set or a lookup file set",
		Example: "  partita dataset describe work/orders.ds",
		Args:    cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() },
	}
	c.AddCommand(
		s.setCommand("describe", "Show a set's columns, partitioning, order and parts", func(_ context.Context, set *dataset.Snapshot, found *view.Set) error {
			found.Description = view.Describe(set)
			return nil
		}),
		s.setCommand("count", "Print how many rows a set has", func(context.Context, *dataset.Snapshot, *view.Set) error { return nil }),
		s.setCommand("check", "Read all of a set, and fail if any of it is damaged", func(ctx context.Context, set *dataset.Snapshot, found *view.Set) error {
			found.Checked = true
			return set.Check(ctx)
		}),
		s.dumpCommand(), s.copyCommand(), s.removeCommand(),
	)
	return c
}

type setAction func(context.Context, *dataset.Snapshot, *view.Set) error

func (s *session) setCommand(verb, short string, f setAction) *cobra.Command {
	return &cobra.Command{
		Use: verb + " PATH", Short: short, Example: "  partita dataset " + verb + " work/orders.ds", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error { return s.withSet(c.Context(), args[0], f) },
	}
}

// withSet opens a set for f, and shows what that finds if it succeeds.
func (s *session) withSet(ctx context.Context, name string, f setAction) error {
	if err := s.openFolder(); err != nil {
		return err
	}
	set, err := dataset.Open(name, files.Resolve(s.options.Dir, name))
	if err != nil {
		return err
	}
	defer set.Close()
	found := &view.Set{Path: name, Rows: &set.Rows}
	if err = f(ctx, set, found); err == nil {
		s.result.Set = found
	}
	return err
}

// mostValuesAsJSON bounds a dump that is one object, and so is held in memory.
const mostValuesAsJSON = 10_000_000

func (s *session) dumpCommand() *cobra.Command {
	var limit uint64
	var names []string
	var c *cobra.Command
	c = s.setCommand("dump", "Print a set's rows, in their order, as comma-separated text", func(ctx context.Context, set *dataset.Snapshot, found *view.Set) error {
		fields, err := chosen(set, names)
		if err != nil {
			return err
		}
		left := uint64(set.Rows)
		if c.Flags().Changed("limit") {
			left = min(left, limit)
		}
		if s.format == "json" && left > mostValuesAsJSON/uint64(len(fields)) {
			return errors.New("a dump as JSON holds at most 10,000,000 values; use --limit or --columns, or dump it as text")
		}
		out := bufio.NewWriterSize(os.Stdout, 64<<10)
		found.Dump = view.NewDump(fields, out, s.format == "json")
		enough := errors.New("enough rows")
		err = set.EachRow(ctx, fields, func(row []schema.Value) error {
			if left == 0 {
				return enough
			}
			left--
			return found.Add(row)
		})
		if errors.Is(err, enough) {
			err = nil
		}
		return cmp.Or(err, out.Flush())
	})
	c.Flags().Uint64Var(&limit, "limit", 0, "print only the first `number` of rows")
	c.Flags().StringSliceVar(&names, "columns", nil, "print only these `names`, separated by commas")
	return c
}

func chosen(set *dataset.Snapshot, names []string) (fields []schema.Field, _ error) {
	all := set.Fields()
	if len(names) == 0 {
		return all, nil
	}
	for place, name := range names {
		i := slices.IndexFunc(all, func(f schema.Field) bool { return f.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no column %s", set.Name, name)
		} else if slices.Contains(names[:place], name) {
			return nil, fmt.Errorf("--columns names %s twice", name)
		}
		fields = append(fields, all[i])
	}
	return fields, nil
}

func (s *session) copyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "copy PATH TO", Aliases: []string{"cp"}, Short: "Check a set, and copy it with its parts", Args: cobra.ExactArgs(2),
		Example: "  partita dataset copy work/orders.ds kept/orders.ds",
		RunE: func(_ *cobra.Command, args []string) error {
			return s.withSet(untilStopped(), args[0], func(ctx context.Context, set *dataset.Snapshot, found *view.Set) error {
				found.CopiedTo = args[1]
				return publish.CopySet(ctx, s.options.Dir, set, args[1])
			})
		},
	}
}

func (s *session) removeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "remove PATH", Aliases: []string{"rm"}, Short: "Remove a set with its parts", Args: cobra.ExactArgs(1),
		Example: "  partita dataset remove work/orders.ds",
		RunE: func(_ *cobra.Command, args []string) error {
			err := s.openFolder()
			if err == nil {
				err = publish.RemoveSet(s.options.Dir, args[0])
			}
			if err == nil {
				s.result.Set = &view.Set{Path: args[0], Removed: true}
			}
			return err
		},
	}
}
