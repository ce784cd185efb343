package brokers

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/partita-etl/partita/tests/harness"
)

// Rabbit is the RabbitMQ of .ci/servers, as a client of AMQP 0-9-1 sees it.
type Rabbit struct {
	testing.TB
	*amqp.Channel
	Address *url.URL
}

// NewRabbit connects until the test ends.
func NewRabbit(t testing.TB) *Rabbit {
	address, err := url.Parse(harness.Server(t, "PARTITA_TEST_AMQP"))
	harness.Must(t, err)
	signedIn := *address
	signedIn.User = url.UserPassword(address.User.Username(), os.Getenv("PARTITA_TEST_PASSWORD"))
	conn, err := amqp.Dial(signedIn.String())
	harness.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	harness.Must(t, err)
	harness.Must(t, channel.Confirm(false))
	return &Rabbit{t, channel, address}
}

// Attributes returns those of a connection that goes to a host and port.
func (r *Rabbit) Attributes(host string) string {
	return fmt.Sprintf("url = \"amqp://%s@%s\"\npassword = secret(\"env:PARTITA_TEST_PASSWORD\")\n", r.Address.User, host)
}

// NewQueue returns the name of a durable one, which is deleted when the test ends.
func (r *Rabbit) NewQueue(arguments amqp.Table) string {
	queue, err := r.QueueDeclare("test "+rand.Text(), true, false, false, false, arguments)
	harness.Must(r.TB, err)
	r.Cleanup(func() { _, _ = r.QueueDelete(queue.Name, false, false, false) })
	return queue.Name
}

// Send returns once a queue has some messages.
func (r *Rabbit) Send(queue string, messages ...amqp.Publishing) {
	var answers []*amqp.DeferredConfirmation
	for _, m := range messages {
		answer, err := r.PublishWithDeferredConfirm("", queue, false, false, m)
		harness.Must(r.TB, err)
		answers = append(answers, answer)
	}
	for _, answer := range answers {
		if !answer.Wait() {
			r.Fatal("the queue has refused a message")
		}
	}
}

// Put is Send for some bodies with no IDs.
func (r *Rabbit) Put(queue string, bodies ...string) {
	var messages []amqp.Publishing
	for _, body := range bodies {
		messages = append(messages, amqp.Publishing{Body: []byte(body)})
	}
	r.Send(queue, messages...)
}

// Drain takes all of a queue's messages, once it has no reader that could give some back.
func (r *Rabbit) Drain(queue string) (all []amqp.Delivery) {
	for {
		state, err := r.QueueDeclarePassive(queue, true, false, false, false, nil)
		if harness.Must(r.TB, err); state.Consumers == 0 {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	for {
		m, found, err := r.Get(queue, true)
		if harness.Must(r.TB, err); !found {
			return all
		}
		all = append(all, m)
	}
}

// Bodies returns those of Drain.
func (r *Rabbit) Bodies(queue string) (bodies []string) {
	for _, m := range r.Drain(queue) {
		bodies = append(bodies, string(m.Body))
	}
	return bodies
}
