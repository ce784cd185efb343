package queue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/secret"
)

// receiver takes messages without settling them, so the broker has them back when it closes.
type receiver struct {
	*session
	link *amqp.Receiver
	wait time.Duration // with no message, after which the queue counts as empty

	allowed int // how many more may be asked for
	asked   int // and have not been taken
	largest int
}

// How far the broker may send ahead.
const (
	firstAhead = 16
	mostAhead  = 2048
	bytesAhead = 8 << 20
)

func (q Queue) receive(ctx context.Context, vault *secret.Vault, most int, wait time.Duration) (*receiver, error) {
	s, err := connect(ctx, q.Endpoint, vault)
	if err != nil {
		return nil, err
	}
	ctx, stop := promptly(ctx)
	defer stop()
	const byHand = -1
	link, err := s.NewReceiver(ctx, s.address(q.Name), &amqp.ReceiverOptions{
		Credit: byHand, SourceCapabilities: asQueue, RequestedSenderSettleMode: amqp.SenderSettleModeUnsettled.Ptr(),
	})
	if err != nil {
		s.close()
		return nil, q.failed(err)
	}
	return &receiver{session: s, link: link, wait: wait, allowed: most}, nil
}

// next returns a message, or nil if there is none or no more are allowed.
func (r *receiver) next(ctx context.Context) (*amqp.Message, error) {
	ahead := firstAhead
	if r.largest > 0 {
		ahead = min(max(bytesAhead/r.largest, 2), mostAhead)
	}
	if more := min(ahead-r.asked, r.allowed); r.asked <= ahead/2 && more > 0 {
		if err := r.link.IssueCredit(uint32(more)); err != nil {
			return nil, err
		}
		r.asked, r.allowed = r.asked+more, r.allowed-more
	}
	if r.asked == 0 {
		return nil, nil
	}
	m := r.link.Prefetched()
	if m == nil {
		waiting, stop := context.WithTimeout(ctx, r.wait)
		defer stop()
		var err error
		if m, err = r.link.Receive(waiting, nil); errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			return nil, err
		}
	}
	r.asked--
	return m, nil
}

// take returns the content of a message, and leaves it only what settling needs.
func (r *receiver) take(m *amqp.Message) (content message.Message, err error) {
	content.Time = -1
	if p := m.Properties; p != nil {
		if content.Key, content.Tag = textOfID(p.MessageID), textOfID(p.CorrelationID); p.CreationTime != nil {
			content.Time = p.CreationTime.UnixMilli()
		}
	}
	switch value := m.Value.(type) {
	case string:
		content.Body = append([]byte{}, value...)
	case []byte:
		content.Body = append([]byte{}, value...)
	case nil:
		if content.Shapeless = m.Sequence != nil; len(m.Data) == 1 && m.Data[0] != nil {
			content.Body = m.Data[0]
		} else if m.Data != nil {
			content.Body = append([]byte{}, bytes.Join(m.Data, nil)...)
		}
	default:
		content.Shapeless = true
	}
	if content.Shapeless {
		content.Body, err = (&amqp.Message{Value: m.Value, Sequence: m.Sequence}).MarshalBinary()
	}
	m.Header, m.Properties, m.Data, m.Value, m.Sequence, m.DeliveryTag = nil, nil, nil, nil, nil, nil
	m.DeliveryAnnotations, m.Annotations, m.ApplicationProperties, m.Footer = nil, nil, nil, nil
	r.largest = max(r.largest, len(content.Body), 1)
	return content, err
}

// textOfID gives bytes in hexadecimal, as IBM MQ shows its own. An empty ID is none.
func textOfID(id any) []byte {
	switch id := id.(type) {
	case nil:
		return nil
	case string:
		return append([]byte(nil), id...)
	case []byte:
		return hex.AppendEncode(nil, id)
	}
	return fmt.Append(nil, id)
}

// isThere fails unless the broker still answers, and so still has the messages down as this receiver's.
func (r *receiver) isThere(ctx context.Context) error {
	ctx, stop := promptly(ctx)
	defer stop()
	other, err := r.conn.NewSession(ctx, nil)
	if err != nil {
		return err
	}
	if err := other.Close(ctx); err != nil {
		return err
	}
	for { // what came after the last that was taken is left to the broker, and then the link says whether it has ended
		past, stop := context.WithTimeout(ctx, time.Millisecond)
		_, err := r.link.Receive(past, nil)
		if stop(); errors.Is(err, context.DeadlineExceeded) {
			return context.Cause(ctx)
		} else if err != nil {
			return err
		}
	}
}

// acceptAll takes messages in the order that they came. Deliveries are numbered in that order, so where the numbers
// of the first and the last leave room for no stranger, those two are all that the library need be told of.
func (r *receiver) acceptAll(ctx context.Context, messages []*amqp.Message) error {
	last := len(messages) - 1
	if last < 2 {
		return r.acceptEach(ctx, messages...)
	}
	if err := r.acceptEach(ctx, messages[0], messages[last]); err != nil || r.wire.bridge(len(messages)) {
		return err
	}
	return r.acceptEach(ctx, messages[1:last]...)
}

func (r *receiver) acceptEach(ctx context.Context, messages ...*amqp.Message) error {
	for _, m := range messages {
		if err := r.link.AcceptMessage(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// accept settles some messages all together, unless lastWord fails, and ends the link. The broker's answer to that is the only sign that it has heard.
func (r *receiver) accept(ctx context.Context, messages []*amqp.Message, lastWord func() error) error {
	release := r.wire.hold()
	if err := r.acceptAll(ctx, messages); err != nil {
		return err
	}
	if err := lastWord(); err != nil {
		return err
	}
	release()
	ctx, stop := promptly(ctx)
	defer stop()
	return cmp.Or(r.link.Close(ctx), r.Close(ctx))
}
