package commit

import (
	"context"
	"fmt"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/delivery"
)

// acknowledge tells each source's broker what the step has consumed. It comes last, so that a message is given up only once every target has its row.
func (c *Commit) acknowledge(ctx context.Context) error {
	a := &delivery.Acknowledging{Vault: c.Run.Vault, Log: c.log, Keep: func() error { return c.keep("") }}
	for _, consumed := range c.Step.Intent.Consumed {
		owed := consumed.Owed()
		if owed == nil {
			continue
		}
		err := c.Run.Watch.Do(durable.Action{Kind: durable.Deliver, Path: consumed.Source}, func() error { return owed.Acknowledge(ctx, a) })
		if err != nil {
			if err = fmt.Errorf("%s: cannot acknowledge what it read: %w", consumed.Source, err); !c.passOver(err) {
				return err
			}
		}
		*consumed = ledger.Consumed{Source: consumed.Source, Place: consumed.Place}
	}
	return nil
}

func (c *Commit) log(text string) { c.Run.Log(c.Step.Path, text) }
