package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/vector"
)

// producing is the writing of one transaction.
type producing struct {
	*topic
	header []byte // for which each body starts with room
	fail   context.CancelCauseFunc
	spare  sync.Pool // of pages whose records have all been answered
	last   *landmark
}

type page struct {
	message.Page
	records    []kgo.Record
	unanswered int
}

// produce writes every frame in a transaction that it leaves open, and returns where one of its last records is, if it has any.
func (t *topic) produce(ctx context.Context, frames *message.Frames, header []byte) (*landmark, error) {
	if err := t.BeginTransaction(); err != nil {
		return nil, err
	}
	p := &producing{topic: t, header: header, spare: sync.Pool{New: func() any { return &page{} }}}
	ctx, p.fail = context.WithCancelCause(ctx)
	defer p.fail(nil)
	for ctx.Err() == nil {
		next := p.spare.Get().(*page)
		err := frames.Read(&next.Page)
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			err = p.send(ctx, next)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := t.Flush(ctx); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return p.last, nil
}

func (p *producing) send(ctx context.Context, next *page) error {
	next.records, next.unanswered = vector.Resize(next.records, len(next.Messages)), len(next.Messages)
	answered := func(r *kgo.Record, err error) { // the client calls it for one record at a time
		if err != nil {
			p.fail(err)
		} else if next.unanswered--; next.unanswered == 0 {
			p.last = &landmark{p.identity, r.Partition, r.Offset, r.ProducerID}
			p.spare.Put(next)
		}
	}
	now := time.Now()
	for i, m := range next.Messages {
		if int(m.Part) >= len(p.leaders) {
			return fmt.Errorf("a row names partition %d, but the last is %d", m.Part, len(p.leaders)-1)
		}
		copy(m.Body, p.header)
		next.records[i] = kgo.Record{Topic: p.name, Partition: m.Part, Key: m.Key, Value: m.Body, Timestamp: now}
		p.Produce(ctx, &next.records[i], answered)
	}
	return nil
}
