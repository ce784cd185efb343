// Package kafka reads and writes topics.
package kafka

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/partita-etl/partita/engine/broker"
	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
)

// Form is that of a cluster's URL.
var Form = broker.Form{
	Schemes: []string{"kafka"}, Hosts: true,
	Options: map[string][]string{"tls": broker.TLSChoices, "sasl": {"scram-sha-512", "scram-sha-256", "plain"}},
}

func connect(e broker.Endpoint, vault *secret.Vault, options ...kgo.Opt) (*kgo.Client, error) {
	access, err := e.Access(Form, vault)
	if err != nil {
		return nil, err
	}
	options = append(options, kgo.SeedBrokers(access.Hosts...), kgo.Dialer(access.Dial), kgo.ClientID("partita"), kgo.DisableClientMetrics())
	if access.User != "" {
		options = append(options, kgo.SASL(mechanismsOf(access)...))
	}
	client, err := kgo.NewClient(options...)
	return client, e.Failed(err)
}

// mechanismsOf returns the one that is named, or else all, of which the first that the broker offers is used.
func mechanismsOf(a *broker.Access) []sasl.Mechanism {
	salted := scram.Auth{User: a.User, Pass: a.Password}
	all := []sasl.Mechanism{salted.AsSha512Mechanism(), salted.AsSha256Mechanism(), plain.Auth{User: a.User, Pass: a.Password}.AsMechanism()}
	for i, name := range Form.Options["sasl"] {
		if a.Options.Get("sasl") == name {
			return all[i : i+1]
		}
	}
	return all
}

// Ping fails unless a broker lets the connection in.
func Ping(ctx context.Context, e broker.Endpoint, vault *secret.Vault) error {
	client, err := connect(e, vault)
	if err != nil {
		return err
	}
	defer client.Close()
	return e.Failed(client.Ping(ctx))
}

// topic is a client's view of one, and must be closed.
type topic struct {
	*kgo.Client
	endpoint broker.Endpoint
	name     string

	id       [16]byte
	identity string  // tells it from any other that has had its name
	leaders  []int32 // by partition
	room     recordRoom
}

func openTopic(ctx context.Context, e broker.Endpoint, vault *secret.Vault, name string, options ...kgo.Opt) (*topic, error) {
	client, err := connect(e, vault, options...)
	if err != nil {
		return nil, err
	}
	t := &topic{Client: client, endpoint: e, name: name}
	if err := t.describe(ctx); err != nil {
		client.Close()
		return nil, t.failed(err)
	}
	return t, nil
}

func (t *topic) failed(err error) error {
	if err == nil {
		return nil
	}
	named := t.endpoint.Failed(fmt.Errorf("the topic %s: %w", t.name, err))
	if kerr.IsRetriable(err) {
		return fault.Temporary(named)
	}
	return named
}

var errRecreated = errors.New("it has been deleted and made again")

func (t *topic) describe(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	response, err := request.RequestWith(ctx, t)
	if err != nil {
		return err
	} else if len(response.Topics) != 1 || response.Topics[0].ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return errors.New("there is no such topic")
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return err
	}
	identity := hex.EncodeToString(found.TopicID[:])
	if t.identity != "" && identity != t.identity {
		return errRecreated
	}
	t.id, t.identity, t.leaders = found.TopicID, identity, make([]int32, max(len(found.Partitions), len(t.leaders)))
	for _, p := range found.Partitions {
		if p.Partition < 0 || int(p.Partition) >= len(t.leaders) {
			return fmt.Errorf("it has %d partitions, but one is numbered %d", len(t.leaders), p.Partition)
		}
		t.leaders[p.Partition] = p.Leader
	}
	return nil
}

const (
	fetchBytes = 1 << 20
	fetchWait  = 500 * time.Millisecond
	fetchTries = 12
)

var errStalled = errors.New("its leader gives no more records")

// fetch returns some of a partition's records from an offset on, which must have any, and the offset after them. Their bytes last, but they do only until the next.
// The client's own consumer would mix partitions as they come, and could not say where one has only aborted records left.
func (t *topic) fetch(ctx context.Context, from kgo.ProcessFetchPartitionOpts) (records []*kgo.Record, next int64, err error) {
	for try := range fetchTries {
		if records, next, err = t.fetchOnce(ctx, from); err == nil || !mayPass(err) {
			break
		}
		select {
		case <-ctx.Done():
			return nil, 0, context.Cause(ctx)
		case <-time.After(min(25*time.Millisecond<<try, 5*time.Second)):
		}
		if err := t.describe(ctx); err != nil && !kerr.IsRetriable(err) {
			return nil, 0, err
		}
	}
	if err != nil {
		return nil, 0, fmt.Errorf("partition %d, offset %d: %w", from.Partition, from.Offset, err)
	}
	return records, next, nil
}

// recordRoom gives each fetch the records of the one before. It implements kgo.PoolRecords.
type recordRoom struct {
	records []kgo.Record
	used    int
}

func (r *recordRoom) GetRecords(n int) []kgo.Record {
	if r.used+n > len(r.records) {
		r.records, r.used = make([]kgo.Record, 2*(r.used+n)), 0
	}
	r.used += n
	given := r.records[r.used-n : r.used : r.used]
	clear(given)
	return given
}

func (*recordRoom) PutRecords([]kgo.Record) {}

func mayPass(err error) bool {
	_, passing := errors.AsType[*fault.Passing](fault.OfNetwork(err))
	return passing || errors.Is(err, errStalled) || kerr.IsRetriable(err) || kgo.IsRetryableBrokerErr(err)
}

func (t *topic) fetchOnce(ctx context.Context, from kgo.ProcessFetchPartitionOpts) ([]*kgo.Record, int64, error) {
	leader := t.leaders[from.Partition]
	if leader < 0 {
		return nil, 0, kerr.LeaderNotAvailable
	}
	request, partition := kmsg.NewPtrFetchRequest(), kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = from.Partition, from.Offset, fetchBytes
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	if request.MinBytes, request.MaxWaitMillis = 1, int32(fetchWait.Milliseconds()); from.IsolationLevel == kgo.ReadCommitted() {
		request.IsolationLevel = 1
	}
	response, err := request.RequestWith(ctx, t.Broker(int(leader)))
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return nil, 0, err
	} else if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 { // as when it is over its quota
		return nil, 0, errStalled
	}
	t.room.used, from.Pools = 0, []kgo.Pool{&t.room}
	fetched, next := kgo.ProcessFetchPartition(from, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if fetched.Err == nil && next == from.Offset {
		return nil, 0, errStalled
	}
	return fetched.Records, next, fetched.Err
}
