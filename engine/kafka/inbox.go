package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/message"
)

// Subscription is a topic's committed records, from a group's offsets up to where the topic ends when it is opened.
type Subscription struct {
	Endpoint broker.Endpoint
	Topic    string
	Group    string // with none, all that the topic has is read
	SkipLost bool   // go on where records were removed before the group read them
}

// Inbox gives each partition's records in turn.
type Inbox struct {
	*Subscription
	topic      *topic
	parts      []string
	from, upTo []int64

	fetches  chan fetched
	fetching sync.WaitGroup
	stop     context.CancelFunc
	size     int
}

type fetched struct {
	messages []message.Message
	size     int
	err      error
}

// Open implements message.Subscription.
func (s *Subscription) Open(ctx context.Context, visit *message.Visit) (message.Inbox, error) {
	t, err := openTopic(ctx, s.Endpoint, visit.Vault, s.Topic)
	if err != nil {
		return nil, err
	}
	in := &Inbox{Subscription: s, topic: t}
	if err := in.findRange(ctx, visit); err != nil {
		t.Close()
		return nil, t.failed(err)
	}
	for partition := range in.from {
		in.parts = append(in.parts, fmt.Sprint(s.Topic, "/", partition))
	}
	return in, nil
}

func (in *Inbox) findRange(ctx context.Context, visit *message.Visit) (err error) {
	if in.from, err = in.topic.listed(ctx, (*kadm.Client).ListStartOffsets); err != nil {
		return err
	}
	if in.upTo, err = in.topic.listed(ctx, (*kadm.Client).ListCommittedOffsets); err != nil || in.Group == "" {
		return err
	}
	next, err := in.groupOffsets(ctx, visit)
	if err != nil {
		return err
	}
	ends, err := in.topic.listed(ctx, (*kadm.Client).ListEndOffsets)
	if err != nil {
		return err
	}
	for partition, at := range next {
		if at > ends[partition] {
			return fmt.Errorf("partition %d ends at offset %d, but the group %s is at %d, so the cluster has lost records; set the group's offset to where it should go on", partition, ends[partition], in.Group, at)
		} else if first := in.from[partition]; at < first {
			lost := fmt.Sprintf("offsets %d to %d of partition %d were removed before the group %s read them", at, first-1, partition, in.Group)
			if !in.SkipLost {
				return errors.New(lost + `; to go on without them, write on_lost = "skip", or set the group's offset`)
			}
			visit.Log(in.Topic + ": " + lost)
		}
		in.from[partition], in.upTo[partition] = max(at, in.from[partition]), max(at, in.upTo[partition])
	}
	if !visit.Consumes {
		return nil
	}
	// This moves nothing. It shows, while the job can still fail, that they can be moved.
	return in.topic.commit(ctx, in.Group, next)
}

// groupOffsets returns where the group stands. A new one is at the start. A broker forgets an idle one within days, and then the ledger says.
func (in *Inbox) groupOffsets(ctx context.Context, visit *message.Visit) ([]int64, error) {
	next, err := in.topic.committed(ctx, in.Group)
	var remembered Position
	if err == nil && visit.Remembered != "" {
		err = json.Unmarshal([]byte(visit.Remembered), &remembered)
	}
	if err != nil {
		return nil, err
	} else if remembered.Identity != in.topic.identity {
		remembered.Next = nil
	}
	if remembered.Next == nil && slices.Max(next) == none {
		return slices.Clone(in.from), nil
	}
	for partition, at := range next {
		if at == none && partition < len(remembered.Next) {
			next[partition] = remembered.Next[partition]
			visit.Log(fmt.Sprintf("%s: the group %s has no offset for partition %d, so it goes on from %d, as the ledger says", in.Topic, in.Group, partition, next[partition]))
		} else if at == none { // it has been added since, and all of it is due
			next[partition] = 0
		}
	}
	return next, nil
}

// Offsets returns where the group stands once all has been read.
func (in *Inbox) Offsets() *Offsets {
	return &Offsets{in.Endpoint, in.Topic, in.Group, Position{in.topic.identity, in.upTo}}
}

// Parts implements message.Inbox.
func (in *Inbox) Parts() []string { return in.parts }

// Size implements message.Inbox. While one fetch is read, the next is made.
func (in *Inbox) Size() int { return 2 * in.size }

// Next implements message.Inbox.
func (in *Inbox) Next(ctx context.Context) ([]message.Message, error) {
	if in.fetches == nil {
		var ahead context.Context
		ahead, in.stop = context.WithCancel(context.WithoutCancel(ctx))
		in.fetches = make(chan fetched)
		in.fetching.Go(func() { in.fetchAll(ahead) })
	}
	select {
	case f := <-in.fetches:
		in.size = f.size
		return f.messages, f.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// fetchAll ends with an error, which is io.EOF if all is well.
func (in *Inbox) fetchAll(ctx context.Context) {
	give := func(f fetched) bool {
		select {
		case in.fetches <- f:
			return f.err == nil
		case <-ctx.Done():
			return false
		}
	}
	for partition, end := range in.upTo {
		for at := in.from[partition]; at < end; {
			records, next, err := in.topic.fetch(ctx, kgo.ProcessFetchPartitionOpts{Partition: int32(partition), Offset: at, IsolationLevel: kgo.ReadCommitted()})
			if errors.Is(err, kerr.OffsetOutOfRange) {
				err = fmt.Errorf("records were removed while they were being read: %w", err)
			}
			f := messagesOf(records, end)
			if f.err, at = in.topic.failed(err), next; !give(f) {
				return
			}
		}
	}
	give(fetched{err: io.EOF})
}

func messagesOf(records []*kgo.Record, end int64) (f fetched) {
	f.messages = make([]message.Message, 0, len(records))
	for _, r := range records {
		if r.Offset < end {
			f.messages = append(f.messages, message.Message{Part: r.Partition, Position: r.Offset, Time: r.Timestamp.UnixMilli(), Key: r.Key, Body: r.Value})
		}
		f.size += len(r.Key) + len(r.Value) + int(unsafe.Sizeof(message.Message{}))
	}
	return f
}

// Close implements message.Inbox.
func (in *Inbox) Close() {
	if in.stop != nil {
		in.stop()
	}
	in.fetching.Wait()
	in.topic.Close()
}
