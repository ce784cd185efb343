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

// takeOutput lets a program's output stream into the job, unless it is to be saved first.
func (in *Intake) takeOutput(ctx context.Context, s *stage.Stage, record, saved *ledger.Input) (flow.Attachment, error) {
	if saved != nil && saved.Query == nil {
		return in.restoreFiles(saved)
	} else if in.courier == nil {
		in.courier = &deliver.Courier{Vault: in.Run.Vault, Run: in.Run.Run.Number}
	}
	parcel := deliver.Parcel{Path: in.Path, Log: func(text string) { in.Run.Log(in.Path, text) }}
	if !record.Saved {
		return in.courier.Source(ctx, parcel, s), nil
	}
	copied, err := in.copyOf(func(to io.Writer) error { return in.courier.Pipe(ctx, parcel, s.Program, nil, to) })
	if err != nil {
		return nil, err
	}
	found, err := tabular.Find(s.Source.Files.Path, copied.Name())
	if err == nil {
		record.Files, err = digestFiles(ctx, 1, []*tabular.File{found})
	}
	if err == nil {
		record.Files[0].Copy, err = in.save(found)
	}
	in.Taken = append(in.Taken, record)
	return tabular.Pinned{Files: []*tabular.File{found}}, err
}
