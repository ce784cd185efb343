package cluster

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/release"
	"github.com/partita-etl/partita/engine/exchange"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/nodes"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/physical"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/schema"
)

// Order is what to apply. It is kept in the exchange while it is needed.
type Order struct {
	Source  *release.Saved
	Address string // of the job or the sequence
	Planning
	Cluster plan.Cluster
	Host    string // if the ledger is a file: the machine that may open it

	Invocation, Correction, OpenLineage string
	Profile                             bool
	Tuning                              flow.Tuning
}

// Planning is as much of a plan's options as another process needs to make the same plan.
type Planning struct {
	Set, Bound  map[string]string
	Passed      map[string]lang.Passed
	Variables   map[string]Variable // that were looked up; a worker has its own values for all others
	HighestKeys map[string]schema.Int128
	Nodes       *nodes.Config
	Partitions  int
	Strict      bool
	Unoptimized bool
	Large       []string
}

// Variable is one of the environment's.
type Variable struct {
	Value string
	Set   bool
}

// Recording returns a way to look up variables that notes each in a map.
func Recording(lookup func(string) (string, bool), seen map[string]Variable) func(string) (string, bool) {
	var mu sync.Mutex
	return func(name string) (string, bool) {
		value, set := lookup(name)
		mu.Lock()
		defer mu.Unlock()
		seen[name] = Variable{value, set}
		return value, set
	}
}

// NewOrder returns that of a plan, whose source is given.
func NewOrder(source *release.Saved, h *plan.Header, c *plan.Cluster, variables map[string]Variable, options apply.Options) *Order {
	o := &Order{
		Source: source, Address: h.Definition.Address(), Planning: planningOf(h.Options, variables), Cluster: *c,
		Invocation: options.Invocation, Correction: options.Correction, OpenLineage: options.OpenLineage, Profile: options.Profile, Tuning: options.Tuning,
	}
	if h.Ledger == nil || h.Ledger.Dialect().Name == "SQLite" {
		o.Host, _ = os.Hostname()
	}
	return o
}

func planningOf(o plan.Options, variables map[string]Variable) Planning {
	p := Planning{Set: o.Set, Bound: o.Bound, Passed: o.Passed, Variables: variables, HighestKeys: o.HighestKeys, Nodes: o.Nodes, Partitions: o.Partitions, Strict: o.Strict, Unoptimized: o.Unoptimized}
	if o.Spread != nil {
		p.Large = o.Spread.Large
	}
	return p
}

func (p Planning) options(e *lang.Environment, dir string) plan.Options {
	return plan.Options{
		Inputs: lang.Inputs{Environment: e, Set: p.Set, Passed: p.Passed, LookupEnv: func(name string) (string, bool) {
			if v, given := p.Variables[name]; given {
				return v.Value, v.Set
			}
			return os.LookupEnv(name)
		}},
		Setup:      stage.Setup{Bound: p.Bound, HighestKeys: p.HighestKeys, Nodes: p.Nodes},
		Partitions: p.Partitions, Strict: p.Strict, Unoptimized: p.Unoptimized, Dir: dir, Spread: &physical.Spread{Large: p.Large},
	}
}

// header returns what it takes to plan the ordered job or sequence or, given its address, one that this runs.
func (o *Order) header(p Planning, address, dir string) (*plan.Header, error) {
	deployed, err := o.Source.Deployment()
	if err != nil {
		return nil, err
	}
	var diags diag.List
	if ordered := plan.FindJob(deployed.Module, o.Address, &diags); ordered != nil {
		for _, unit := range ordered.WithCalled() {
			if unit.Address() == address {
				e, _ := deployed.Environments.Find(o.Source.Environment)
				return &plan.Header{Module: deployed.Module, Definition: unit, Options: p.options(cmp.Or(e, &lang.Environment{}), dir)}, nil
			}
		}
	}
	return nil, fmt.Errorf("%w: the order has no %s", flow.ErrBug, address)
}

// result is what an apply tells its submitter. The reports are JSON.
type result struct {
	Report, Sequence []byte
	Error, Fix       string
	Unfinished       bool
}

func runFolder(id string) string { return "run-" + id }

// reach opens a ticket's exchange, with the secrets of this process.
func (t ticket) reach(budget *memory.Budget) (*exchange.Exchange, *secret.Vault) {
	vault := &secret.Vault{Root: t.Folder}
	return exchange.Open(t.Exchange, vault, budget), vault
}

func (t ticket) mark() string { return filepath.Join(t.Folder, ".partita", "cluster", t.Run) }

// meet fails unless this process has the very folder that the run's first process had. That has the locks, the staged files, and perhaps the ledger.
func (t ticket) meet(ctx context.Context, x *exchange.Exchange) error {
	met, err := x.Has(ctx, t.Run+"/met")
	if err != nil {
		return err
	}
	looked := t.Folder
	if met {
		looked = t.mark()
	}
	if _, err := os.Stat(looked); err != nil {
		return fmt.Errorf("%s does not share the folder %s; mount it on every worker, or name one that they share as the cluster's folder", identity(), t.Folder)
	} else if met {
		return nil
	}
	if err := os.MkdirAll(t.mark(), 0o777); err != nil {
		return fmt.Errorf("cannot write in %s: %w", t.Folder, files.Cause(err))
	}
	return cmp.Or(x.MakeFolder(t.Run), exchange.Put(ctx, x, t.Run+"/met", &t.Folder))
}

// clear removes all that a run has in the exchange and the folder.
func (t ticket) clear(ctx context.Context, x *exchange.Exchange) error {
	_ = os.Remove(t.mark()) // a submitter may not have the folder
	return x.RemoveAll(ctx, t.Run)
}
