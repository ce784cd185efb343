package fleet

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/tests/harness"
)

// Fault befalls a fleet while it has work. It begins at the start of the next task.
type Fault struct {
	Name    string
	Retried bool // it has some work tried again
	befall  func(*Fleet, *Worker)
}

// The faults that no run may notice.
var (
	Killed = Fault{"a worker is killed", true, func(f *Fleet, w *Worker) {
		f.Signal(w.Process, "STOP") // should its task be over, it is now given another
		time.Sleep(Timeout / 10)
		f.Kill(w)
		f.AddWorker()
	}}
	Paused = Fault{"a worker is paused past its timeout", true, func(f *Fleet, w *Worker) {
		from := f.Logged()
		f.Signal(w.Process, "STOP")
		time.Sleep(Timeout)
		for start := time.Now(); !f.Retried(from) && time.Since(start) < 2*Timeout; {
			time.Sleep(Timeout / 30)
		}
		f.Signal(w.Process, "CONT")
	}}
	Restarted = Fault{"Temporal restarts", false, func(f *Fleet, _ *Worker) { f.RestartServer() }}
)

// Suffer waits for a task to start, and returns once the fault is over.
func (f *Fleet) Suffer(fault Fault) {
	fault.befall(f, f.Await(f.Logged(), Saying("task started")).Worker)
}

// Retried reports whether a second try has been logged after so many lines.
func (f *Fleet) Retried(from int) bool { return f.Count(from, "try=2") > 0 }

// Runs returns those in a project's ledger, the latest first.
func Runs(t testing.TB, dir string) []ledger.Run {
	var told struct{ Runs []ledger.Run }
	harness.Must(t, json.Unmarshal([]byte(Start(t, dir, "runs", "list", "--limit", "1000", "--format", "json").Succeeds(t)), &told))
	return told.Runs
}

// AwaitSuccesses waits until a project's ledger has so many runs that succeeded. It may have no more.
func AwaitSuccesses(t testing.TB, dir string, want int) {
	var succeeded []ledger.Run
	Eventually(t, "the runs succeed", func() bool {
		succeeded = slices.DeleteFunc(Runs(t, dir), func(r ledger.Run) bool { return r.Status != ledger.Succeeded })
		return len(succeeded) >= want
	})
	harness.Equal(t, want, len(succeeded))
}
