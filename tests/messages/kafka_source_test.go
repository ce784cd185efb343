package messages

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/brokers"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	fromTopic = "topic = \"in\"\n"
	asGroup   = fromTopic + "group = \"g\"\nformat = \"delimited\"\n"
)

func reader(t *testing.T, k *brokers.Kafka, more string) *harness.Project {
	return project(t, k.Connection(), "kafka", "id = int64", asGroup+more, "")
}

// transaction writes some bodies to partition 0, and leaves their transaction open.
func transaction(k *brokers.Kafka, bodies ...string) (end func(kgo.TransactionEndTry)) {
	client := k.Client(kgo.TransactionalID(bodies[0]))
	harness.Must(k.TB, client.BeginTransaction())
	for _, body := range bodies {
		harness.Must(k.TB, client.ProduceSync(k.Context(), kgo.StringRecord(body)).FirstErr())
	}
	return func(how kgo.TransactionEndTry) { harness.Must(k.TB, client.EndTransaction(k.Context(), how)) }
}

func TestOnlyCommittedRecordsAreRead(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 2)
	p := reader(t, k, "")
	k.Put(1, "9")
	transaction(k, "1", "2")(kgo.TryCommit) // offsets 0 and 1, and a marker
	transaction(k, "-1")(kgo.TryAbort)      // 3, and a marker
	end := transaction(k, "3")
	k.Put(0, "4")
	p.Succeeds("read")
	harness.Equal(t, lines("1", "2", "9"), p.Read("out.csv"))
	harness.Equal(t, []int64{5, 1}, k.Offsets("g"))

	end(kgo.TryCommit)
	p.Succeeds("read")
	p.Succeeds("read")
	harness.Equal(t, lines("1", "2", "9", "3", "4"), p.Read("out.csv"))
}

func TestRecordsThatComeDuringARunAreLeftForTheNext(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := reader(t, k, "")
	k.Put(0, "1")
	k.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.DropControl()
		k.SleepControl(func() { k.Put(0, "2") })
		return nil, nil, false
	})
	p.Succeeds("read")
	harness.Equal(t, lines("1"), p.Read("out.csv"))
	p.Succeeds("read")
	harness.Equal(t, lines("1", "2"), p.Read("out.csv"))
}

func TestALeaderThatMovesIsFollowed(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := reader(t, k, "")
	k.Put(0, "1")
	other := 1 - k.LeaderFor("in", 0)
	k.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.DropControl()
		k.SleepControl(func() { _ = k.MoveTopicPartition("in", 0, other) })
		return nil, nil, false
	})
	p.Succeeds("read")
	harness.Equal(t, lines("1"), p.Read("out.csv"))
	harness.Equal(t, other, k.LeaderFor("in", 0))
}

func TestATopicIsTheSameAtEverySetting(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 3)
	var records []*kgo.Record
	var rows, rejects strings.Builder
	for n := range 600 {
		r := &kgo.Record{Partition: int32(n / 200), Key: fmt.Append(nil, "k", n), Value: fmt.Appendf(nil, `{"id":%d}`, n), Timestamp: time.UnixMilli(1500)}
		if records = append(records, r); n%70 == 0 {
			r.Value = []byte("{")
			fmt.Fprintf(&rejects, "%d,malformed_json,{\n", n%200)
		} else {
			fmt.Fprintf(&rows, "%d,k%d,%d,%d,1970-01-01 00:00:01.5+00\n", n, n, n/200, n%200)
		}
	}
	k.Send(records...)
	for _, setting := range harness.Sweep() {
		p := project(t, k.Connection(), "kafka", "id = int64\nkey = string\npart = int8\noffset = int64\nat = timestamptz",
			fromTopic+lines(`format = "json"`, `key_column = "key"`, `partition_column = "part"`, `offset_column = "offset"`, `time_column = "at"`), "")
		_, err := harness.Apply(t, p.Dir, "read", setting)
		harness.Must(t, err)
		harness.Equal(t, rows.String(), p.Read("out.csv"))
		harness.Equal(t, rejects.String(), p.Read("bad.csv"))
	}
}

func TestOffsetsStayUnlessTheRealTargetsAreWritten(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := reader(t, k, "")
	k.Put(0, "1", "x")

	harness.Verify(t, harness.Oracle(t), p.Dir, "read", harness.Settings[1])
	written := harness.Plan(t, p.Dir, "read", harness.Settings[1])
	options := written.Options
	options.Bound = map[string]string{"target.out": "trial.csv", "target.bad": "trial_bad.csv"}
	bound, err := apply.Replanned(&written.Header, options, plan.Build)
	harness.Must(t, err)
	_, err = apply.Run(t.Context(), bound, p.Options)
	harness.Must(t, err)
	harness.Equal(t, lines("1"), p.Read("trial.csv"))

	p.Edit(`"100%"`, "0")
	p.Fails("in/0 line 1", "read")
	harness.Equal(t, []int64{0}, k.Offsets("g"))
}

func TestAHeadConsumesAllThatIsRead(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 2)
	p := reader(t, k, "")
	p.Edit("input  = source.in\n", "input = stage.first\n")
	p.Edit(`target "file" "out"`, "stage \"head\" \"first\" {\ninput = source.in\nrows = 1\n}\ntarget \"file\" \"out\"")
	k.Put(0, "1", "2")
	k.Put(1, "x")
	p.Succeeds("read")
	harness.Equal(t, lines("1", "0,conversion_failed,x"), p.Read("out.csv")+p.Read("bad.csv"))
}

func TestRemovedRecordsAreNotSkippedSilently(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := reader(t, k, "")
	k.Put(0, "0", "1")
	harness.Must(t, k.DeleteRecords("in", 0, 1)) // a new group starts at what there is
	p.Succeeds("read")
	k.Put(0, "2", "3", "4")
	harness.Must(t, k.DeleteRecords("in", 0, 4))
	const lost = "offsets 2 to 3 of partition 0 were removed before the group g read them"
	p.Fails(lost, "read")
	p.Edit(`group = "g"`, "group = \"g\"\non_lost = \"skip\"")
	contains(t, logOf(p, p.Succeeds("read").Run), lost)
	harness.Equal(t, lines("1", "4"), p.Read("out.csv"))
}

func TestRecordsRemovedDuringARunFailIt(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	k.Put(0, "0", "1")
	k.ControlKey(int16(kmsg.Fetch), func(kmsg.Request) (kmsg.Response, error, bool) {
		k.DropControl()
		k.SleepControl(func() { _ = k.DeleteRecords("in", 0, 1) })
		return nil, nil, false
	})
	reader(t, k, "").Fails("removed while they were being read", "read")
}

func TestTheLedgerRemembersWhatTheBrokerForgets(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p, admin := reader(t, k, ""), kadm.NewClient(k.Client())
	k.Put(0, "1")
	p.Succeeds("read")
	_, err := admin.DeleteGroup(t.Context(), "g")
	harness.Must(t, err)
	k.Put(0, "2")
	contains(t, logOf(p, p.Succeeds("read").Run), "as the ledger says")

	var offsets kadm.Offsets // but an operator's word stands
	offsets.AddOffset("in", 0, 1, -1)
	harness.Must(t, admin.CommitAllOffsets(t.Context(), "g", offsets))
	p.Succeeds("read")
	harness.Equal(t, lines("1", "2", "2"), p.Read("out.csv"))

	offsets.AddOffset("in", 0, 7, -1)
	harness.Must(t, admin.CommitAllOffsets(t.Context(), "g", offsets))
	p.Fails("ends at offset 2, but the group g is at 7", "read")
}

func TestAGroupWithOtherConsumersIsRefusedBeforeAnyRowMoves(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	k.Put(0, "1")
	harness.Must(t, k.Client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"), kgo.DisableAutoCommit()).PollFetches(t.Context()).Err())
	p := reader(t, k, "")
	p.Fails("has other consumers", "read")
	if _, err := os.Stat(p.Dir + "/out.csv"); err == nil {
		t.Error("the rows were loaded")
	}
}

func TestAnotherJobOfTheGroupFinishesTheAcknowledgementFirst(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p := reader(t, k, "")
	k.Put(0, "1")
	killAt(p, "read", isAcknowledgement, false)
	harness.Equal(t, []int64{0}, k.Offsets("g"))
	k.Put(0, "2")
	p.Edit(`job "read"`, `job "other"`)
	p.Edit(".csv", "2.csv")
	p.Succeeds("other")
	harness.Equal(t, lines("1", "2"), p.Read("out.csv")+p.Read("out2.csv"))
}

func TestRefusedOffsetsLeaveTheCommitUnfinished(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 1)
	p, commits := reader(t, k, ""), 0
	k.Put(0, "1")
	k.ControlKey(int16(kmsg.OffsetCommit), func(r kmsg.Request) (kmsg.Response, error, bool) {
		if commits++; commits == 1 {
			return nil, nil, false
		}
		response, asked := r.ResponseKind().(*kmsg.OffsetCommitResponse), r.(*kmsg.OffsetCommitRequest).Topics[0]
		response.Topics = []kmsg.OffsetCommitResponseTopic{{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: []kmsg.OffsetCommitResponseTopicPartition{{ErrorCode: kerr.GroupAuthorizationFailed.Code}}}}
		return response, nil, true
	})
	p.Fails("apply again to finish it", "read")
	harness.Equal(t, true, p.Succeeds("read").Already)
	p.Succeeds("read")
	harness.Equal(t, lines("1"), p.Read("out.csv"))
}

func TestSavedRecordsAreReplayedButNotCorrected(t *testing.T) {
	t.Parallel()
	k := brokers.NewKafka(t, 2)
	p := reader(t, k, "save = true")
	p.Edit(`job "read" {`, "job \"read\" {\nbatch { key = [1] }")
	p.Edit(`"append"`, `"overwrite"`)
	k.Put(0, "1", "x")
	k.Put(1, "2")
	p.Edit(`"100%"`, "0")
	p.Fails("rejected", "read")
	p.Edit("max_rejects = 0", "max_rejects = 1")
	k.Put(1, "3") // a resume reads anew, since it acknowledges what it reads
	p.Succeeds("read")
	k.Put(0, "4")

	l := p.OpenLedger()
	run, err := l.Run(1)
	harness.Must(t, err)
	module, options := harness.Load(t, os.DirFS(p.Dir))
	_, err = apply.Replay(t.Context(), l, run, module, options, apply.Options{Dir: p.Dir}, p.Dir+"/audit")
	harness.Must(t, err)
	harness.Equal(t, lines("1", "2", "3", "1,conversion_failed,x"), p.Read("audit/out.csv")+p.Read("audit/bad.csv"))
	harness.Equal(t, []int64{2, 2}, k.Offsets("g"))

	p.Correction = "it would replace the day's rows with the later ones"
	p.Fails("has consumed messages from the topic in", "read")
}
