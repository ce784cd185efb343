//go:build unix

package crash

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/cmd/cli"
	"github.com/partita-etl/partita/tests/harness"
)

const asCommand = "PARTITA_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		os.Exit(cli.Main(nil))
	}
	os.Exit(m.Run())
}

// process is the real command.
type process struct {
	*exec.Cmd
	output bytes.Buffer
}

func start(p *harness.Project, args ...string) *process {
	own, err := os.Executable()
	harness.Must(p.TB, err)
	started := &process{Cmd: exec.CommandContext(p.Context(), own, append([]string{"-C", p.Dir}, args...)...)}
	started.Env, started.Stdout, started.Stderr = append(os.Environ(), asCommand+"=1", "CI="), &started.output, &started.output
	harness.Must(p.TB, started.Start())
	return started
}

// wait reports whether the process was killed.
func (p *process) wait() (killed bool, _ error) {
	if err := p.Wait(); err != nil && p.ProcessState.ExitCode() != -1 {
		return false, fmt.Errorf("%w\n%s", err, &p.output)
	}
	return !p.ProcessState.Success(), nil
}

const rowsADay = 300

// newBusyWorld has rowsADay rows, and a ledger in PostgreSQL if one is given.
func newBusyWorld(t *testing.T, name string, stated *harness.Database, databases ...*harness.Database) *world {
	environment := ""
	if stated != nil {
		environment = "environment \"dev\" {\nledger " + stated.Body() + "}\n"
	}
	w := newWorld(t, name, environment, databases...)
	w.Write("in.csv", "day,amount\n"+strings.Repeat("0,1\n", rowsADay))
	return w
}

// checkDays fails unless each day's rows are everywhere once, with keys that have no gap.
func (w *world) checkDays(days int) {
	w.Helper()
	history, facts := []string{"0,0,0"}, []string(nil)
	for id := range days * rowsADay {
		history, facts = append(history, fmt.Sprintf("%d,1,%d", id/rowsADay+1, id+1)), append(facts, fmt.Sprintf("%d|1|%d", id/rowsADay+1, id+1))
	}
	harness.Equal(w.TB, history, strings.Fields(w.Read("out/history.csv")))
	for _, db := range w.databases {
		db.Has("select * from facts order by id", facts...)
	}
	if w.name == "nightly" {
		deliveries, err := os.ReadDir(w.Dir + "/sent")
		harness.Must(w.TB, err)
		harness.Equal(w.TB, days, len(deliveries))
		w.databases[0].Has("select n from loads", strconv.Itoa(days))
	}
}

// ended is what an operator would look up after a job with no batch was killed: whether that came too late to stop it.
func ended(l *ledger.Ledger, day int) (bool, error) {
	latest, err := l.Runs("", 1)
	return len(latest) > 0 && latest[0].Status == ledger.Succeeded && *latest[0].Parameters[0].Value == strconv.Itoa(day), err
}

func TestKillsAtRandomMoments(t *testing.T) {
	for name, build := range map[string]func(*testing.T) *world{
		"a job": func(t *testing.T) *world { return newBusyWorld(t, "load", nil, harness.NewPostgres(t)) },
		"a sequence, two databases and a shared ledger": func(t *testing.T) *world {
			return newBusyWorld(t, "nightly", harness.NewPostgres(t), harness.NewPostgres(t), harness.NewPostgres(t))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w, random := build(t), rand.New(rand.NewPCG(1, 2))
			l, span := w.OpenLedger(), 20*time.Millisecond
			day, kills, inCommit := 1, 0, 0
			for done := false; kills < 200 || !done; {
				p := start(w.Project, "apply", w.name, "--set", fmt.Sprint("day=", day))
				timer := time.AfterFunc(time.Duration((0.2+0.8*random.Float64())*float64(span)), func() { _ = p.Process.Kill() })
				killed, err := p.wait()
				timer.Stop()
				harness.Must(t, err)
				// The span follows the run's length, so that about one run in four survives.
				if done = !killed; done {
					span = span * 91 / 100
				} else {
					pending, err := l.Pending()
					harness.Must(t, err)
					kills, inCommit, span = kills+1, inCommit+min(len(pending), 1), span*103/100
					if w.name == "load" {
						done, err = ended(l, day)
						harness.Must(t, err)
					}
				}
				if done {
					day++
				}
			}
			w.checkDays(day - 1)
			t.Logf("%d kills over %d days, of which %d left a commit under way", kills, day-1, inCommit)
		})
	}
}

func TestTwoAppliesAtOnce(t *testing.T) {
	for _, shared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared ledger ", shared), func(t *testing.T) {
			var stated *harness.Database
			if shared {
				stated = harness.NewPostgres(t)
			}
			const days = 10
			w := newBusyWorld(t, "nightly", stated, harness.NewPostgres(t))
			for day := 1; day <= days; day++ {
				applied, args := 0, []string{"apply", "nightly", "--set", fmt.Sprint("day=", day)}
				for _, p := range []*process{start(w.Project, args...), start(w.Project, args...)} {
					if _, err := p.wait(); err != nil && !strings.Contains(err.Error(), "is being run already") {
						t.Fatal(err)
					}
					applied += strings.Count(p.output.String(), "Applied sequence")
				}
				harness.Equal(t, 1, applied)
			}
			w.checkDays(days)
		})
	}
}

func TestACommandsProcessesEndWithTheRun(t *testing.T) {
	for _, signal := range []syscall.Signal{0, syscall.SIGTERM, syscall.SIGKILL} {
		p := harness.NewProject(t, `sequence "main" {
		  step "command" "first" { shell = "(trap '' TERM HUP; exec sleep 600) >alive 2>&1 &" }
		  step "command" "second" {
		    after = [step.first]
		    shell = "(trap '' TERM HUP; exec sleep 600) >alive 2>&1 & echo >alive; read -r _ <release"
		  }
		}`)
		harness.Must(t, syscall.Mkfifo(p.Dir+"/alive", 0o600))
		harness.Must(t, syscall.Mkfifo(p.Dir+"/release", 0o600))
		run := start(p, "apply")
		alive, err := os.Open(p.Dir + "/alive")
		harness.Must(t, err)
		_, err = alive.Read(make([]byte, 1))
		if harness.Must(t, err); signal == 0 {
			p.Write("release", "\n")
		}
		harness.Must(t, run.Process.Signal(signal))
		_ = run.Wait()
		// The pipe ends only once no process has it open.
		harness.Must(t, alive.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err = io.ReadAll(alive)
		harness.Must(t, errors.Join(err, alive.Close()))
	}
}
