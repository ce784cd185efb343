// Package compare says how two files, sets or tables differ. It opens each, and settles which columns are compared and how.
package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/reconcile"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/secret"
)

// Options is how to compare.
type Options struct {
	Keys, Ignore      []string
	Rules             map[string]reconcile.Rule       // by column, or for Every
	Tolerances        map[string]*reconcile.Tolerance // likewise
	Trim, EmptyIsNull bool
	Samples           int    // of each kind of difference
	Out               string // a file for all of them

	flow.Tuning
	Partitions int
	Dir        string // where a relative path starts
	Memory     int64
	Scratch    string // by default the system's temporary folder
}

// Result is how the sides differ.
type Result struct {
	Equal   bool     `json:"equal"`
	A       Side     `json:"a"`
	B       Side     `json:"b"`
	Keys    []string `json:"keys"`
	Ignored []string `json:"ignored,omitempty"`

	Same      int64              `json:"same"`
	Tolerated int64              `json:"within_tolerance"`
	Changed   int64              `json:"changed"`
	Missing   int64              `json:"missing"`
	Extra     int64              `json:"extra"`
	Columns   []Column           `json:"columns"` // in the order of a sample's values
	Samples   []reconcile.Sample `json:"samples"`
	Out       string             `json:"out,omitempty"`
}

// Side is what was read of one input.
type Side struct {
	Name   string `json:"name"`
	Header bool   `json:"names_columns"`
	reconcile.SideCounts
	OwnColumns []string `json:"own_columns,omitempty"` // that the other lacks
	Unread     []string `json:"unread_columns,omitempty"`
}

// Column is one that was compared.
type Column struct {
	Name      string         `json:"name"`
	Rule      reconcile.Rule `json:"compared_as"`
	Tolerance string         `json:"tolerance,omitempty"`
	reconcile.ColumnCounts
}

func (r *Result) side(n int) *Side { return [2]*Side{&r.A, &r.B}[n] }

// Run compares two inputs. A row that cannot be read is an error, since nothing can be said of it.
func Run(ctx context.Context, inputs [2]Input, options Options) (_ *Result, err error) {
	if options.Tolerances[Every] != nil && len(options.Keys) == 0 {
		return nil, errors.New("a tolerance for every column leaves none to pair rows by; add --key, or name the columns, as in --tolerance amount=0.01")
	}
	vault, r := &secret.Vault{Root: options.Dir}, &Result{Keys: []string{}, Columns: []Column{}, Out: options.Out}
	defer func() { err = vault.RedactError(err) }()
	c := &reconcile.Comparison{Trim: options.Trim, EmptyIsNull: options.EmptyIsNull, Samples: options.Samples}
	var sides [2]*side
	for n, in := range inputs {
		sides[n], err = open(ctx, in, vault)
		defer sides[n].close()
		if err != nil {
			return nil, err
		}
		c.Sides[n], *r.side(n) = sides[n].reader, Side{Name: in.Name, Header: sides[n].named}
	}
	columns, err := r.match(sides[reconcile.A], sides[reconcile.B], options.Ignore)
	if err == nil && len(columns) > 0 {
		err = options.arrange(c, columns)
	}
	if err != nil {
		return nil, err
	}
	found, err := options.run(ctx, c, inputs)
	if err != nil {
		return nil, err
	}
	r.take(c, found)
	return r, nil
}

func (o *Options) run(ctx context.Context, c *reconcile.Comparison, inputs [2]Input) (found *reconcile.Findings, err error) {
	folder := &scratch.Folder{Path: cmp.Or(o.Scratch, os.TempDir())}
	if o.Scratch != "" {
		if err := folder.Check(); err != nil {
			return nil, err
		}
	}
	running := flow.Options{Tuning: o.Tuning, Partitions: cmp.Or(o.Partitions, flow.Cores), Dir: o.Dir, Budget: memory.NewBudget(o.Memory), Scratch: folder}
	if o.Out == "" {
		return c.Run(ctx, running)
	}
	path := files.Resolve(o.Dir, o.Out)
	for _, in := range inputs {
		if sameFile(path, files.Resolve(o.Dir, in.Name)) {
			return nil, fmt.Errorf("--out would overwrite %s, which is being compared", in.Name)
		}
	}
	err = files.ReplaceWith(path, func(out *os.File) (err error) {
		c.Out = out
		found, err = c.Run(ctx, running)
		return err
	})
	return found, err
}

func sameFile(a, b string) bool {
	x, xErr := os.Stat(a)
	y, yErr := os.Stat(b)
	return xErr == nil && yErr == nil && os.SameFile(x, y)
}

func (r *Result) take(c *reconcile.Comparison, found *reconcile.Findings) {
	r.A.SideCounts, r.B.SideCounts = found.Sides[reconcile.A], found.Sides[reconcile.B]
	r.Same, r.Tolerated, r.Changed, r.Missing, r.Extra = found.Equal, found.Tolerated, found.Changed, r.A.Unpaired, r.B.Unpaired
	r.Samples = append([]reconcile.Sample{}, slices.Concat(found.Samples[:]...)...)
	for i, column := range c.Columns {
		own := Column{Name: column.Name, Rule: column.Rule, ColumnCounts: found.Columns[i]}
		if column.Tolerance != nil {
			own.Tolerance = column.Tolerance.Text
		}
		if r.Columns = append(r.Columns, own); c.Keyed && i < c.Keys {
			r.Keys = append(r.Keys, column.Name)
		}
	}
	r.Equal = r.Changed+r.Missing+r.Extra == 0 && len(slices.Concat(r.A.OwnColumns, r.B.OwnColumns, r.A.Unread, r.B.Unread)) == 0
}
