package stage

import (
	"cmp"
	"fmt"
	"time"

	"github.com/partita-etl/partita/engine/avro"
	"github.com/partita-etl/partita/engine/kafka"
	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
	"github.com/partita-etl/partita/schema/lazy"
)

var (
	kafkaSourceKind = &Kind{
		Role: "source", Name: "kafka", New: func() Spec { return &kafkaSource{} },
		Doc: "Reads a topic's committed records, a partition at a time, up to where it ends when the job starts. The group's offsets move only once the job has committed. " +
			"A reject has TOPIC/PARTITION as `source_file`, the offset as `source_line`, and the body as `record`. See [Kafka and queues](messages.md).",
		Example: `source "kafka" "placed" {
  connection = connection.kafka
  topic      = "orders"
  group      = "warehouse"
  format     = "json"
  schema     = schema.order
  on_reject  = "fail"
}`,
	}
	kafkaTargetKind = &Kind{
		Role: "target", Name: "kafka", New: func() Spec { return &kafkaTarget{} },
		Doc: "Writes a record for each row, all in one transaction, once the rest of the job has succeeded. See [Kafka and queues](messages.md).",
		Example: `target "kafka" "announced" {
  input      = source.orders
  connection = connection.kafka
  topic      = "orders.booked"
  key_column = "id"
  format     = "json"
  on_reject  = "fail"
}`,
	}
)

type kafkaSource struct {
	Topic           lang.Text   `hcl:"topic,required" doc:"The topic."`
	Group           lang.Text   `hcl:"group" doc:"A consumer group that only this source uses, whose offsets say where the next run starts. With none, each run reads all that the topic has."`
	OnLost          lang.Choice `hcl:"on_lost" choices:"fail skip" doc:"What the job does if records were removed before the group read them. It fails unless this says otherwise."`
	KeyColumn       lang.Text   `hcl:"key_column" doc:"The schema's column that has each record's key, and so is not in its body."`
	PartitionColumn lang.Text   `hcl:"partition_column" doc:"The same for its partition."`
	OffsetColumn    lang.Text   `hcl:"offset_column" doc:"The same for its offset."`
	TimeColumn      lang.Text   `hcl:"time_column" doc:"The same for its timestamp."`
	messageSource
}

var topicName = lazy.Regexp(`^[\w.-]{1,249}$`)

func (s *Stage) checkTopic(topic *lang.Text) {
	if topic.OK() && !topic.Unknown && !topicName().MatchString(topic.Value) {
		s.diags().Error(diag.InvalidValue, topic.At, "%q cannot name a topic", topic.Value).WithFix("Use up to 249 letters, digits, dots, hyphens and underscores.")
	}
}

func (k *kafkaSource) Derive(s *Stage) {
	if k.deriveBound(s) {
		return
	}
	s.checkTopic(&k.Topic)
	subscription := &kafka.Subscription{Endpoint: s.broker(&k.Connection, kafka.Form), Topic: k.Topic.Value, Group: k.Group.Value, SkipLost: k.OnLost.Value == "skip"}
	messages := &Messages{Subscription: subscription}
	switch {
	case k.Group.OK() && k.Group.Value == "":
		s.diags().Error(diag.InvalidValue, k.Group.At, "the group has no name").WithFix("Name it or, to read all of the topic each time, remove it.")
	case k.Group.Set:
		messages.Consumes = fmt.Sprintf("the topic %s of %s, as the group %s", k.Topic.Value, subscription.Endpoint.Identity(kafka.Form), k.Group.Value)
		messages.Guarantee = "The offsets of " + s.Address() + " move last, and after a kill the next apply moves them before it reads: each record is loaded once."
	case k.OnLost.Set:
		s.diags().Error(diag.InvalidValue, k.OnLost.At, "with no group, nothing says which records have been read").WithFix("Add group, or remove on_lost.")
	}
	k.deriveFrom(s, k.Topic.Value, messages,
		beside{message.Key, &k.KeyColumn}, beside{message.Part, &k.PartitionColumn}, beside{message.Position, &k.OffsetColumn}, beside{message.Time, &k.TimeColumn})
}

type kafkaTarget struct {
	Topic           lang.Text     `hcl:"topic,required" doc:"The topic, which must exist."`
	KeyColumn       lang.Text     `hcl:"key_column" doc:"The input's column that is each record's key: its bytes if it is binary, and otherwise its text."`
	Partitioner     lang.Choice   `hcl:"partitioner" choices:"murmur2 crc32 round_robin" doc:"How a record's partition is picked: by the Java client's hash of its key (the default), by librdkafka's, or in turn."`
	PartitionColumn lang.Text     `hcl:"partition_column" doc:"In place of a partitioner, the input's column that has each record's partition."`
	MaxBytes        lang.Count    `hcl:"max_bytes" doc:"A row whose key and body come to more is rejected; 1000000 by default. The topic must take 512 more."`
	Timeout         lang.Duration `hcl:"timeout" doc:"How long the transaction may take; \"10m\" by default. A broker allows 15m unless it is set otherwise."`
	IDPrefix        lang.Text     `hcl:"transaction_prefix" doc:"How each transactional ID starts, for the cluster's access rules; partita- by default."`
	Subject         lang.Text     `hcl:"subject" doc:"The registry's subject for the Avro schema; TOPIC-value by default."`
	RecordName      lang.Text     `hcl:"record_name" doc:"The name of the Avro record, with any namespace; row by default."`
	messageTarget
}

func (k *kafkaTarget) Derive(s *Stage) {
	if k.deriveBound(s) {
		return
	}
	s.checkTopic(&k.Topic)
	k.deriveBodies(s, &k.MaxBytes, 1_000_000)
	k.packing.Key = k.beside(&k.KeyColumn, func(schema.Type) bool { return true }, "a key")
	k.packing.Part = k.beside(&k.PartitionColumn, schema.Type.IsInteger, "a partition")
	to := &kafka.Destination{
		Endpoint: s.broker(&k.Connection, kafka.Form), Topic: k.Topic.Value, Partitioner: kafka.Partitioner(cmp.Or(k.Partitioner.Value, string(kafka.Murmur2))),
		MaxBytes: k.packing.MaxBytes, Prefix: cmp.Or(k.IDPrefix.Value, "partita-"), Timeout: cmp.Or(k.Timeout.Value, 10*time.Minute), Avro: k.subject(s),
	}
	if lang.EitherOf(s.diags(), s.Head, "target", k.Partitioner.Attr, k.PartitionColumn.Attr, "partitioner or partition_column", false); k.PartitionColumn.Set {
		to.Partitioner = kafka.Stated
	} else if k.Partitioner.OK() && to.Partitioner != kafka.RoundRobin && !k.KeyColumn.Set {
		s.diags().Error(diag.MissingAttribute, k.Partitioner.At, "%s hashes a key, and the records have none", to.Partitioner).WithFix("Add key_column.")
	}
	s.deliver("the topic "+k.Topic.Value+" of "+to.Endpoint.Name, &Delivery{
		To: Recipient{Kafka: to}, Promise: Atomic, Act: "transaction",
		Failure:   "If it fails before it is asked to commit, no target changes.",
		Guarantee: "After a kill, the next apply reads in the topic whether its transaction committed, so a reader of committed records gets each once.",
	})
}

// subject returns that of Avro bodies, or nil.
func (k *kafkaTarget) subject(s *Stage) *kafka.Subject {
	if k.bodies.registry == nil {
		for _, setting := range []*lang.Text{&k.Subject, &k.RecordName} {
			if setting.Set && k.Format.OK() {
				s.diags().Error(diag.InvalidValue, setting.At, "this has no meaning for the format %s", k.Format.Value).WithFix(`Remove it, or write format = "avro".`)
			}
		}
		return nil
	}
	text, err := avro.SchemaOf(cmp.Or(known(&k.RecordName), "row"), k.packing.Record)
	if err != nil && !k.input.Broken {
		s.diags().Error(diag.InvalidValue, k.Format.At, "%s", err).WithFix("Use letters, digits and underscores.")
	}
	return &kafka.Subject{Registry: *k.bodies.registry, Name: cmp.Or(k.Subject.Value, k.Topic.Value+"-value"), Schema: text}
}
