package messages

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

const toTopic = "topic = \"out\"\n"

func writer(t *testing.T, k *brokers.Kafka, more string, rows ...string) *harness.Project {
	p := project(t, k.Connection(), "kafka", "id = nullable(string)\nn = nullable(int64)", "", toTopic+"format = \"delimited\"\n"+more)
	p.Write("in.csv", lines(rows...))
	return p
}

func placed(k *brokers.Kafka) (all []string) {
	for _, r := range k.Records() {
		all = append(all, fmt.Sprintf("%d %s %s", r.Partition, r.Key, r.Value))
	}
	return all
}

func TestPartitioners(t *testing.T) {
	t.Parallel()
	// The hashes of these keys are in Kafka's own tests, and CRC-32's check value is in its definition.
	const abc, foobar, check = 479470107, -790332482 & 0x7fffffff, 0xcbf43926
	for name, c := range map[string]struct {
		settings   string
		rows, want []string
		refused    string
	}{
		"murmur2": {`key_column = "id"`, []string{"abc,1", "foobar,2", "abc,3"}, []string{fmt.Sprint(foobar%7, " foobar foobar,2"), fmt.Sprint(abc%7, " abc abc,1"), fmt.Sprint(abc%7, " abc abc,3")}, ""},
		"crc32":   {"key_column = \"n\"\npartitioner = \"crc32\"\nselect = [\"id\"]", []string{"a,123456789"}, []string{fmt.Sprint(check%7, " 123456789 a")}, ""},
		"in turn": {`partitioner = "round_robin"`, []string{"a,1", "b,1", "c,1"}, []string{"0  a,1", "1  b,1", "2  c,1"}, ""},
		"stated":  {`partition_column = "n"`, []string{"a,6", "b,-1", "c,", "d,0"}, []string{"0  d,0", "6  a,6"}, "b,overflow\nc,null_in_required\n"},
	} {
		t.Run(name, func(t *testing.T) {
			k := brokers.NewKafka(t, 7)
			p := writer(t, k, c.settings, c.rows...)
			p.Succeeds("write")
			harness.Equal(t, c.want, placed(k))
			harness.Equal(t, c.refused, p.Read("refused.csv"))
		})
	}
}

func TestRecordsAreSentInOrderAtEverySetting(t *testing.T) {
	t.Parallel()
	var rows, want []string
	for n := range 500 {
		rows, want = append(rows, fmt.Sprint("a,", n*7%500)), append(want, fmt.Sprint("a,", 499-n))
	}
	for i, setting := range harness.Sweep() {
		k := brokers.NewKafka(t, 1)
		p := writer(t, k, "sort = [desc(\"n\")]\nmax_bytes = 10", append(rows, "too long,500")...)
		if i == 0 {
			harness.Verify(t, harness.Oracle(t), p.Dir, "write", setting)
		}
		_, err := harness.Apply(t, p.Dir, "write", setting)
		harness.Must(t, err)
		harness.Equal(t, want, k.Bodies())
		harness.Equal(t, "too long,too_long\n", p.Read("refused.csv"))
	}
}

func TestATransactionThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := writer(t, k, `partition_column = "n"`, append(strings.Fields(strings.Repeat("a,0 ", 60_000)), "b,1")...)
	p.Fails("a row names partition 1, but the last is 0", "write")
	if _, err := os.Stat(p.Dir + "/refused.csv"); err == nil {
		t.Error("the file was published")
	}
	p.Write("in.csv", "c,0\n")
	harness.Equal(t, false, p.Succeeds("write").Already)
	harness.Equal(t, []string{"c,0"}, k.Bodies())

	p.Edit(`"out"`+"\nformat", `"missing"`+"\nformat")
	p.Fails("the topic missing: there is no such topic", "write")
}

func TestATransactionThatIsLeftOpenIsWrittenAgainOnce(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := writer(t, k, "", "a,1", "b,2")
	var deaf atomic.Bool
	deaf.Store(true)
	k.ControlKey(int16(kmsg.EndTxn), func(r kmsg.Request) (kmsg.Response, error, bool) {
		k.KeepControl()
		response := r.ResponseKind().(*kmsg.EndTxnResponse)
		response.ErrorCode = kerr.TransactionalIDAuthorizationFailed.Code
		return response, nil, deaf.Load()
	})
	p.Fails("apply again to finish it", "write")
	p.Fails("cannot be finished", "write")
	deaf.Store(false)
	p.Write("in.csv", "changed,3\n")
	harness.Equal(t, true, p.Succeeds("write").Already)
	harness.Equal(t, []string{"a,1", "b,2"}, k.Bodies())
}

func TestATransactionWhoseEndIsGoneIsNotGuessedAt(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := writer(t, k, "", "a,1")
	killAt(p, "write", func(a durable.Action) bool { return a.Kind == durable.Deliver }, true)
	harness.Must(t, k.DeleteRecords("out", 0, 2))
	p.Fails("cannot learn whether an earlier try's transaction committed", "write")
	harness.Equal(t, nil, k.Bodies())
}
