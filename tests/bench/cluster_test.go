package main

import (
	"os"
	"testing"

	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

func TestMain(m *testing.M) {
	fleet.BeCommand()
	os.Exit(m.Run())
}

// The jobs run all at once, so that each worker has both leads and tasks when a fault comes.
func TestJobsOnAClusterThatFails(t *testing.T) {
	f, exchange, dir := fleet.New(t, 3), harness.NewStore(t, harness.S3(t, "PARTITA_TEST_S3")), t.TempDir()
	harness.Must(t, prepare(dir, "0.005", "core"))
	for _, job := range coreJobs {
		harness.Must(t, duckDBJob(dir, job, ""))
	}
	harness.Write(t, dir, "cluster.hcl", f.Environment("", fleet.InS3(exchange), `task_size = "64KiB"`, "max_tasks = 5", `broadcast = "512KiB"`))
	round := func(name string, meanwhile func(t *testing.T, submitters []*fleet.Running)) {
		t.Run(name, func(t *testing.T) {
			from := f.Logged()
			var submitters []*fleet.Running
			for _, job := range coreJobs {
				_ = os.Remove(dir + "/partita/" + outputOf(job)) // the first round has none
				submitters = append(submitters, fleet.Start(t, dir, "apply", job, "--cluster"))
			}
			fleet.Eventually(t, "all are submitted", func() bool { return f.Count(from, "msg=leading") >= len(coreJobs) })
			meanwhile(t, submitters)
			for _, job := range coreJobs {
				harness.Must(t, checkRows(dir, job))
			}
		})
	}
	for _, fault := range []fleet.Fault{fleet.Killed, fleet.Paused, fleet.Restarted} {
		round(fault.Name, func(t *testing.T, submitters []*fleet.Running) {
			from := f.Logged()
			f.Suffer(fault)
			for _, submitter := range submitters {
				submitter.Succeeds(t)
			}
			if fault.Retried && !f.Retried(from) {
				t.Error("the fault touched nothing")
			}
		})
	}
	round("the submitters are killed", func(t *testing.T, submitters []*fleet.Running) {
		for _, submitter := range submitters {
			submitter.Kill()
		}
		fleet.AwaitSuccesses(t, dir, 4*len(coreJobs))
	})
	fleet.Eventually(t, "the exchange is empty", func() bool {
		left, _ := exchange.Match(t.Context(), "**")
		return len(left) == 0
	})
}
