package queue

import (
	"context"
	"fmt"
	"io"
	"time"
	"unsafe"

	"github.com/Azure/go-amqp"

	"github.com/partita-etl/partita/engine/message"
)

// Subscription is a queue's messages, until it has none for a while or some number have come.
type Subscription struct {
	Queue
	Most     int
	Wait     time.Duration
	Distinct bool // no two messages have the same body
}

// Inbox holds the messages that it gives, unsettled.
type Inbox struct {
	*Subscription
	log   func(string)
	taken Taken
	ended bool
}

// Open implements message.Subscription.
func (s *Subscription) Open(ctx context.Context, visit *message.Visit) (message.Inbox, error) {
	r, err := s.receive(ctx, visit.Vault, s.Most, s.Wait)
	if err != nil {
		return nil, err
	}
	return &Inbox{Subscription: s, log: visit.Log, taken: Taken{Queue: s.Queue, Wait: s.Wait, receiver: r}}, nil
}

// Taken returns what is to be acknowledged.
func (in *Inbox) Taken() *Taken { return &in.taken }

// Parts implements message.Inbox.
func (in *Inbox) Parts() []string { return []string{in.Name} }

// Size implements message.Inbox.
func (in *Inbox) Size() int {
	r := in.taken.receiver
	return len(in.taken.held)*int(unsafe.Sizeof(amqp.Message{})+2*unsafe.Sizeof(fingerprint{})) + r.asked*r.largest
}

const (
	unitMessages = 1024
	unitBytes    = 256 << 10
)

// Next implements message.Inbox.
func (in *Inbox) Next(ctx context.Context) (messages []message.Message, _ error) {
	t := &in.taken
	for size := 0; !in.ended && len(messages) < unitMessages && size < unitBytes; {
		m, err := t.receiver.next(ctx)
		if err != nil {
			return nil, in.failed(err)
		} else if in.ended = m == nil; in.ended {
			if len(t.held) == in.Most {
				in.log(fmt.Sprintf("%s: max_messages, %d, have been read, and any others are left for the next run", in.Name, in.Most))
			}
			break
		}
		content, err := t.receiver.take(m)
		if err != nil {
			return nil, in.failed(err)
		}
		t.add(m, &content, in.Distinct)
		content.Position = int64(len(t.held))
		messages, size = append(messages, content), size+len(content.Body)
	}
	if messages == nil {
		return nil, io.EOF
	}
	return messages, nil
}

// Close implements message.Inbox.
func (in *Inbox) Close() { in.taken.receiver.close() }
