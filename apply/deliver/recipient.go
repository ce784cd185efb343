package deliver

import (
	"context"
	"errors"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// Check fails if a recipient is not there. Before the job runs, a slip in its name costs nothing; after the decision, it cannot be mended.
func Check(ctx context.Context, vault *secret.Vault, to stage.Recipient) error {
	switch {
	case to.Service != nil:
		return to.Service.Check(ctx, vault)
	case to.Kafka != nil:
		return to.Kafka.Check(ctx, vault)
	case to.Queue != nil:
		return to.Queue.Check(ctx, vault)
	}
	return nil
}

// Deliver gives a target's rows to their recipient.
func (c *Courier) Deliver(ctx context.Context, step sequence.Path, to stage.Recipient, try *delivery.Try) error {
	switch {
	case to.Service != nil:
		return to.Service.Deliver(ctx, try)
	case to.Kafka != nil:
		return to.Kafka.Deliver(ctx, try)
	case to.Queue != nil:
		return to.Queue.Deliver(ctx, try)
	case to.Program != nil: // what one has done before it fails is its own affair
		return delivery.Withdrawn(c.feed(ctx, Parcel{ID: try.ID, Path: step, Log: try.Log}, to.Program, try.Rows))
	}
	if to.Table != nil {
		return to.Table.HandOver(ctx, try)
	}
	return errors.New("its rows were kept by another version of Partita, which must finish the commit")
}
