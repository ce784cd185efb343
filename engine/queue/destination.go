package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/secret"
)

// Destination is a queue that takes a spool of frames, one durable message at a time.
type Destination struct {
	Queue
	AsText bool `json:"as_text,omitempty"` // a body is a string, and not bytes
}

// RabbitMQ lets each link have only 170 messages unconfirmed, but keeps the order of all of a session's. So links take turns there.
const rabbitLinks, messagesInTurn = 3, 64

func (d *Destination) open(ctx context.Context, vault *secret.Vault) (_ *session, links []*amqp.Sender, _ error) {
	s, err := connect(ctx, d.Endpoint, vault)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := promptly(ctx)
	defer stop()
	for len(links) == 0 || s.isRabbit() && len(links) < rabbitLinks {
		link, err := s.NewSender(ctx, s.address(d.Name), &amqp.SenderOptions{TargetCapabilities: asQueue, SettlementMode: amqp.SenderSettleModeUnsettled.Ptr()})
		if err != nil {
			s.close()
			return nil, nil, d.failed(err)
		}
		links = append(links, link)
	}
	return s, links, nil
}

// Check fails if the rows could not be delivered as things stand. It sends none.
func (d *Destination) Check(ctx context.Context, vault *secret.Vault) error {
	s, _, err := d.open(ctx, vault)
	if err == nil {
		s.close()
	}
	return err
}

// A bookmark is how many messages the broker has accepted. A kill repeats no more than these two together.
const (
	mostUnanswered = 2000
	keepEvery      = 8000
)

// Deliver sends the rows from the bookmark on.
func (d *Destination) Deliver(ctx context.Context, try *delivery.Try) error {
	before, err := strconv.Atoi(cmp.Or(try.Bookmark, "0"))
	if err != nil {
		return err
	}
	session, links, err := d.open(ctx, try.Vault)
	if err != nil {
		return delivery.Withdrawn(err)
	}
	defer session.close()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s := &sending{Destination: d, try: try, links: links, accepted: before, patience: time.AfterFunc(answerTimeout, func() { stop(errNoAnswer) })}
	defer s.patience.Stop()
	if err = s.sendAll(ctx); err == nil {
		return nil
	}
	err = d.failed(cmp.Or(context.Cause(ctx), err))
	if s.accepted == 0 && errors.Is(err, errRefused) {
		return delivery.Withdrawn(err)
	} else if s.accepted > before {
		return errors.Join(err, try.Keep(strconv.Itoa(s.accepted)))
	}
	return err
}

type sending struct {
	*Destination
	try        *delivery.Try
	links      []*amqp.Sender
	patience   *time.Timer
	accepted   int
	unanswered []amqp.SendReceipt
}

func (s *sending) sendAll(ctx context.Context) error {
	rows := direct.NewReader(s.try.Rows)
	defer func() { _ = rows.Close() }()
	frames, first := message.Frames{From: rows}, s.accepted+1
	out := &amqp.Message{Header: &amqp.MessageHeader{Durable: true, Priority: usualPriority}, Properties: &amqp.MessageProperties{}}
	var page message.Page
	for number := 0; ; {
		if err := frames.Read(&page); errors.Is(err, io.EOF) {
			return s.await(ctx, 0)
		} else if err != nil {
			return err
		}
		for i := range page.Messages {
			if number++; number < first {
				continue
			}
			// The first goes alone, so that a queue which takes nothing is left with nothing in doubt.
			s.fill(out, &page.Messages[i], number)
			if err := s.send(ctx, out, number == first); err != nil {
				return err
			}
		}
	}
}

func (s *sending) send(ctx context.Context, out *amqp.Message, alone bool) error {
	receipt, err := s.links[(s.accepted+len(s.unanswered))/messagesInTurn%len(s.links)].SendWithReceipt(ctx, out, nil)
	if err != nil {
		return cmp.Or(s.await(ctx, 0), err)
	}
	if s.unanswered = append(s.unanswered, receipt); alone {
		return s.await(ctx, 0)
	}
	return s.await(ctx, mostUnanswered)
}

const usualPriority = 4

func (s *sending) fill(out *amqp.Message, m *message.Message, number int) {
	if out.Properties.MessageID = string(m.Key); m.Key == nil {
		out.Properties.MessageID = s.try.ID + "-" + strconv.Itoa(number)
	}
	if out.Properties.CorrelationID = nil; m.Tag != nil {
		out.Properties.CorrelationID = string(m.Tag)
	}
	switch out.Value, out.Data = nil, out.Data[:0]; {
	case m.Body == nil:
		out.Value = amqp.Null{}
	case s.AsText:
		out.Value = string(m.Body)
	default:
		out.Data = append(out.Data, m.Body)
	}
}

var errRefused = errors.New("the broker has refused")

// await takes the broker's answers until only so many are due.
func (s *sending) await(ctx context.Context, ahead int) error {
	for s.patience.Reset(answerTimeout); len(s.unanswered) > ahead; s.patience.Reset(answerTimeout) {
		state, err := s.unanswered[0].Wait(ctx)
		if err != nil {
			return err
		}
		if _, accepted := state.(*amqp.StateAccepted); !accepted {
			return fmt.Errorf("%w message %d: %s", errRefused, s.accepted+1, whyRefused(state))
		}
		if s.accepted, s.unanswered = s.accepted+1, s.unanswered[1:]; s.accepted%keepEvery == 0 {
			if err := s.try.Keep(strconv.Itoa(s.accepted)); err != nil {
				return err
			}
		}
	}
	return nil
}

func whyRefused(state amqp.DeliveryState) string {
	if rejected, ok := state.(*amqp.StateRejected); ok && rejected.Error != nil {
		return cmp.Or(rejected.Error.Description, string(rejected.Error.Condition))
	} else if ok {
		return "the queue may be full"
	}
	return "no queue has taken it"
}
