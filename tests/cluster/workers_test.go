package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/partita-etl/partita/apply/cluster"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

func connect(t *testing.T, f *fleet.Fleet) client.Client {
	c, err := cluster.Connect(t.Context(), plan.Temporal{Address: f.Address, Namespace: plan.UsualNamespace}, &secret.Vault{}, slog.New(slog.DiscardHandler))
	harness.Must(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestAWorkerOfAnotherVersionRefuses(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 0)
	log := &fleet.Output{}
	old := &cluster.Worker{Client: connect(t, f), Queue: plan.UsualQueue, Pools: []string{"big"}, Version: "v0.0.1", Runs: 1, Memory: 1 << 30, Log: slog.New(slog.NewTextHandler(log, nil))}
	p := newProject(t, sales, f.Environment("", smallTasks, "max_tasks = 2"))
	p.Edit("schema = schema.sale", "schema = schema.sale\nnode_pool = \"big\"")
	submitter := submit(p, "totals")
	submitter.Err.Await(t, "Waiting for a worker of the task queue partita")
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- old.Serve(ctx) }()
	submitter.Err.Await(t, "is Partita v0.0.1, but the run is of")

	// The lead is now of the right version, but only the other worker serves the pool.
	f.AddWorker()
	log.Await(t, "msg=refused activity=partita.task")
	f.AddWorker("--pool", "big")
	submitter.Succeeds(t)
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	stop()
	harness.Must(t, <-served)
}

func TestASlowTaskIsAlsoStartedElsewhere(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 1)
	var took atomic.Bool
	slow := worker.New(connect(t, f), plan.UsualQueue, worker.Options{MaxConcurrentActivityExecutionSize: 1, DisableWorkflowWorker: true})
	slow.RegisterActivityWithOptions(func(ctx context.Context) error {
		for took.Store(true); t.Context().Err() == nil; time.Sleep(fleet.Timeout / 10) {
			activity.RecordHeartbeat(ctx)
		}
		return nil
	}, activity.RegisterOptions{Name: "partita.task"})
	harness.Must(t, slow.Start())
	defer slow.Stop()
	fleet.Eventually(t, "the slow worker has a task", func() bool {
		countIn(f, 2)
		return took.Load()
	})
	harness.Equal(t, false, f.Retried(0))
}

func TestAPoolsTasksGoToItsWorkers(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 2)
	big := f.AddWorker("--pool", "big")
	p := newProject(t, sales, f.Environment("", smallTasks))
	p.Edit("schema = schema.sale", "schema = schema.sale\nnode_pool = \"big\"")
	submit(p, "totals").Succeeds(t)
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	f.Await(0, fleet.Saying("fragment-1 task=1 "))
	for _, line := range f.Since(0) {
		if strings.Contains(line.Text, "fragment-1 ") && line.Worker != big {
			t.Errorf("a worker outside the pool says: %s", line.Text)
		}
	}
}

func TestWorkersMustShareTheFolder(t *testing.T) {
	t.Parallel()
	f, absent := fleet.New(t, 1), filepath.Join(t.TempDir(), "absent")
	environment := f.Environment("", fmt.Sprintf("folder = %q\nexchange = %q", absent, t.TempDir()))
	submit(newProject(t, sales, strings.Replace(environment, `"3s"`, `"1s"`, 1)), "totals").Fails(t, "does not share the folder "+absent)
}

func TestTheDataMayLieApartFromTheCheckout(t *testing.T) {
	t.Parallel()
	f, data := fleet.New(t, 2), t.TempDir()
	harness.Write(t, data, "sales.csv", salesText())
	p := harness.NewProject(t, sales+f.Environment("", smallTasks, fmt.Sprintf("folder = %q", data)))
	submit(p, "totals").Succeeds(t)
	harness.Equal(t, totalsOnce, harness.Read(t, data, "totals.csv"))
}
