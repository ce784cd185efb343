//go:build unix

package crash

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/tests/harness"
)

// proxy passes connections on to PostgreSQL, and cuts them all at some message.
type proxy struct {
	address string

	mu        sync.Mutex
	open      []net.Conn
	countdown int  // messages from clients
	delivers  bool // the last one still reaches the server
}

func newProxy(t *testing.T) *proxy {
	server, err := url.Parse(harness.Server(t, "PARTITA_TEST_POSTGRES"))
	harness.Must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	p := &proxy{address: listener.Addr().String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Host); err == nil {
				go p.pass(client, upstream)
			}
		}
	}()
	return p
}

func (p *proxy) pass(client, server net.Conn) {
	p.mu.Lock()
	p.open = append(p.open, client, server)
	p.mu.Unlock()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	defer func() { _ = server.Close() }()
	buffer := make([]byte, 1<<16)
	for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
		p.mu.Lock()
		if p.countdown--; p.countdown == 0 {
			_ = client.Close()
		}
		if p.countdown != 0 || p.delivers {
			_, _ = server.Write(buffer[:n])
		}
		for i := 0; i < len(p.open) && p.countdown == 0; i++ {
			_ = p.open[i].Close()
		}
		p.mu.Unlock()
	}
}

// arm returns whether the last cut came about.
func (p *proxy) arm(countdown int, delivers bool) (cut bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cut, p.countdown, p.delivers, p.open = p.countdown <= 0, countdown, delivers, nil
	return cut
}

func (p *proxy) before(db *harness.Database) *harness.Database {
	address, err := url.Parse(db.URL)
	harness.Must(db.TB, err)
	through := *db
	address.Host = p.address
	through.URL = address.String() + "&sslmode=disable"
	return &through
}

// The ledger's connection is cut too, so the run also loses its lock.
func TestAConnectionCutAtEachMessageInTurn(t *testing.T) {
	for name, databases := range map[string]int{"load": 1, "nightly": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProxy(t)
			w := newBusyWorld(t, name, p.before(harness.NewPostgres(t)), []*harness.Database{p.before(harness.NewPostgres(t)), p.before(harness.NewPostgres(t))}[:databases]...)
			w.Succeeds(name, "day=1")
			day := 1
			for cut := true; cut; {
				day++
				p.arm(day/2, day%2 == 0)
				_, err := w.Apply(name, fmt.Sprint("day=", day))
				if cut = p.arm(0, false); err != nil {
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
