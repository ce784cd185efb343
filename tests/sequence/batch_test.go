//go:build unix

package sequence

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

const day = "day=2026-03-31"

func nightlyExample(t *testing.T) (*harness.Project, *harness.Database) {
	p := harness.NewProject(t, "")
	harness.Must(t, os.CopyFS(p.Dir, os.DirFS("../../examples/nightly")))
	for _, made := range []string{".partita", "out", "warehouse.db"} {
		harness.Must(t, os.RemoveAll(p.Dir+"/"+made))
	}
	return p, &harness.Database{TB: t, Endpoint: database.Endpoint{URL: "sqlite:" + p.Dir + "/warehouse.db"}}
}

func notices(p *harness.Project) (texts []string) {
	entries, _ := os.ReadDir(p.Dir + "/out/notices")
	for _, entry := range entries {
		texts = append(texts, p.Read("out/notices/"+entry.Name()))
	}
	return texts
}

const announced = "2026-03-31: loaded 1, for review 3, in the warehouse 1\n"

func TestTheExampleInAnySourceOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		p, warehouse := nightlyExample(t)
		lines := strings.SplitAfter(p.Read("data/events_2026-03-31.csv"), "\n")[:6]
		random.Shuffle(5, func(i, j int) { lines[i+1], lines[j+1] = lines[j+1], lines[i+1] })
		p.Write("data/events_2026-03-31.csv", strings.Join(lines, ""))
		p.Partitions = 1 + random.IntN(8)
		p.Succeeds("nightly", day)
		warehouse.Has("select * from customer_facts", "W101|120.50|2026-03-31 09:15:00")
		harness.Equal(t, p.Read("expected/review.csv"), p.Read("out/review.csv"))
		harness.Equal(t, []string{announced}, notices(p))
		load, err := p.OpenLedger().Step(1, "load")
		harness.Must(t, err)
		harness.Equal(t, 1, load.Outcome.Rows["stage.latest.duplicates"])
	}
}

// dieAfter lets nothing more happen once so many actions of a kind have.
func dieAfter(kind durable.Kind, n int) durable.Watcher {
	var mu sync.Mutex
	return func(a durable.Action, do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if n == 0 {
			return errors.New("killed")
		} else if a.Kind == kind {
			n--
		}
		return do()
	}
}

func TestTheExampleKilledAfterItsCommitAndAfterItsDelivery(t *testing.T) {
	p, warehouse := nightlyExample(t)
	p.Watch = dieAfter(durable.Commit, 2) // the first is that of the customers
	p.Fails("killed", "nightly", day)
	warehouse.Has("select warehouse_id from customer_facts", "W101")
	p.Watch = dieAfter(durable.Deliver, 1)
	p.Fails("killed", "nightly", day)
	p.Watch = nil
	p.Succeeds("nightly", day)
	harness.Equal(t, true, p.Succeeds("nightly", day).Already)
	warehouse.Has("select warehouse_id from customer_facts", "W101")
	warehouse.Has("select count(*) from partita_receipts", "2")
	harness.Equal(t, p.Read("expected/review.csv"), p.Read("out/review.csv"))
	harness.Equal(t, []string{announced}, notices(p))
	outbox, err := p.OpenLedger().Outbox(1)
	if harness.Must(t, err); len(outbox) != 1 || outbox[0].Tries != 2 || !outbox[0].Delivered {
		t.Errorf("the outbox is %s", ledger.JSON(&outbox))
	}

	warehouse.Exec("create table was as select * from customers", "delete from customers", "insert into customers select * from was order by warehouse_id desc")
	harness.Equal(t, true, p.Succeeds("nightly", day).Already)
	warehouse.Exec("insert into customers values ('C03', 'W104')")
	p.Fails("load source.customers: the query of connection.warehouse gives other rows", "nightly", day)
	warehouse.Has("select warehouse_id from customer_facts", "W101")
	p.Correction = "C03 was missing"
	harness.Equal(t, false, p.Succeeds("nightly", day).Already)
	harness.Equal(t, true, p.Succeeds("nightly", day).Already)
	warehouse.Has("select warehouse_id from customer_facts order by 1", "W101", "W104")
	harness.Equal(t, 2, len(notices(p)))
}

const batched = `parameter "day" { type = date }
batch { key = [param.day] }`

func loadOf(name, settings string) string {
	return fmt.Sprintf("step \"job\" %q {\njob = job.append\nparameters = { file = \"%[1]s/*.csv\" }\n%s\n}", name, settings)
}

func TestChangedInputsAreRefusedByName(t *testing.T) {
	for want, change := range map[string]func(*harness.Project){
		"a/1.csv has changed": func(p *harness.Project) { p.Write("a/1.csv", "7\n") },
		"a/3.csv is new":      func(p *harness.Project) { p.Write("a/3.csv", "3\n") },
		"a/2.csv is gone":     func(p *harness.Project) { harness.Must(t, os.Remove(p.Dir+"/a/2.csv")) },
	} {
		p := harness.NewProject(t, appending+sequenceOf(batched, loadOf("a", ""), note("tell", "after = [step.a]")), "a/1.csv", "1\n", "a/2.csv", "2\n")
		p.Succeeds("main", day)
		p.Write("a/1.csv", "1\n") // its time is no part of it
		harness.Equal(t, true, p.Succeeds("main", day).Already)
		change(p)
		p.Fails(want, "main", day)
		p.Correction = "sent again"
		p.Fails("appended a second time", "main", day)
		harness.Equal(t, "1\n2\n", p.Read("out.csv"))
	}
}

func TestACorrectionKeepsTheStepsThatItDoesNotTouch(t *testing.T) {
	p := harness.NewProject(t, appending+sequenceOf(batched, loadOf("a", ""), loadOf("b", "after = [step.a]"), note("tell", "after = [step.b]")), "a/1.csv", "1\n", "b/1.csv", "two\n")
	p.Fails("all of them", "main", day)
	p.Write("b/1.csv", "2\n")
	p.Fails("b/1.csv has changed", "main", day)
	p.Correction = "in digits"
	p.Succeeds("main", day)
	harness.Equal(t, "1\n2\n", p.Read("out.csv"))
	harness.Equal(t, []string{"tell"}, ran(p))
	// What was kept is still guarded.
	p.Correction = ""
	p.Write("a/1.csv", "5\n")
	p.Fails("a/1.csv has changed", "main", day)
}

func TestABatchsOwnWritesAndMovesAreNoChange(t *testing.T) {
	p := harness.NewProject(t, appending+sequenceOf(batched, loadOf("a", ""),
		"step \"job\" \"double\" {\nafter = [step.a]\njob = job.append\nparameters = { file = \"out.csv\" }\n}",
		"step \"command\" \"archive\" {\nafter = [step.double]\nshell = \"mv a/1.csv done.csv; echo 9 >a/2.csv\"\n}", note("tell", "after = [step.archive]"),
	), "a/1.csv", "1\n", "a/2.csv", "2\n", "a/3.csv", "3\n", "tell.code", "1")
	p.Fails("step tell failed", "main", day)
	p.Write("tell.code", "0")
	p.Succeeds("main", day)
	harness.Equal(t, true, p.Succeeds("main", day).Already)
	harness.Equal(t, "1\n2\n3\n1\n2\n3\n", p.Read("out.csv"))
	harness.Must(t, os.Remove(p.Dir+"/a/3.csv"))
	p.Fails("a/3.csv is gone", "main", day)
}

func TestAResumeKeepsItsParametersAndReportsAChangedDefinition(t *testing.T) {
	for _, batch := range []string{"", `batch { key = ["always"] }`} {
		p := harness.NewProject(t, `parameter_set "shared" {
		  parameter "word" {
		    type    = string
		    default = "old"
		  }
		}
		`+sequenceOf(`parameter "day" { type = date }`, batch, note("a"), note("b", "after = [step.a]", `env = { WHAT = "${param.day} ${param.shared.word}" }`)), "b.code", "1")
		p.Fails("step b failed", "main", day)
		p.Edit(`"old"`, `"new"`)
		p.Edit("exit", "exit ")
		p.Write("b.code", "0")
		var set []string
		if batch == "" {
			p.Fails("run 1 of sequence.main is unfinished, and had another day", "main", "day=2026-04-01")
		} else {
			set = []string{"day=2026-04-01"}
		}
		said := strings.Join(p.Succeeds("main", set...).Notices, "\n")
		harness.Equal(t, []string{"a", "b=2026-03-31 old", "b=2026-03-31 old"}, ran(p))
		if !strings.Contains(said, "not run again as they now are: a.") || !strings.Contains(said, "shared.word") {
			t.Errorf("it said:\n%s", said)
		}
	}
}

func TestCommentsAndLayoutAreNoChange(t *testing.T) {
	p := harness.NewProject(t, appending+sequenceOf(batched, loadOf("a", "")), "a/1.csv", "1\n")
	p.Succeeds("main", day)
	p.Edit("n = int64", "\n# how many\nn   = int64\n")
	harness.Equal(t, nil, p.Succeeds("main", day).Notices)
	p.Edit("int64", "int32")
	harness.Equal(t, 2, len(p.Succeeds("main", day).Notices))
}

func TestAJobsOwnBatchHoldsInsideASequenceToo(t *testing.T) {
	p := harness.NewProject(t, strings.Replace(appending, `job "append" {`, "job \"append\" {\nbatch { key = [param.file] }", 1)+
		sequenceOf(`step "job" "a" { job = job.append }`, note("tell", "after = [step.a]", `env = { WHAT = step.a.rows["target.out"] }`)), "in.csv", "1\n")
	p.Succeeds("append")
	p.Succeeds("main")
	p.Succeeds("main")
	harness.Equal(t, "1\n", p.Read("out.csv"))
	harness.Equal(t, []string{"tell=1", "tell=1"}, ran(p))
	p.Invocation = "north"
	p.Succeeds("main")
	harness.Equal(t, "1\n1\n", p.Read("out.csv"))
}

func TestAJobThatWasKilledInItsCommitIsFinishedByWhoeverComesNext(t *testing.T) {
	p := harness.NewProject(t, appending, "in.csv", "1\n", "other.csv", "2\n")
	p.Watch = dieAfter(durable.Record, 3) // the ledger's making, the run's start and the decision
	p.Fails("apply again to finish it", "append")
	p.Watch = nil
	p.Succeeds("append", "file=other.csv")
	harness.Equal(t, "1\n2\n", p.Read("out.csv"))
	harness.Equal(t, true, p.Succeeds("append").Already)
	harness.Equal(t, "1\n2\n", p.Read("out.csv"))
	p.Succeeds("append")
	harness.Equal(t, "1\n2\n1\n", p.Read("out.csv"))
}

func TestACommitThatCannotBeFinishedIsNeverPassedOverUnasked(t *testing.T) {
	p := harness.NewProject(t, appending, "in.csv", "1\n")
	p.Watch = dieAfter(durable.Record, 3)
	p.Fails("apply again to finish it", "append")
	p.Watch = nil
	p.Write("out.csv", "9\n")
	p.Fails("something else has changed it since", "append")
	_, said, err := runs.Settle(t.Context(), p.OpenLedger(), 1, true)
	harness.Must(t, err)
	harness.Equal(t, 1, len(said))
	harness.Equal(t, true, p.Succeeds("append").Already)
	harness.Equal(t, "9\n", p.Read("out.csv"))
}

func TestAManifestMustMatchItsDelivery(t *testing.T) {
	sum := func(text string) string { return fmt.Sprintf("%X", sha256.Sum256([]byte(text))) }
	whole := fmt.Sprintf("\ufeffFile;Rows;SHA256\r\n1.csv;2;%s\r\n2.csv;1;%s\r\n", sum("1\nx\n"), sum("3\n"))
	p := harness.NewProject(t, strings.Replace(appending, "path      = param.file", "path = \"in/*.csv\"\nmanifest = \"in/manifest.csv\"\n", 1)+sequenceOf(batched, loadOf("a", "")), "in/1.csv", "1\nx\n")
	p.Fails("cannot read in/manifest.csv", "main", day)
	p.Write("in/manifest.csv", whole)
	p.Fails("2.csv has not arrived", "main", day)
	p.Write("in/2.csv", "3")
	p.Fails("in/2.csv is incomplete or altered", "main", day)
	p.Write("in/2.csv", "3\n")
	p.Write("in/3.csv", "4\n")
	p.Fails("in/3.csv is not listed", "main", day)
	harness.Must(t, os.Remove(p.Dir+"/in/3.csv"))
	p.Write("in/manifest.csv", strings.Replace(whole, "2.csv;1", "2.csv;5", 1))
	p.Fails("lists 7 rows, but the files have 3", "main", day)
	// None of that has tied the batch to a delivery that was refused.
	p.Write("in/manifest.csv", whole)
	p.Succeeds("main", day)
	harness.Equal(t, "1\n3\n", p.Read("out.csv"))
	harness.Equal(t, true, p.Succeeds("main", day).Already)
}

const pricing = `
schema "sale" { item = string }
schema "price" {
  item  = string
  price = nullable(string)
}
job "price" {
  batch { key = ["today"] }
  source "file" "sales" {
    path      = "sales.csv"
    schema    = schema.sale
    on_reject = "fail"
  }
  PRICES
    schema    = schema.price
    save      = true
    on_reject = "fail"
  }
  stage "lookup" "priced" {
    input = source.sales
    reference "prices" {
      input     = source.prices
      partition = entire
      keys      = ["item"]
      on_miss   = "continue"
    }
  }
  stage "surrogate_key" "keyed" {
    input  = stage.priced
    column = "id"
    state  = "sales"
  }
  target "database" "facts" {
    input      = stage.keyed
    connection = connection.db
    table      = "facts"
    on_reject  = "fail"
  }
}`

func TestASavedReferenceGivesARestartAndAnAuditTheSameMatches(t *testing.T) {
	for _, source := range []string{"source \"database\" \"prices\" {\nconnection = connection.db\ntable = \"prices\"", "source \"file\" \"prices\" {\npath = \"prices.csv\""} {
		harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
			db.Exec("create table prices (item text, price text)", "insert into prices values ('a', '1,\n\"5\"'), ('b', ''), ('c', null)")
			p := harness.NewProject(t, "environment \"dev\" {\nledger "+db.Body()+"}\n"+db.Connection("db")+strings.Replace(pricing, "PRICES", source, 1),
				"sales.csv", "item\na\nb\nc\n", "prices.csv", "item,price\na,\"1,\n\"\"5\"\"\"\nb,\"\"\nc,\n")
			if !db.Postgres {
				p.Fails("the ledger's own file", "price")
				p.Edit("ledger "+db.Body(), "")
			}
			p.Fails("there is no table facts", "price")
			db.Exec("update prices set price = 'new'", "create table facts (item text, price text, id bigint)")
			harness.Must(t, os.Remove(p.Dir+"/prices.csv"))
			p.Succeeds("price")
			db.Has("select * from facts order by id", "a|1,\n\"5\"|1", "b||2", "c|NULL|3")

			l := p.OpenLedger()
			run, err := l.Run(1)
			harness.Must(t, err)
			module, options := harness.Load(t, os.DirFS(p.Dir))
			_, err = apply.Replay(t.Context(), l, run, module, options, apply.Options{Dir: p.Dir}, p.Dir+"/audit")
			harness.Must(t, err)
			harness.Equal(t, "item,price,id\na,\"1,\n\"\"5\"\"\",1\nb,\"\",2\nc,,3\n", p.Read("audit/facts.csv"))
			db.Has("select count(*) from facts", "3")
			highest, err := l.HighestKey("sales")
			harness.Must(t, err)
			harness.Equal(t, "3", highest)
		})
	}
}
