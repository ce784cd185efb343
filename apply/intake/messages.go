package intake

import (
	"context"
	"errors"
	"io"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/kafka"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/queue"
	"github.com/partita-etl/partita/plan/stage"
)

// takeMessages reads a source that consumes anew, even where it has a saved copy: a try that did not commit has acknowledged nothing.
func (in *Intake) takeMessages(ctx context.Context, s *stage.Stage, record, saved *ledger.Input) (_ flow.Attachment, err error) {
	place, reading := s.Source.Messages.Consumes, &message.Reading{Vault: in.Run.Vault}
	visit := &message.Visit{Vault: in.Run.Vault, Log: in.Log, Consumes: in.Consumes && place != ""}
	if saved != nil && saved.Query == nil && !visit.Consumes {
		reading.Inbox, err = in.restoreMessages(saved.Files[0].Copy, in.From)
		return reading, err
	} else if in.Replays {
		return nil, errors.New("its messages were not saved, so they cannot be read again")
	}
	if visit.Remembered, err = in.Run.HighestKey(place); err != nil {
		return nil, err
	}
	if reading.Inbox, err = s.Source.Messages.Open(ctx, visit); err != nil {
		return nil, err
	}
	if in.inboxes = append(in.inboxes, reading.Inbox); visit.Consumes {
		in.Consumed = append(in.Consumed, consumed(s, reading.Inbox))
	}
	if !record.Saved {
		return reading, nil
	}
	if _, err = in.saveOutput(ctx, "messages", record, func(to io.Writer) error { return message.Save(ctx, reading.Inbox, to) }); err == nil {
		reading.Inbox, err = in.restoreMessages(record.Files[0].Copy, in.Run.Ledger)
	}
	return reading, err
}

func (in *Intake) restoreMessages(name string, from *ledger.Ledger) (message.Inbox, error) {
	copied, err := in.copyOf(func(to io.Writer) error { return from.Restore(name, to) })
	if err != nil {
		return nil, err
	}
	return message.Saved(copied)
}

func consumed(s *stage.Stage, inbox message.Inbox) *ledger.Consumed {
	c := &ledger.Consumed{Source: s.Address(), Place: s.Source.Messages.Consumes}
	switch inbox := inbox.(type) {
	case *kafka.Inbox:
		c.Offsets = inbox.Offsets()
	case *queue.Inbox:
		c.Messages = inbox.Taken()
	}
	return c
}
