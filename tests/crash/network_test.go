//go:build unix

package crash

import (
	"fmt"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/tests/harness"
)

// behind returns a database as it is reached through a proxy.
func behind(p *harness.Proxy, db *harness.Database) *harness.Database {
	address, err := url.Parse(db.URL)
	harness.Must(db.TB, err)
	through := *db
	address.Host = p.Via(address.Host)
	if through.URL = address.String(); db.Postgres {
		through.URL += "&sslmode=disable"
	}
	return &through
}

// The ledger's connection is cut too, so the run also loses its lock.
func TestAConnectionCutAtEachMessageInTurn(t *testing.T) {
	for _, name := range []string{"load", "nightly"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.NewProxy(t)
			targets := []*harness.Database{behind(p, harness.NewPostgres(t))}
			if name == "nightly" {
				targets = append(targets, behind(p, harness.NewMySQL(t)))
			}
			w := newBusyWorld(t, name, behind(p, harness.NewPostgres(t)), targets...)
			w.Succeeds(name, "day=1")
			day := 1
			for cut := true; cut; {
				day++
				p.Arm(harness.Cut{Traffic: harness.Traffic{Messages: day / 2}, Delivers: day%2 == 0})
				_, err := w.Apply(name, fmt.Sprint("day=", day))
				if _, cut = p.Arm(harness.Cut{}); err != nil {
					w.Succeeds(name, fmt.Sprint("day=", day))
				}
			}
			w.checkDays(day)
			t.Logf("%d cuts", day-2)
		})
	}
}

// A second run takes over while the first, which is still alive, is about to commit.
func TestAHolderThatHasLostItsLockCannotCommit(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, stated *harness.Database) {
		w := newBusyWorld(t, "nightly", stated, harness.NewPostgres(t))
		var takeOver sync.Once
		w.Watch = func(a durable.Action, do func() error) error {
			if a.Kind == durable.Sync {
				takeOver.Do(func() {
					if file, isFile := stated.File(""); isFile {
						harness.Must(t, os.RemoveAll(file+"-locks"))
					} else {
						stated.Exec("select pg_terminate_backend(pid, 60000) from pg_stat_activity where application_name = current_setting('application_name') and pid <> pg_backend_pid()")
					}
					hold, err := w.OpenLedger().Hold(t.Context(), ledger.Claim{Name: "sequence.nightly", Batch: new("1")})
					harness.Must(t, err)
					hold.Release()
				})
			}
			return do()
		}
		w.Fails("ledger", "nightly", "day=1")
		w.databases[0].Has("select * from facts")
		harness.Equal(t, "0,0,0\n", w.Read("out/history.csv"))
		w.Succeeds("nightly", "day=1")
		w.checkDays(1)
	})
}
