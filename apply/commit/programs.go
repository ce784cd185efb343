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
	"github.com/partita-etl/partita/plan/command"
)

// feedsOf returns the two spools of each target that is a program: its rows, and its call.
func feedsOf(intent *ledger.Intent) [][]publish.Staged {
	spools := slices.DeleteFunc(slices.Clone(intent.Files), func(s publish.Staged) bool { return s.Feeds == "" })
	return slices.Collect(slices.Chunk(spools, 2))
}

// feedPrograms runs those of the first so many programs that have not yet succeeded, and records each that does.
func (c *Commit) feedPrograms(ctx context.Context, first int) error {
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
		if failure != nil && c.live != nil && c.Step.State == ledger.Prepared {
			return &notDecided{err}
		} else if err != nil && !c.passOver(err) {
			return err
		}
		intent.Fed, c.Step.State = intent.Fed+1, ledger.Decided
		if err := c.Run.Record(c.Step); err != nil {
			return err
		}
	}
	return nil
}

func (c *Commit) feed(ctx context.Context, spools []publish.Staged, id string) error {
	written, err := c.openSpool(spools[1])
	if err != nil {
		return err
	}
	var call command.Call
	if err := cmp.Or(json.NewDecoder(written).Decode(&call), written.Close()); err != nil {
		return fmt.Errorf("cannot read %s: %w", written.Name(), err)
	}
	rows, err := c.openSpool(spools[0])
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	courier := &deliver.Courier{Vault: c.Run.Vault, Run: c.Run.Run.Number}
	defer courier.Close()
	return courier.Feed(ctx, deliver.Parcel{ID: id, Path: c.Step.Path, Log: func(text string) { c.Run.Log(c.Step.Path, text) }}, &call, rows)
}
