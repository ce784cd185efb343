package messages

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	native "github.com/Azure/go-amqp"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

// queued is a project whose jobs read and write one queue, through a proxy.
type queued struct {
	*harness.Project
	rabbit *brokers.Rabbit
	proxy  *harness.Proxy
	name   string
}

func newQueued(t *testing.T, arguments amqp.Table, columns, source, target string) queued {
	t.Parallel()
	r, proxy := brokers.NewRabbit(t), harness.NewProxy(t)
	name := r.NewQueue(arguments)
	shared := fmt.Sprintf("queue = %q\nformat = \"delimited\"\n", name)
	connection := "connection \"queue\" {\n" + r.Attributes(proxy.Via(r.Address.Host)) + "}"
	return queued{project(t, connection, "queue", columns, shared+"wait = \"500ms\"\n"+source, shared+target), r, proxy, name}
}

func (q queued) put(bodies ...string) { q.rabbit.Put(q.name, bodies...) }

func (q queued) has(loaded string, left ...string) {
	q.Helper()
	harness.Equal(q.TB, strings.Fields(loaded), strings.Fields(q.Read("out.csv")))
	harness.Equal(q.TB, left, q.rabbit.Bodies(q.name))
}

func TestMessagesLeaveOnlyOnceTheJobHasCommitted(t *testing.T) {
	for _, kind := range []string{"classic", "quorum"} {
		t.Run(kind, func(t *testing.T) {
			q := newQueued(t, amqp.Table{"x-queue-type": kind}, "id = int64", "max_messages = 3", "")
			q.put("1", "x", "2", "3")
			harness.Verify(t, harness.Oracle(t), q.Dir, "read", harness.Settings[1])
			q.Edit(`"100%"`, "0")
			q.Fails("rejected 1 of 3", "read")
			q.Edit("max_rejects = 0", "max_rejects = 1")
			contains(t, logOf(q.Project, q.Succeeds("read").Run), "any others are left for the next run")
			harness.Equal(t, "2,conversion_failed,x\n", q.Read("bad.csv"))
			q.has("1 2", "3")
		})
	}
}

func TestBrowsingLeavesTheMessages(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "browse = true\nmax_messages = 2", "")
	q.put("1", "2")
	for _, setting := range harness.Sweep() {
		_, err := harness.Apply(t, q.Dir, "read", setting)
		harness.Must(t, err)
	}
	q.has(strings.Repeat("1 2 ", len(harness.Sweep())), "1", "2")
}

func TestAKillBeforeTheAcknowledgementLoadsNothingTwice(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "", "")
	q.put("1", "1", "2")
	killAt(q.Project, "read", isAcknowledgement, false)
	q.put("1", "3") // the first is new, though nothing tells it from two that are not
	harness.Equal(t, true, q.Succeeds("read").Already)
	q.has("1 1 2", "1", "3")
}

// afterTheFirstIsAcknowledged kills a run that has begun to acknowledge, and takes the first message off as it would have.
func (q queued) afterTheFirstIsAcknowledged() {
	begun := false
	killAt(q.Project, "read", func(a durable.Action) bool {
		begun = begun || isAcknowledgement(a)
		return begun && a.Kind == durable.Record
	}, true)
	for _, m := range q.rabbit.Drain(q.name)[1:] {
		q.rabbit.Send(q.name, amqp.Publishing{MessageId: m.MessageId, Body: m.Body})
	}
}

func TestAKillAmongTheAcknowledgements(t *testing.T) {
	t.Run("with IDs, each comes once", func(t *testing.T) {
		q := newQueued(t, nil, "id = int64", "", "")
		q.rabbit.Send(q.name, amqp.Publishing{MessageId: "a", Body: []byte("1")}, amqp.Publishing{MessageId: "b", Body: []byte("1")})
		q.afterTheFirstIsAcknowledged()
		q.rabbit.Send(q.name, amqp.Publishing{MessageId: "c", Body: []byte("1")}, amqp.Publishing{MessageId: "a", Body: []byte("2")})
		q.Succeeds("read")
		q.has("1 1", "1", "2")
	})
	t.Run("with none, none is lost", func(t *testing.T) {
		q := newQueued(t, nil, "id = int64", "", "")
		q.put("1", "2")
		q.afterTheFirstIsAcknowledged()
		q.put("1")
		contains(t, logOf(q.Project, q.Succeeds("read").Run), "2 messages with no ID may not all have been acknowledged")
		q.has("1 2", "2", "1")
	})
	t.Run("with distinct bodies, each comes once", func(t *testing.T) {
		q := newQueued(t, nil, "id = int64", "distinct_bodies = true", "")
		q.put("1", "2")
		q.afterTheFirstIsAcknowledged()
		q.put("3")
		q.Succeeds("read")
		q.has("1 2", "3")
	})
}

func TestMessagesThatAreNotBackAreStillOwed(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "", "")
	q.put("1", "2")
	killAt(q.Project, "read", isAcknowledgement, false)
	q.put(q.rabbit.Bodies(q.name)[1:]...)
	q.Fails("1 of the messages that were loaded are not back on it", "read")
	q.put("2", "1")
	q.Succeeds("read")
	q.has("1 2", "2")
}

func TestAConnectionThatIsLostWhileTheJobRunsLoadsNothingTwice(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "", "")
	q.put("1", "1")
	q.Watch = func(a durable.Action, do func() error) error {
		if isAcknowledgement(a) {
			q.proxy.Arm(harness.Cut{Traffic: harness.Traffic{Messages: 1}})
		}
		return do()
	}
	contains(t, logOf(q.Project, q.Succeeds("read").Run), "the connection that read the messages is lost")
	q.has("1 1")
}

func TestWhatAMessageHasBesideItsBody(t *testing.T) {
	q := newQueued(t, nil, "id = nullable(string)\nabout = nullable(string)\nat = nullable(timestamptz)\nn = nullable(int64)",
		lines(`id_column = "id"`, `correlation_column = "about"`, `time_column = "at"`), "")
	conn, err := native.Dial(t.Context(), "amqp://"+q.rabbit.Address.Host, &native.ConnOptions{SASLType: native.SASLTypePlain("partita", os.Getenv("PARTITA_TEST_PASSWORD"))})
	harness.Must(t, err)
	defer func() { _ = conn.Close() }()
	session, err := conn.NewSession(t.Context(), nil)
	harness.Must(t, err)
	sender, err := session.NewSender(t.Context(), "/queues/"+strings.ReplaceAll(q.name, " ", "%20"), nil)
	harness.Must(t, err)
	for _, m := range []*native.Message{
		{Value: "1", Properties: &native.MessageProperties{MessageID: []byte{0x41, 0x4d}, CorrelationID: uint64(7), CreationTime: new(time.UnixMilli(1500))}},
		{Data: [][]byte{[]byte("2"), []byte("3")}, Properties: &native.MessageProperties{MessageID: native.UUID{15: 1}}},
		{Value: native.Null{}},
		{Value: true},
	} {
		harness.Must(t, sender.Send(t.Context(), m, nil))
	}
	q.Succeeds("read")
	harness.Equal(t, lines("414d,7,1970-01-01 00:00:01.5+00,1", "00000000-0000-0000-0000-000000000001,,,23", ",,,"), q.Read("out.csv"))
	harness.Equal(t, "4,wrong_shape,00537741\n", q.Read("bad.csv")) // a value section, and true
}

func TestMessagesAreDurableAndHaveIDs(t *testing.T) {
	q := newQueued(t, nil, "id = nullable(string)\nn = int64", "", lines(`id_column = "id"`, `correlation_column = "n"`))
	q.Write("in.csv", "a,1\n,2\n")
	harness.Verify(t, harness.Oracle(t), q.Dir, "write", harness.Settings[1])
	q.Succeeds("write")
	var got []string
	for _, m := range q.rabbit.Drain(q.name) {
		got = append(got, fmt.Sprintln(m.DeliveryMode == amqp.Persistent, strings.TrimLeft(m.MessageId, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"), m.CorrelationId, string(m.Body)))
	}
	harness.Equal(t, []string{"true a 1 a,1\n", "true -1-2 2 ,2\n"}, got)

	q.Edit(`id_column = "id"`, `body_type = "text"`)
	q.Succeeds("write")
	q.Succeeds("read")
	q.has("a,1 ,2")
}

func TestManyMessagesKeepTheirOrderAndAllLeave(t *testing.T) {
	for _, kind := range []string{"classic", "quorum"} {
		t.Run(kind, func(t *testing.T) {
			q, rows := newQueued(t, amqp.Table{"x-queue-type": kind}, "id = int64", "max_messages = 2999", ""), ""
			for id := 1; id < 3000; id++ {
				rows += fmt.Sprintln(id)
			}
			q.Write("in.csv", rows+"3000\n")
			q.Succeeds("write")
			q.Succeeds("read")
			q.has(rows, "3000")
		})
	}
}

func TestAStrangerAmongMessagesThatComeBackStays(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "", "")
	q.put("1", "2", "3")
	killAt(q.Project, "read", isAcknowledgement, false)
	q.rabbit.Drain(q.name)
	q.put("1", "9", "2", "3")
	q.Succeeds("read")
	q.has("1 2 3", "9")
}

func TestAFullQueueGetsTheRestLater(t *testing.T) {
	q := newQueued(t, amqp.Table{"x-max-length": 3, "x-overflow": "reject-publish"}, "id = int64", "", "")
	q.Write("in.csv", lines("1", "2", "3", "4", "5"))
	q.put("a", "b", "c")
	if _, err := q.Apply("write"); err == nil || strings.Contains(err.Error(), "apply again") || !strings.Contains(err.Error(), "refused message 1") {
		t.Errorf("a queue that takes nothing should only fail the job, but: %v", err)
	}
	q.rabbit.Drain(q.name)
	q.Fails("refused message 4", "write")
	sent := q.rabbit.Bodies(q.name)
	harness.Equal(t, true, q.Succeeds("write").Already)
	harness.Equal(t, []string{"1", "2", "3", "4", "5"}, slices.Concat(sent, q.rabbit.Bodies(q.name)))
}

func TestAMissingQueueFailsTheJobAtOnce(t *testing.T) {
	q := newQueued(t, nil, "id = int64", "", "")
	q.Write("in.csv", "1\n")
	q.Edit(q.name, "no/such ?queue")
	q.Fails("no queue 'no/such ?queue'", "write")
	q.Fails("no queue 'no/such ?queue'", "read")
}
