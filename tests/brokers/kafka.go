// Package brokers gives tests a topic or a queue, and a client for it that is not Partita's.
package brokers

import (
	"fmt"
	"net"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/partita-etl/partita/tests/harness"
)

// Kafka is a fake cluster that lasts as long as a test.
type Kafka struct {
	testing.TB
	*kfake.Cluster
	Options []kgo.Opt // of the test's own clients
}

// NewKafka returns one with the topics in and out, of so many partitions each.
func NewKafka(t testing.TB, partitions int32, options ...kfake.Opt) *Kafka {
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(2), kfake.SeedTopics(partitions, "in", "out")}, options...)...)
	harness.Must(t, err)
	t.Cleanup(cluster.Close)
	return &Kafka{TB: t, Cluster: cluster}
}

// Via has each broker advertise what via makes of its address.
func Via(t testing.TB, via func(address string) string) kfake.Opt {
	return kfake.ListenFn(func(network, address string) (net.Listener, error) {
		listener, err := new(net.ListenConfig).Listen(t.Context(), network, address)
		if err != nil {
			return nil, err
		}
		front, err := net.ResolveTCPAddr(network, via(listener.Addr().String()))
		return advertising{listener, front}, err
	})
}

type advertising struct {
	net.Listener
	front net.Addr
}

func (a advertising) Addr() net.Addr { return a.front }

// URL returns the cluster's.
func (k *Kafka) URL() string { return "kafka://" + k.ListenAddrs()[0] }

// Connection returns the block of the connection kafka.
func (k *Kafka) Connection() string {
	return fmt.Sprintf("connection \"kafka\" { url = %q }\n", k.URL())
}

// Client returns one that writes to the partitions that its records name, by default of the topic in.
func (k *Kafka) Client(options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(k.ListenAddrs()...), kgo.DefaultProduceTopic("in"), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	client, err := kgo.NewClient(append(options, k.Options...)...)
	harness.Must(k.TB, err)
	k.Cleanup(client.Close)
	return client
}

// Send writes some records.
func (k *Kafka) Send(records ...*kgo.Record) {
	client := k.Client()
	defer client.Close()
	harness.Must(k.TB, client.ProduceSync(k.Context(), records...).FirstErr())
}

// Put writes some bodies to a partition of the topic in.
func (k *Kafka) Put(partition int32, bodies ...string) {
	var records []*kgo.Record
	for _, body := range bodies {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(body)})
	}
	k.Send(records...)
}

// Records returns those that are committed in the topic out, a partition at a time.
func (k *Kafka) Records() (all []*kgo.Record) {
	for partition := range int32(len(k.PartitionInfos("out"))) {
		last := &kgo.Record{Topic: "out", Partition: partition, Key: []byte("the test's own")}
		k.Send(last)
		client := k.Client(kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{"out": {partition: kgo.NewOffset().AtStart()}}))
		if stable, err := kadm.NewClient(client).ListCommittedOffsets(k.Context(), "out"); err != nil || stable["out"][partition].Offset <= last.Offset {
			k.Fatalf("partition %d has an open transaction (%v)", partition, err)
		}
		for ended := false; !ended; {
			fetches := client.PollFetches(k.Context())
			harness.Must(k.TB, fetches.Err())
			for _, r := range fetches.Records() {
				if ended = r.Offset == last.Offset; string(r.Key) != string(last.Key) {
					all = append(all, r)
				}
			}
		}
		client.Close()
	}
	return all
}

// Bodies returns those of Records.
func (k *Kafka) Bodies() (bodies []string) {
	for _, r := range k.Records() {
		bodies = append(bodies, string(r.Value))
	}
	return bodies
}

// Offsets returns a group's in the topic in.
func (k *Kafka) Offsets(group string) (offsets []int64) {
	found, err := kadm.NewClient(k.Client()).FetchOffsets(k.Context(), group)
	harness.Must(k.TB, err)
	for _, o := range found.Sorted() {
		offsets = append(offsets, o.At)
	}
	return offsets
}
