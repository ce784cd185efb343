package cluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

const nightly = sales + `
sequence "nightly" {
  step "job" "first" { job = job.totals }
  step "command" "begun" {
    after = [step.first]
    shell = "echo $PARTITA_STEP >>steps"
  }
  step "command" "held" {
    after = [step.begun]
    shell = "touch held; until [ -e go ]; do sleep 0.05; done"
  }
  step "job" "second" {
    after      = [step.held]
    job        = job.totals
    parameters = { label = "again" }
  }
}
`

func awaitFile(p *harness.Project, name string) {
	fleet.Eventually(p.TB, name+" is there", func() bool {
		_, err := os.Stat(filepath.Join(p.Dir, name))
		return err == nil
	})
}

const totalsTwice = totalsOnce + "Northmarker,4500.00,again\nWestmarker,4500.00,again\n"

func TestASequenceOutlivesItsSubmitterAndItsLead(t *testing.T) {
	t.Parallel()
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		t.Parallel()
		f := fleet.New(t, 3)
		p := newProject(t, nightly, f.Environment("ledger "+db.Body(), smallTasks))
		submitter := submit(p, "nightly")
		awaitFile(p, "held")
		submitter.Kill()
		f.Kill(f.Await(0, fleet.Saying("msg=leading")).Worker)
		p.Write("go", "")
		f.Await(0, fleet.Saying("msg=ended"))
		runs := fleet.Runs(t, p.Dir)
		harness.Equal(t, []ledger.Run{{Status: ledger.Succeeded, Attempts: 2}}, []ledger.Run{{Status: runs[len(runs)-1].Status, Attempts: runs[len(runs)-1].Attempts}})
		harness.Equal(t, totalsTwice, p.Read("totals.csv"))
		harness.Equal(t, "begun\n", p.Read("steps"))
		fleet.Eventually(t, "the exchange is empty", func() bool { return leftIn(exchangeOf(p)) == nil })
	})
}

func TestAnInterruptStopsTheRunAndOneMachineResumesIt(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 1)
	p := newProject(t, nightly, f.Environment("", smallTasks))
	submitter := submit(p, "nightly")
	awaitFile(p, "held")
	f.Signal(submitter.Process, "INT")
	submitter.Fails(t, "the run was stopped")
	harness.Equal(t, ledger.Stopped, fleet.Runs(t, p.Dir)[0].Status)
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	p.Write("go", "")
	p.Succeeds("nightly")
	harness.Equal(t, totalsTwice, p.Read("totals.csv"))
}
