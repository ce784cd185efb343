package cluster

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/proto"

	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

var tasks = flag.Int("tasks", 128, "how many tasks to give one fragment; the most is 10,000")

// history is a workflow's, as Temporal keeps it.
type history struct {
	kind          string
	events, tasks int
	stored        string
}

// histories returns all of them, once every workflow has closed.
func histories(t *testing.T, f *fleet.Fleet) (all []history) {
	c := connect(t, f)
	var listed *workflowservice.ListWorkflowExecutionsResponse
	list := func(query string) int {
		var err error
		listed, err = c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
		harness.Must(t, err)
		return len(listed.Executions)
	}
	fleet.Eventually(t, "the workflows close", func() bool { return list("ExecutionStatus = 'Running'") == 0 && list("") > 0 })
	for _, run := range listed.Executions {
		h := history{kind: run.Type.Name}
		for events := c.GetWorkflowHistory(t.Context(), run.Execution.WorkflowId, run.Execution.RunId, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); h.events++ {
			event, err := events.Next()
			harness.Must(t, err)
			stored, err := proto.Marshal(event)
			harness.Must(t, err)
			if h.stored += string(stored); event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == "partita.task" {
				h.tasks++
			}
		}
		all = append(all, h)
	}
	return all
}

func TestTheHistoryHasNoRowsOrSecrets(t *testing.T) {
	t.Parallel()
	f, s3 := fleet.New(t, 2), harness.NewStore(t, harness.S3(t, "PARTITA_TEST_S3"))
	p := newProject(t, sales, f.Environment("", smallTasks, fleet.InS3(s3)))
	submit(p, "totals", "--set", "label=Givenmarker").Succeeds(t)
	p.Write("main.hcl", withoutRejects())
	submit(p, "totals").Fails(t, "Badmarker")
	var stored string
	for _, h := range histories(t, f) {
		stored += h.stored
	}
	for _, kept := range []string{s3.Server(), "fragment-1-1-", "run 2 failed"} {
		if !strings.Contains(stored, kept) {
			t.Errorf("the history lacks %q, so it was not read", kept)
		}
	}
	for _, private := range []string{"marker", "4500.00", "sum(amount)", os.Getenv("PARTITA_TEST_PASSWORD")} {
		if strings.Contains(stored, private) {
			t.Errorf("the history has %q", private)
		}
	}
	left, _ := s3.Match(t.Context(), "**")
	harness.Equal(t, 0, len(left))
}

// countIn adds up some numbers in so many tasks.
func countIn(f *fleet.Fleet, tasks int) {
	t, rows := f.TB, tasks*1000
	p := harness.NewProject(t, fmt.Sprintf(`job "count" {
	  source "row_generator" "numbers" {
	    rows = %d
	    column "n" {
	      type  = int64
	      start = 1
	    }
	  }
	  stage "aggregator" "all" {
	    input = source.numbers
	    columns { total = "sum(n)" }
	  }
	  target "file" "out" {
	    input = stage.all
	    path  = "out.csv"
	  }
	}
	`, rows-1)+f.Environment("", `task_size = "1KiB"`, fmt.Sprint("max_tasks = ", tasks)))
	submit(p, "count").Succeeds(t)
	harness.Equal(t, fmt.Sprintf("total\n%d\n", rows*(rows-1)/2), p.Read("out.csv"))
}

// Temporal warns at 10,240 events or 10 MiB, and ends a workflow at 51,200 or 50 MiB.
func TestTheHistoryStaysWithinItsLimits(t *testing.T) {
	t.Parallel()
	const mostEvents, mostBytes, mostInOneWorkflow = 10240, 10 << 20, 250
	f := fleet.New(t, 2)
	countIn(f, *tasks)
	ran, largest := 0, history{}
	for _, h := range histories(t, f) {
		// A small run stands for the largest by what each of its tasks takes.
		times := mostInOneWorkflow / max(h.tasks, 1)
		if h.tasks == 0 || times == 0 {
			times = 1
		}
		if ran += h.tasks; h.events*times > mostEvents || len(h.stored)*times > mostBytes {
			t.Errorf("a %s of %d tasks has %d events in %d bytes", h.kind, h.tasks, h.events, len(h.stored))
		} else if h.events > largest.events {
			largest = h
		}
	}
	if t.Logf("the largest has %d tasks, and %d events in %d bytes", largest.tasks, largest.events, len(largest.stored)); ran < *tasks {
		t.Errorf("only %d tasks ran", ran)
	}
}
