//go:build unix

package sequence

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/conduct"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/tests/harness"
)

func withLedger(t *testing.T, db *harness.Database, hcl string, files ...string) *harness.Project {
	return harness.NewProject(t, "environment \"dev\" {\nledger "+db.Body()+"}\n"+hcl, files...)
}

func statuses(t *testing.T, l *ledger.Ledger) (found []string) {
	list, err := runs.List(l, "", 100)
	harness.Must(t, err)
	for _, run := range list {
		found = append(found, run.String()+" "+string(run.Status))
	}
	return found
}

func TestOneRunAtATimeUntilItIsStopped(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		p := withLedger(t, db, sequenceOf(`parameter "file" { type = string }`, `step "wait_for_file" "wait" { path = param.file }`))
		first, waiting := *p, make(chan struct{})
		first.Options.Log = func(e *ledger.Entry) {
			if strings.HasPrefix(e.Text, "started") {
				close(waiting)
			}
		}
		var running sync.WaitGroup
		running.Go(func() {
			if _, err := first.Apply("main", "file=never"); err == nil || !strings.Contains(err.Error(), "stopped: partita runs stop") {
				t.Errorf("it ended with %v", err)
			}
		})
		<-waiting
		p.Fails("sequence.main is being run already, as run 1", "main", "file=main.hcl")
		p.Invocation = "other"
		p.Succeeds("main", "file=main.hcl")
		l := p.OpenLedger()
		harness.Equal(t, []string{"sequence.main.other succeeded", "sequence.main running"}, statuses(t, l))
		_, err := runs.Stop(t.Context(), l, 1)
		harness.Must(t, err)
		running.Wait()
		harness.Equal(t, []string{"sequence.main.other succeeded", "sequence.main stopped"}, statuses(t, l))
	})
}

func TestResetAndPrune(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		p := withLedger(t, db, appending+sequenceOf(batched, loadOf("a", ""), note("tell", "after = [step.a]")), "a/1.csv", "1\n", "in.csv", "2\n")
		p.Succeeds("main", day)
		p.Succeeds("append")
		p.Write("tell.code", "1")
		p.Fails("step tell failed", "main", "day=2026-04-01")
		l := p.OpenLedger()
		pruned, err := l.Prune(time.Now().Add(-time.Hour))
		harness.Must(t, err)
		harness.Equal(t, ledger.Pruned{}, pruned)
		pruned, err = l.Prune(time.Now())
		harness.Must(t, err)
		harness.Equal(t, ledger.Pruned{Runs: 1, Batches: 1}, pruned)
		p.Write("tell.code", "0")
		harness.Equal(t, true, p.Succeeds("main", day).Already)
		harness.Equal(t, true, p.Succeeds("main", "day=2026-04-01").Resumed)
		harness.Equal(t, "1\n2\n1\n", p.Read("out.csv"))

		if _, err := runs.Reset(t.Context(), l, 1, false); err == nil || !strings.Contains(err.Error(), "appended again") {
			t.Errorf("got %v", err)
		}
		_, err = runs.Reset(t.Context(), l, 1, true)
		harness.Must(t, err)
		harness.Equal(t, 4, p.Succeeds("main", day).Run)
		harness.Equal(t, "1\n2\n1\n1\n", p.Read("out.csv"))
	})
}

func TestAnEarlierFormatIsUpgraded(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		p := withLedger(t, db, appending, "in.csv", "1\n")
		p.Succeeds("append")
		db.Exec("drop table partita_proven", "update partita_ledger set format = 1")
		p.Succeeds("append")
		db.Has("select count(*) from partita_runs", "2")
		db.Has("select name from partita_proven", "job.append")
	})
}

func TestALaterFormatIsRefused(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		p := withLedger(t, db, appending, "in.csv", "1\n")
		p.Succeeds("append")
		db.Exec("update partita_ledger set format = format + 1")
		p.Fails("which a later Partita wrote", "append")
	})
}

func TestJobsThatShareStoredKeysTakeTurns(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		var steps []string
		for _, name := range []string{"a", "b", "c"} {
			steps = append(steps, "step \"job\" \""+name+"\" {\njob = job.keys\ninvocation = \""+name+"\"\nparameters = { name = \""+name+"\" }\n}")
		}
		p := withLedger(t, db, `job "keys" {
		  parameter "name" { type = string }
		  source "row_generator" "rows" {
		    rows = 2
		    column "n" { type = int64 }
		  }
		  stage "surrogate_key" "keyed" {
		    input  = source.rows
		    select = ["id"]
		    column = "id"
		    type   = int8
		    start  = 121
		    state  = "ids"
		  }
		  target "file" "out" {
		    input  = stage.keyed
		    header = false
		    path   = "${param.name}.csv"
		  }
		}
		`+sequenceOf(steps...))
		p.Succeeds("main")
		harness.Equal(t, []string{"121", "122", "123", "124", "125", "126"}, slices.Sorted(strings.FieldsSeq(p.Read("a.csv")+p.Read("b.csv")+p.Read("c.csv"))))
		p.Fails("128 is out of range", "keys", "name=d")
		p.Edit("rows = 2", "rows = 1")
		p.Succeeds("keys", "name=d")
		harness.Equal(t, "127\n", p.Read("d.csv"))
		p.Fails("128 is out of range", "keys", "name=e")
	})
}

// tally is a performer that notes the most memory which its jobs have at once.
type tally struct {
	mu         sync.Mutex
	held, most int64
	shares     map[string]int64
	meeting    sync.WaitGroup
}

func (*tally) Checkpoint(sequence.Path) *sequence.Outcome { return nil }
func (*tally) Started(conduct.Task)                       {}
func (*tally) Ended(conduct.Task, conduct.Ending) error   { return nil }
func (*tally) Log(sequence.Path, string)                  {}

func (p *tally) Perform(_ context.Context, task conduct.Task) (*sequence.Outcome, error) {
	hold := func(bytes int64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.held, p.shares[string(task.Path)] = p.held+bytes, task.Memory
		p.most = max(p.most, p.held)
	}
	if hold(task.Memory); task.Path == "a" || task.Path == "b" {
		p.meeting.Done()
		p.meeting.Wait()
	}
	hold(-task.Memory)
	return &sequence.Outcome{Status: sequence.OK}, nil
}

func TestStepsShareOneMemoryBudget(t *testing.T) {
	job := func(name, after string) string {
		return "step \"job\" \"" + name + "\" {\njob = job.look\nafter = [" + after + "]\n}"
	}
	module, options := harness.Load(t, harness.Source(`job "look" {
	  source "row_generator" "rows" {
	    column "n" { type = int64 }
	  }
	  stage "peek" "seen" { input = source.rows }
	}
	`+sequenceOf(job("first", ""), job("a", "step.first"), job("b", "step.first"), job("last", "step.a, step.b"))))
	p, diags, err := sequence.Build(module, module.Sequences.All[0], options)
	if harness.Must(t, err); p == nil {
		t.Fatal(harness.Describe(diags))
	}
	const budget = 1 << 30
	performer := &tally{shares: map[string]int64{}}
	performer.meeting.Add(2)
	_, err = conduct.Run(t.Context(), p, conduct.Settings{Performer: performer, Memory: budget})
	harness.Must(t, err)
	harness.Equal(t, map[string]int64{"first": budget, "a": budget / 2, "b": budget / 2, "last": budget}, performer.shares)
	harness.Equal(t, budget, performer.most)
}
