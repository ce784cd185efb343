package stage

import (
	"cmp"
	"time"

	"github.com/partita-etl/partita/engine/message"
	"github.com/partita-etl/partita/engine/queue"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/schema"
)

var (
	queueSourceKind = &Kind{
		Role: "source", Name: "queue", New: func() Spec { return &queueSource{} },
		Doc: "Reads a queue over AMQP 1.0 until it is empty. The messages are acknowledged only once the job has committed. " +
			"A reject has the queue as `source_file`, the message's number as `source_line`, and the body as `record`. See [Kafka and queues](messages.md).",
		Example: `source "queue" "received" {
  connection = connection.mq
  queue      = "ORDERS.IN"
  format     = "xml"
  schema     = schema.order
  on_reject  = "fail"
}`,
	}
	queueTargetKind = &Kind{
		Role: "target", Name: "queue", New: func() Spec { return &queueTarget{} },
		Doc: "Sends a durable message for each row over AMQP 1.0, once the rest of the job has succeeded. See [Kafka and queues](messages.md).",
		Example: `target "queue" "forwarded" {
  input      = source.orders
  connection = connection.mq
  queue      = "ORDERS.OUT"
  format     = "delimited"
  on_reject  = "fail"
}`,
	}
)

// Queued is what a queue's source and its target share.
type Queued struct {
	Queue lang.Text `hcl:"queue,required" doc:"The queue, which must exist. For RabbitMQ, a name that starts with a slash is a whole address."`
}

func (q *Queued) queue(s *Stage, connection *lang.ConnectionRef) queue.Queue {
	if q.Queue.OK() && q.Queue.Value == "" {
		s.diags().Error(diag.InvalidValue, q.Queue.At, "the queue has no name").WithFix("Name it.")
	}
	return queue.Queue{Endpoint: s.broker(connection, queue.Form), Name: q.Queue.Value}
}

type queueSource struct {
	Queued
	Wait              lang.Duration `hcl:"wait" doc:"How long no message may come before the queue counts as empty; \"2s\" by default."`
	MaxMessages       lang.Count    `hcl:"max_messages" doc:"The most that one run reads; 1000000 by default."`
	Browse            lang.Flag     `hcl:"browse" doc:"Leaves the messages on the queue."`
	DistinctBodies    lang.Flag     `hcl:"distinct_bodies" doc:"Says that no two messages ever have the same body, so that one with no ID can be known again after a kill."`
	IDColumn          lang.Text     `hcl:"id_column" doc:"The schema's column that has each message's ID, and so is not in its body. An ID of bytes is given in hexadecimal."`
	CorrelationColumn lang.Text     `hcl:"correlation_column" doc:"The same for its correlation ID."`
	TimeColumn        lang.Text     `hcl:"time_column" doc:"The same for its creation time."`
	messageSource
}

const mostMessages = 10_000_000

func (q *queueSource) Derive(s *Stage) {
	if q.deriveBound(s) {
		return
	}
	if n := q.MaxMessages.Value; q.MaxMessages.OK() && (n < 1 || n > mostMessages) {
		s.diags().Error(diag.InvalidValue, q.MaxMessages.At, "%d is out of range here", n).WithFix("Write a number from 1 to %d.", mostMessages)
	}
	subscription := &queue.Subscription{
		Queue: q.queue(s, &q.Connection), Most: cmp.Or(q.MaxMessages.Value, 1_000_000), Wait: cmp.Or(q.Wait.Value, 2*time.Second), Distinct: q.DistinctBodies.Value,
	}
	messages := &Messages{Subscription: subscription}
	if !q.Browse.Value {
		messages.Consumes = subscription.Identity()
		messages.Guarantee = "The messages of " + s.Address() + " are acknowledged last, and after a kill the next apply takes them off the queue before it reads. " +
			"That is at least once: one can come again if the broker loses its acknowledgement"
		if !subscription.Distinct {
			messages.Guarantee += ", or if it has no ID and the kill falls among the acknowledgements"
		}
		messages.Guarantee += "."
	}
	q.deriveFrom(s, q.Queue.Value, messages, beside{message.Key, &q.IDColumn}, beside{message.Tag, &q.CorrelationColumn}, beside{message.Time, &q.TimeColumn})
}

type queueTarget struct {
	Queued
	BodyType          lang.Choice `hcl:"body_type" choices:"bytes text" doc:"Whether a body is sent as bytes (the default) or as a string, which is what JMS calls a text message."`
	IDColumn          lang.Text   `hcl:"id_column" doc:"The input's column whose text is each message's ID. By default, and for a null, that is the delivery's ID and the row's number."`
	CorrelationColumn lang.Text   `hcl:"correlation_column" doc:"The same for its correlation ID, of which there is none by default."`
	MaxBytes          lang.Count  `hcl:"max_bytes" doc:"A row whose IDs and body come to more is rejected; 4000000 by default."`
	messageTarget
}

func (q *queueTarget) Derive(s *Stage) {
	if q.deriveBound(s) {
		return
	}
	q.deriveBodies(s, &q.MaxBytes, 4_000_000)
	hasText := func(t schema.Type) bool { return t.Kind != schema.Binary }
	q.packing.Key, q.packing.Tag = q.beside(&q.IDColumn, hasText, "an ID"), q.beside(&q.CorrelationColumn, hasText, "an ID")
	to := &queue.Destination{Queue: q.queue(s, &q.Connection), AsText: q.BodyType.Value == "text"}
	if q.bodies.registry != nil {
		s.diags().Error(diag.InvalidValue, q.Format.At, "Avro is written only to Kafka").WithFix("Use another format.")
	} else if to.AsText && (q.bodies.opaque || !q.bodies.encoding.IsUTF8()) {
		s.diags().Error(diag.InvalidValue, q.BodyType.At, "a string is UTF-8, and these bodies are not").WithFix("Remove body_type.")
	}
	s.deliver("the queue "+q.Queue.Value+" of "+to.Endpoint.Name, &Delivery{
		To: Recipient{Queue: to}, Promise: AtLeastOnce, Act: "sending",
		Failure:   "If the queue takes no message, no target changes; once it may have taken one, the next apply sends the rest.",
		Guarantee: "After a kill, a queue's last messages may be sent again, with the same IDs: at least once.",
	})
}
