package crash

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

// relayJob reads messages, and writes their rows as messages, to a table and to a file. Its blanks are the kind, and the settings of its source and its target.
const relayJob = `
schema "row" { id = int64 }
job "relay" {
  source %[1]q "in" {
    connection = connection.%[1]s
    format     = "delimited"
    schema     = schema.row
    on_reject  = "fail"
    %[2]s
  }
  target %[1]q "out" {
    input      = source.in
    connection = connection.%[1]s
    format     = "delimited"
    on_reject  = "fail"
    %[3]s
  }
  target "database" "ids" {
    input      = source.in
    connection = connection.db
    table      = "ids"
    create     = true
    on_reject  = "fail"
  }
  target "file" "history" {
    input  = source.in
    path   = "ids.csv"
    header = false
    mode   = "append"
  }
}
`

// relay is a broker's part in relayJob.
type relay struct {
	hcl  string
	put  func(ids ...string)
	sent func() []string
}

// tryRelay has a fault at an action of a run, and returns that run's actions. Then another message comes, and the job is applied until it has that.
func tryRelay(t *testing.T, f fault, at int, r relay) []durable.Action {
	own := cleanly{t, quickFolder(t)}
	db, d := harness.NewSQLite(own), &disk{stash: own.TempDir(), dirty: map[string]bool{}}
	p := harness.NewProject(own, r.hcl+db.Connection("db"), "ids.csv", "")
	p.Watch = d.watch
	r.put("1", "2", "3")
	d.arm(f, at)
	_, err := p.Apply("relay")
	if d.dead && f != kill {
		d.losePower(false)
	}
	actions := d.actions
	d.arm("", 0)
	r.put("4")
	for tries := 0; tries < 5 && !strings.Contains(p.Read("ids.csv"), "4"); tries++ {
		p.Succeeds("relay")
	}
	want := []string{"1", "2", "3", "4"}
	if wrong := cmp.Diff([][]string{want, want, want}, [][]string{r.sent(), db.Rows("select id from ids"), strings.Fields(p.Read("ids.csv"))}); wrong != "" {
		t.Errorf("the last of %v %s: %v\n%s", actions[:min(at, len(actions))], f, err, wrong)
	}
	return actions
}

// sweepRelay has each fault at each record, commit, delivery and rename in turn. The staging of files is swept elsewhere.
func sweepRelay(t *testing.T, open func(*testing.T) relay) {
	t.Parallel()
	for i, a := range tryRelay(t, "", 0, open(t)) {
		for _, f := range []fault{fails, losesReply, powerCut} {
			if slices.Contains([]durable.Kind{durable.Record, durable.Commit, durable.Deliver, durable.Rename}, a.Kind) {
				t.Run(fmt.Sprint(i+1, " ", f), func(t *testing.T) {
					t.Parallel()
					tryRelay(t, f, i+1, open(t))
				})
			}
		}
	}
}

func TestAFaultAtEachActionOfKafka(t *testing.T) {
	sweepRelay(t, func(t *testing.T) relay {
		k := brokers.NewKafka(t, 1)
		return relay{k.Connection() + fmt.Sprintf(relayJob, "kafka", "topic = \"in\"\ngroup = \"relay\"", `topic = "out"`), func(ids ...string) { k.Put(0, ids...) }, k.Bodies}
	})
}

// A queue may be sent a row twice, but then under one ID.
func TestAFaultAtEachActionOfAQueue(t *testing.T) {
	sweepRelay(t, func(t *testing.T) relay {
		r := brokers.NewRabbit(t)
		in, out := r.NewQueue(nil), r.NewQueue(nil)
		hcl := fmt.Sprintf(relayJob, "queue", fmt.Sprintf("queue = %q\nwait = \"100ms\"", in), fmt.Sprintf("queue = %q", out))
		put := func(ids ...string) {
			for _, id := range ids {
				r.Send(in, amqp.Publishing{MessageId: id, Body: []byte(id)})
			}
		}
		return relay{"connection \"queue\" {\n" + r.Attributes(r.Address.Host) + "}" + hcl, put, func() (bodies []string) {
			var seen []string
			for _, m := range r.Drain(out) {
				if !slices.Contains(seen, m.MessageId) {
					seen, bodies = append(seen, m.MessageId), append(bodies, string(m.Body))
				}
			}
			return bodies
		}}
	})
}
