package messages

import (
	"fmt"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

func TestTheExample(t *testing.T) {
	t.Parallel()
	r, k := brokers.NewRabbit(t), brokers.NewKafka(t, 1)
	registry, _ := newRegistry(t)
	in, replies := r.NewQueue(nil), r.NewQueue(nil)
	p := harness.NewProject(t, harness.Read(t, "../../examples/messages", "messages.hcl"))
	for old, with := range map[string]string{
		"amqp://etl@mq.example.com": r.Address.String(), "kafka://etl@k1.example.com:9093,k2.example.com:9093": k.URL(), "https://registry.example.com": registry.URL(),
		"MQ_PASSWORD": "PARTITA_TEST_PASSWORD", "KAFKA_PASSWORD": "PARTITA_TEST_PASSWORD", "PAYMENTS.IN": in, "PAYMENTS.REPLY": replies, `body_type          = "text"`: "",
		`topic       = "payments"`: `topic = "out"`, `topic         = "confirmations"`: `topic = "in"`,
	} {
		p.Edit(old, with)
	}
	r.Send(in, amqp.Publishing{MessageId: "41", Body: []byte("GB000001000001250")})
	p.Succeeds("forward")
	harness.Equal(t, []string{"\x00\x00\x00\x00\x01" + "\x0441" + "\x10GB000001" + "\x04\x04\xe2"}, k.Bodies())

	k.Put(0, `{"message_id":"41","status":"pending"}`, `{"message_id":"41","status":"settled","settlement":{"date":"2026-03-31"}}`)
	p.Succeeds("confirm")
	reply := r.Drain(replies)[0]
	harness.Equal(t, "41 <Reply><status>settled</status><settled>2026-03-31</settled></Reply>", fmt.Sprint(reply.CorrelationId, " ", string(reply.Body)))
}
