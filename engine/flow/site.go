package flow

import (
	"context"

	"github.com/partita-etl/partita/engine/memory"
	"github.com/partita-etl/partita/engine/scratch"
	"github.com/partita-etl/partita/engine/vector"
	"github.com/partita-etl/partita/schema"
)

// Site is a node during one run.
type Site struct {
	*Options
	Node   *Node
	Memory *memory.Account
	Tally  Tally // to be added to in Finish and Close; workers count in their lanes

	run       *run
	instance  Instance
	lanes     []*Lane // by worker
	closed    bool
	profile   Profile
	spilled   scratch.Usage
	lastInput int // the last phase that gives it rows
}

// Used returns the instance of one of the node's Uses.
func (s *Site) Used(index int) Instance { return s.run.sites[s.Node.Uses[index]].instance }

const spareIDs = 4

// Spare returns one of a few int64 columns that no port carries, for the rows that an operator keeps to itself.
func (s *Site) Spare(index int) vector.Column {
	return vector.Column{ID: vector.ID(s.run.graph.IDs + index), Type: schema.Of(schema.Int64)}
}

// Share returns how many bytes of rows each worker of a node may work on at once, in this phase.
func (s *Site) Share() int { return s.run.share }

// RunContext ends when the run is stopped or has ended. It is for work that outlasts a unit.
func (s *Site) RunContext() context.Context { return s.run.ctx }

// NewScratchFile returns a file that is closed with the node at the latest. It fails once the run is stopped.
func (s *Site) NewScratchFile() *scratch.File { return s.Scratch.NewFile(s.run.ctx.Err, &s.spilled) }

// NewBatch returns an empty batch with vectors of its own for columns.
func (s *Site) NewBatch(columns []vector.Column) *vector.Batch {
	return vector.NewBatch(s.run.graph.IDs+spareIDs, columns)
}

// NewTable returns an empty table.
func (s *Site) NewTable(columns []vector.Column) *vector.Table {
	return vector.NewTable(s.run.graph.IDs+spareIDs, columns)
}

// NewWindow returns a window on some columns.
func (s *Site) NewWindow(columns []vector.Column) *vector.Window {
	return vector.NewWindow(s.run.graph.IDs+spareIDs, columns)
}

// InBatches calls f for each batch's worth of n rows.
func (s *Site) InBatches(n int, f func(low, high int) error) error {
	for low := 0; low < n; low += s.BatchRows {
		if err := f(low, min(low+s.BatchRows, n)); err != nil {
			return err
		}
	}
	return nil
}
