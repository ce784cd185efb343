package intake

import (
	"context"
	"io"

	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// Courier returns the job's own, which lasts as long as the intake.
func (in *Intake) Courier() *deliver.Courier {
	if in.courier == nil {
		in.courier = &deliver.Courier{Vault: in.Run.Vault, Run: in.Run.Run.Number}
	}
	return in.courier
}

// takeOutput lets a program's output stream into the job, unless it is to be saved first.
func (in *Intake) takeOutput(ctx context.Context, s *stage.Stage, record, saved *ledger.Input) (flow.Attachment, error) {
	if saved != nil && saved.Query == nil {
		return in.restoreFiles(saved)
	}
	parcel := deliver.Parcel{Path: in.Path, Log: func(text string) { in.Run.Log(in.Path, text) }}
	if !record.Saved {
		return in.Courier().Source(ctx, parcel, s), nil
	}
	found, err := in.saveOutput(ctx, s.Source.Files.Path, record, func(to io.Writer) error { return in.Courier().Pipe(ctx, parcel, s.Program, nil, to) })
	return tabular.Pinned{Files: []*tabular.File{found}}, err
}

// saveOutput makes what write gives an input's one file, and saves that.
func (in *Intake) saveOutput(ctx context.Context, name string, record *ledger.Input, write func(io.Writer) error) (*tabular.File, error) {
	copied, err := in.copyOf(write)
	if err != nil {
		return nil, err
	}
	found, err := tabular.Find(name, copied.Name())
	if err == nil {
		record.Files, err = digestFiles(ctx, 1, []*tabular.File{found})
	}
	if err == nil {
		record.Files[0].Copy, err = in.save(found)
	}
	in.Taken = append(in.Taken, record)
	return found, err
}
