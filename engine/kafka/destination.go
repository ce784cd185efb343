package kafka

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/delivery"
	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/secret"
)

// Partitioner says which partition a record goes to.
type Partitioner string

// The partitioners. The two hashes are those of the Java client and of librdkafka.
const (
	Murmur2    Partitioner = "murmur2"
	CRC32      Partitioner = "crc32"
	RoundRobin Partitioner = "round_robin"
	Stated     Partitioner = "stated" // by each row
)

func (p Partitioner) ofClient() kgo.Partitioner {
	switch p {
	case CRC32:
		return kgo.StickyKeyPartitioner(func(key []byte, n int) int { return int(crc32.ChecksumIEEE(key) % uint32(n)) })
	case RoundRobin:
		return kgo.RoundRobinPartitioner()
	case Stated:
		return kgo.ManualPartitioner()
	}
	return kgo.StickyKeyPartitioner(nil)
}

// Destination is a topic that takes a spool of frames in one transaction.
type Destination struct {
	Endpoint    broker.Endpoint `json:"endpoint"`
	Topic       string          `json:"topic"`
	Partitioner Partitioner     `json:"partitioner"`
	MaxBytes    int             `json:"max_bytes"`
	Prefix      string          `json:"prefix"` // of the transactional ID
	Timeout     time.Duration   `json:"timeout"`
	Avro        *Subject        `json:"avro,omitempty"`
}

// Subject is where the schema of Avro bodies is registered.
type Subject struct {
	Registry broker.Endpoint `json:"registry"`
	Name     string          `json:"name"`
	Schema   string          `json:"schema"`
}

// Check fails if the rows could not be delivered as things stand. It changes nothing.
func (d *Destination) Check(ctx context.Context, vault *secret.Vault) error {
	t, err := openTopic(ctx, d.Endpoint, vault, d.Topic)
	if err != nil {
		return err
	}
	t.Close()
	return d.withRegistry(vault, func(r *avro.Registry) error { return r.Check(ctx, d.Avro.Name, d.Avro.Schema) })
}

func (d *Destination) withRegistry(vault *secret.Vault, use func(*avro.Registry) error) error {
	if d.Avro == nil {
		return nil
	}
	r, err := avro.OpenRegistry(d.Avro.Registry, vault)
	if err != nil {
		return err
	}
	defer r.Close()
	return use(r)
}

// landmark is a record of a transaction whose commit may have been asked for. The first marker of its producer after it says how that ended.
type landmark struct {
	Identity  string `json:"topic_id"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Producer  int64  `json:"producer"`
}

// batchOverhead is more than a batch has besides the key and the value of its one record.
const batchOverhead = 512

// Deliver writes the rows, unless an earlier try has.
func (d *Destination) Deliver(ctx context.Context, try *delivery.Try) error {
	t, err := openTopic(ctx, d.Endpoint, try.Vault, d.Topic,
		kgo.TransactionalID(d.Prefix+try.ID), kgo.TransactionTimeout(d.Timeout), kgo.RecordPartitioner(d.Partitioner.ofClient()), kgo.WithCompressor(compressor{}),
		kgo.ProducerBatchMaxBytes(int32(d.MaxBytes+batchOverhead)), kgo.MaxBufferedRecords(50_000), kgo.MaxBufferedBytes(2*message.MaxBytes))
	if err != nil {
		return delivery.Withdrawn(err)
	}
	defer t.Close()
	// Taking the ID ends any earlier try's transaction, and shuts its producer out.
	if _, _, err := t.ProducerID(ctx); err != nil {
		return delivery.Withdrawn(t.failed(err))
	}
	if done, err := t.wasCommitted(ctx, try.Bookmark); err != nil {
		return t.failed(fmt.Errorf("cannot learn whether an earlier try's transaction committed: %w", err))
	} else if done {
		try.Log("the topic " + d.Topic + " has the rows already")
		return nil
	}
	var header []byte
	err = d.withRegistry(try.Vault, func(r *avro.Registry) (err error) {
		header, err = r.Header(ctx, d.Avro.Name, d.Avro.Schema)
		return err
	})
	if err != nil {
		return delivery.Withdrawn(err)
	}
	ctx, stop := context.WithTimeoutCause(ctx, d.Timeout, fmt.Errorf("the transaction has taken longer than its timeout, %s", d.Timeout))
	defer stop()
	rows := direct.NewReader(try.Rows)
	defer func() { _ = rows.Close() }()
	last, err := t.produce(ctx, &message.Frames{From: rows}, header)
	if err == nil && last != nil {
		bookmark, _ := json.Marshal(last) // it has only text and numbers
		err = try.Keep(string(bookmark))
	}
	if err != nil {
		_ = t.end(ctx, kgo.TryAbort) // otherwise its timeout aborts it
		return delivery.Withdrawn(t.failed(err))
	}
	return t.failed(t.end(ctx, kgo.TryCommit))
}

const endTimeout = time.Minute

// end is not stopped with the job, since an open transaction holds up every reader of committed records.
func (t *topic) end(ctx context.Context, how kgo.TransactionEndTry) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), endTimeout)
	defer stop()
	if err := t.AbortBufferedRecords(ctx); err != nil {
		return err
	}
	return t.EndTransaction(ctx, how)
}

// wasCommitted reports how the transaction of a bookmark, if there is one, has ended.
func (t *topic) wasCommitted(ctx context.Context, bookmark string) (bool, error) {
	if bookmark == "" {
		return false, nil
	}
	var mark landmark
	if err := json.Unmarshal([]byte(bookmark), &mark); err != nil {
		return false, err
	}
	if mark.Identity != t.identity || int(mark.Partition) >= len(t.leaders) {
		return false, errRecreated
	}
	ends, err := t.listed(ctx, (*kadm.Client).ListEndOffsets)
	for at := mark.Offset; err == nil && at < ends[mark.Partition]; {
		var records []*kgo.Record
		records, at, err = t.fetch(ctx, kgo.ProcessFetchPartitionOpts{Partition: mark.Partition, Offset: at, KeepControlRecords: true})
		for _, r := range records {
			var key kmsg.ControlRecordKey
			if r.Attrs.IsControl() && r.ProducerID == mark.Producer && key.ReadFrom(r.Key) == nil {
				return key.Type == kmsg.ControlRecordKeyTypeCommit, nil
			}
		}
	}
	if err == nil || errors.Is(err, kerr.OffsetOutOfRange) {
		err = fmt.Errorf("partition %d no longer has its end, which came after offset %d", mark.Partition, mark.Offset)
	}
	return false, err
}
