package intake

import (
	"context"
	"io"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/plan/stage"
)

// takeListing lets a service's rows stream into the job, unless they are to be saved first.
func (in *Intake) takeListing(ctx context.Context, s *stage.Source, record, saved *ledger.Input) (flow.Attachment, error) {
	if saved != nil && saved.Query == nil {
		return in.restoreFiles(saved)
	} else if !record.Saved {
		return in.Courier().Listed(ctx, s)
	}
	client, err := in.Courier().Client(s.Listing.Endpoint)
	if err != nil {
		return nil, err
	}
	found, err := in.saveOutput(ctx, s.Files.Path, record, func(to io.Writer) error { return s.Listing.Write(ctx, client, to) })
	return tabular.Pinned{Files: []*tabular.File{found}}, err
}
