package deliver

import (
	"context"
	"errors"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
)

// Deliver gives a target's rows to their recipient.
func (c *Courier) Deliver(ctx context.Context, step sequence.Path, to stage.Recipient, try *delivery.Try) error {
	if to.Program != nil { // what one has done before it fails is its own affair
		return delivery.Withdrawn(c.feed(ctx, Parcel{ID: try.ID, Path: step, Log: try.Log}, to.Program, try.Rows))
	}
	return errors.New("its rows were kept by another version of Partita, which must finish the commit")
}
