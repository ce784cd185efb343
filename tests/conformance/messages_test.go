package conformance

import (
	"fmt"
	"testing"

	"github.com/partita-etl/partita/tests/brokers"
)

func TestKafka(t *testing.T) {
	t.Parallel()
	Run(t, Connector{Open: func(t *testing.T, via func(string) string) Place {
		const topic = "topic = \"in\"\nformat = \"json\"\n"
		return Place{
			Connection: fmt.Sprintf("url = %q", brokers.NewKafka(t, 3, brokers.Via(t, via)).URL()), Kind: "kafka",
			Source: topic + `group = "readers"`, Target: func(string) string { return topic + `key_column = "id"` },
		}
	}})
}

func TestRabbitMQ(t *testing.T) {
	t.Parallel()
	brokers.NewRabbit(t)
	Run(t, Connector{AtLeastOnce: true, Rows: 5000, Open: func(t *testing.T, via func(string) string) Place {
		r := brokers.NewRabbit(t)
		queue := fmt.Sprintf("queue = %q\nformat = \"delimited\"\n", r.NewQueue(nil))
		return Place{Connection: r.Attributes(via(r.Address.Host)), Kind: "queue", Source: queue + `wait = "400ms"`, Target: func(string) string { return queue }}
	}})
}
