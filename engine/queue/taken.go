package queue

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/message"
)

// fingerprint knows a message again, by its IDs and its body.
type fingerprint [16]byte

func fingerprintOf(m *message.Message) fingerprint {
	var room [512]byte
	all := binary.AppendUvarint(binary.AppendUvarint(room[:0], uint64(len(m.Key))), uint64(len(m.Tag)))
	if all = append(append(all, m.Key...), m.Tag...); !m.Shapeless { // a map's entries are encoded in any order
		all = append(all, m.Body...)
	}
	sum := sha256.Sum256(all)
	return fingerprint(sum[:len(fingerprint{})])
}

// Taken is the messages that a job has read, which must leave their queue once it has committed.
//
// Only the connection that was given a message can settle it. If that is lost, the broker gives the messages again, and they
// are known by their fingerprints. Until the first is settled all are still there, so it does not matter which of two like ones goes.
// After that, one that looks like a settled message may be new, and so only those that are unique can be looked for.
type Taken struct {
	Queue
	Wait   time.Duration `json:"wait"`
	Unique []byte        `json:"unique,omitempty"` // fingerprints, end to end
	Others []byte        `json:"others,omitempty"`
	Begun  bool          `json:"begun,omitempty"` // some may have been settled

	receiver *receiver // in the process that read them
	held     []*amqp.Message
}

func (t *Taken) add(m *amqp.Message, content *message.Message, distinct bool) {
	mark := fingerprintOf(content)
	if t.held = append(t.held, m); content.Key != nil || distinct && !content.Shapeless {
		t.Unique = append(t.Unique, mark[:]...)
	} else {
		t.Others = append(t.Others, mark[:]...)
	}
}

// Acknowledge takes the messages off the queue.
func (t *Taken) Acknowledge(ctx context.Context, a *delivery.Acknowledging) error {
	if len(t.Unique)+len(t.Others) == 0 {
		return nil
	}
	if t.receiver != nil {
		err := t.receiver.isThere(ctx)
		if err == nil {
			return t.settle(ctx, a, t.receiver, t.held)
		}
		t.receiver.close()
		a.Log(fmt.Sprintf("%s: the connection that read the messages is lost, so they are fetched again to be acknowledged: %s", t.Name, err))
	}
	return t.findAgain(ctx, a)
}

func (t *Taken) settle(ctx context.Context, a *delivery.Acknowledging, r *receiver, messages []*amqp.Message) error {
	return t.failed(r.accept(ctx, messages, func() error {
		t.Begun = true
		return a.Keep()
	}))
}

// The search for messages that were taken ends after so many others, since a broker puts them back at the front; or when none has come for so long.
const (
	mostStrangers = 100_000
	leastWait     = 2 * time.Second
)

func (t *Taken) findAgain(ctx context.Context, a *delivery.Acknowledging) error {
	sought, certain := t.Unique, !t.Begun
	if certain {
		sought = slices.Concat(t.Unique, t.Others)
	} else if len(t.Others) > 0 {
		a.Log(fmt.Sprintf("%s: %d messages with no ID may not all have been acknowledged; any that were not will be read again", t.Name, len(t.Others)/len(fingerprint{})))
	}
	due, count := map[fingerprint]int{}, len(sought)/len(fingerprint{})
	if count == 0 {
		return nil
	}
	for mark := range slices.Chunk(sought, len(fingerprint{})) {
		due[fingerprint(mark)]++
	}
	r, err := t.receive(ctx, a.Vault, count, max(t.Wait, leastWait))
	if err != nil {
		return err
	}
	defer r.close()
	found, err := r.find(ctx, due, count)
	if err != nil {
		return t.failed(err)
	}
	if len(found) > 0 {
		if err := t.settle(ctx, a, r, found); err != nil {
			return err
		}
	}
	if a.Log(fmt.Sprintf("%s: %d messages that were loaded had come back, and are now acknowledged", t.Name, len(found))); !certain || len(found) == count {
		return nil
	}
	t.Unique, t.Others, t.Begun = among(t.Unique, due), among(t.Others, due), false
	if err := a.Keep(); err != nil {
		return err
	}
	return t.failed(fmt.Errorf("%d of the messages that were loaded are not back on it, so they cannot be acknowledged. "+
		"The broker may not yet have noticed that their reader is gone; or they have expired, or another reader has taken them", count-len(found)))
}

// find returns those of the queue's messages that are due, and counts them off.
func (r *receiver) find(ctx context.Context, due map[fingerprint]int, count int) (found []*amqp.Message, _ error) {
	for strangers := 0; len(found) < count && strangers < mostStrangers; {
		m, err := r.next(ctx)
		if m == nil {
			return found, err
		}
		content, err := r.take(m)
		if err != nil {
			return nil, err
		}
		if mark := fingerprintOf(&content); due[mark] > 0 {
			due[mark]--
			found = append(found, m)
		} else {
			strangers, r.allowed = strangers+1, r.allowed+1
		}
	}
	return found, nil
}

// among returns those of some fingerprints that are due, and counts them off.
func among(marks []byte, due map[fingerprint]int) (left []byte) {
	for mark := range slices.Chunk(marks, len(fingerprint{})) {
		if due[fingerprint(mark)] > 0 {
			due[fingerprint(mark)]--
			left = append(left, mark...)
		}
	}
	return left
}
