package commit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/partita-etl/partita/apply/deliver"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/publish"
	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/plan/stage"
)

// feedsOf returns the two spools of each target that is a delivery: its rows, and its recipient.
func feedsOf(intent *ledger.Intent) [][]publish.Staged {
	spools := slices.DeleteFunc(slices.Clone(intent.Files), func(s publish.Staged) bool { return s.Feeds == "" })
	return slices.Collect(slices.Chunk(spools, 2))
}

// deliver makes those of the first so many deliveries that have not yet succeeded, and records each that does.
func (c *Commit) deliver(ctx context.Context, first int) error {
	intent := c.Step.Intent
	for feeds := feedsOf(intent); intent.Fed < min(first, len(feeds)); {
		target := feeds[intent.Fed][0].Feeds
		var failure error
		err := c.Run.Watch.Do(durable.Action{Kind: durable.Deliver, Path: target}, func() error {
			failure = c.feed(cmp.Or(c.live, ctx), feeds[intent.Fed], fmt.Sprint(intent.ID, "-", intent.Fed+1))
			return failure
		})
		if err != nil {
			err = fmt.Errorf("%s: %w", target, err)
		}
		// After a kill, a failure does not show that the try before it delivered nothing.
		if delivery.IsWithdrawn(failure) && c.live != nil && c.Step.State == ledger.Prepared {
			return &notDecided{err}
		} else if err != nil && !c.passOver(err) {
			return err
		}
		intent.Fed++
		if err := c.keep(""); err != nil {
			return err
		}
	}
	return nil
}

// keep records how far the next delivery has come.
func (c *Commit) keep(bookmark string) error {
	c.Step.Intent.Bookmark, c.Step.State = bookmark, ledger.Decided
	return c.Run.Record(c.Step)
}

func (c *Commit) feed(ctx context.Context, spools []publish.Staged, id string) error {
	to, err := c.recipient(spools[1])
	if err != nil {
		return delivery.Withdrawn(err)
	}
	rows, err := c.openSpool(spools[0])
	if err != nil {
		return delivery.Withdrawn(err)
	}
	defer func() { _ = rows.Close() }()
	courier := &deliver.Courier{Vault: c.Run.Vault, Run: c.Run.Run.Number}
	defer courier.Close()
	return courier.Deliver(ctx, c.Step.Path, to, &delivery.Try{
		ID: id, Rows: rows, Vault: c.Run.Vault, Log: c.log,
		Bookmark: c.Step.Intent.Bookmark, Keep: c.keep,
	})
}

func (c *Commit) recipient(spool publish.Staged) (to stage.Recipient, _ error) {
	written, err := c.openSpool(spool)
	if err != nil {
		return to, err
	}
	if err := cmp.Or(json.NewDecoder(written).Decode(&to), written.Close()); err != nil {
		return to, fmt.Errorf("cannot read %s: %w", written.Name(), err)
	}
	return to, nil
}
