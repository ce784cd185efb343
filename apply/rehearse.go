package apply

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/stage"
)

// Table is some rows, with each value as a file would show it, or nil.
type Table struct {
	Columns []string
	Rows    [][]*string
}

// Rehearsed is the rows of a rehearsal, by address.
type Rehearsed struct{ Seen, Wanted map[string]Table }

// Rehearse runs a plan that has a rehearsal. It has no ledger and no connection, and throws its targets' bytes away.
func Rehearse(ctx context.Context, p *plan.Plan, started time.Time, options Options) (*Rehearsed, error) {
	r, outputs := p.Options.Rehearsal, map[*flow.Node]io.Writer{}
	for _, s := range p.Stages {
		if r.Runs[s] && s.File != nil {
			outputs[s.File.Node] = io.Discard
		}
	}
	counts, err := flow.Run(ctx, p.Graph, flow.Options{
		Job: p.Job, Environment: p.Environment, Started: started, Partitions: p.Partitions, Tuning: options.Tuning,
		Dir: options.Dir, Budget: memory.NewBudget(options.Memory), Scratch: &scratch.Folder{Path: options.Scratch}, Outputs: outputs,
	})
	if err != nil {
		return nil, err
	}
	o := newOutcome(p, counts)
	for _, s := range p.Stages {
		if err := o.checkRejects(s); err != nil {
			return nil, &flow.StageError{Stage: s.Address(), Err: err}
		}
	}
	tables := func(shown map[string]stage.Peek) map[string]Table {
		byAddress := map[string]Table{}
		for address, peek := range shown {
			if byAddress[address] = (Table{peek.Columns.Names(), counts[peek.Node].Shown}); len(counts[peek.Node].Shown) > stage.MostRehearsedRows {
				err = fmt.Errorf("%s has over %d rows, the most that a test compares; give it fewer", address, stage.MostRehearsedRows)
			}
		}
		return byAddress
	}
	rehearsed := &Rehearsed{tables(r.Seen), tables(r.Wanted)}
	return rehearsed, err
}
