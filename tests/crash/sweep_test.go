// Package crash checks that a run which is cut short anywhere, and applied again, ends as an undisturbed one does.
package crash

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/tests/harness"
)

// loadJob appends keyed rows to a file and replaces another. Further targets go in at TARGETS.
const loadJob = `
schema "row" {
  day    = int64
  amount = int64
}
job "load" {
  parameter "day" { type = int64 }
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  stage "transformer" "dated" {
    input = source.rows
    columns { day = "param.day" }
  }
  stage "surrogate_key" "keyed" {
    input  = stage.dated
    column = "id"
    state  = "ids"
  }
  target "file" "history" {
    input  = stage.keyed
    path   = "out/history.csv"
    header = false
    mode   = "append"
  }
  target "file" "latest" {
    input  = stage.keyed
    path   = "new/folder/latest.csv"
    header = false
  }
  # TARGETS
}
`

const nightly = `
sequence "nightly" {
  parameter "day" { type = int64 }
  batch { key = [param.day] }
  step "job" "load" {
    job        = job.load
    parameters = { day = param.day }
  }
  step "sql" "count" {
    after      = [step.load]
    connection = connection.db0
    run        = "update loads set n = n + 1"
  }
  step "command" "announce" {
    after = [step.count]
    shell = "mkdir -p sent; echo \"$ROWS\" > \"sent/$PARTITA_DELIVERY_ID\""
    env   = { ROWS = step.load.rows["target.history"] }
  }
}
`

// world is a project, and the databases that its job appends to. Each refuses a negative amount.
type world struct {
	*harness.Project
	name      string
	databases []*harness.Database
}

func newWorld(t testing.TB, name, more string, databases ...*harness.Database) *world {
	var targets string
	for i, db := range databases {
		db.Exec("create table facts (day bigint, amount bigint check (amount >= 0), id bigint)", "create table loads (n bigint)", "insert into loads values (0)")
		more += db.Connection(fmt.Sprint("db", i))
		targets += fmt.Sprintf(`target "database" "db%d" {
		  input      = stage.keyed
		  connection = connection.db%[1]d
		  table      = "facts"
		  on_reject  = "drop"
		}
		`, i)
	}
	if name == "nightly" {
		more += nightly
	}
	p := harness.NewProject(t, strings.Replace(loadJob, "# TARGETS", targets, 1)+more, "in.csv", "day,amount\n0,10\n0,-1\n0,30\n", "out/history.csv", "0,0,0\n")
	return &world{p, name, databases}
}

// state returns all that can be seen from outside: each file, hidden ones too, and each table. A delivery's id is left out.
func (w *world) state() (found []string) {
	harness.Must(w.TB, filepath.WalkDir(w.Dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(w.Dir, path)
		switch {
		case err != nil:
			return err
		case name == ".partita":
			return fs.SkipDir
		case entry.IsDir() || name == "main.hcl" || name == "in.csv":
		case filepath.Dir(name) == "sent":
			found = append(found, "sent: "+w.Read(name))
		default:
			found = append(found, name+": "+w.Read(name))
		}
		return nil
	}))
	for _, db := range w.databases {
		found = append(found, strings.Join(append(db.Rows("select * from facts order by id"), db.Rows("select n from loads")...), " "))
	}
	return found
}

// scenario is a way to commit, and the state after the days 1 and 2.
type scenario struct {
	name, apply string
	databases   int
	want        []string
}

const (
	latest  = "new/folder/latest.csv: 2,10,4\n2,-1,5\n2,30,6\n"
	history = "out/history.csv: 0,0,0\n1,10,1\n1,-1,2\n1,30,3\n2,10,4\n2,-1,5\n2,30,6\n"
	facts   = "1|10|1 1|30|3 2|10|4 2|30|6 "
)

var scenarios = []scenario{
	{"the ledger decides", "load", 0, []string{latest, history}},
	{"a database decides", "load", 1, []string{latest, history, facts + "0"}},
	{"two databases", "load", 2, []string{latest, history, facts + "0", facts + "0"}},
	{"a sequence", "nightly", 1, []string{latest, history, "sent: 3\n", "sent: 3\n", facts + "2"}},
}

// blow is a fault at an action.
type blow struct {
	fault fault
	at    int
}

// cleanly gives a trial its own temporary folders, which a sweep has thousands of.
type cleanly struct {
	*testing.T
	root string
}

func (c cleanly) TempDir() string {
	dir, err := os.MkdirTemp(c.root, "")
	harness.Must(c.T, err)
	return dir
}

// try applies day 1 with each blow in turn, as a scheduler would retry it, until it succeeds; and then day 2.
// It reports whether the last blow struck, and how the end differs from the right one.
func (s scenario) try(t *testing.T, root string, skips durable.Kind, blows ...blow) (struck bool, wrong string) {
	own := cleanly{t, cleanly{t, root}.TempDir()}
	defer func() { harness.Must(t, os.RemoveAll(own.root)) }()
	var databases []*harness.Database
	for range s.databases {
		databases = append(databases, harness.NewSQLite(own))
	}
	w, d := newWorld(own, s.apply, "", databases...), &disk{stash: own.TempDir(), dirty: map[string]bool{}, skips: skips}
	w.Watch = d.watch
	var story string
	for i, b := range append(blows, blow{}) {
		d.arm(b.fault, b.at)
		_, err := w.Apply(s.apply, "day=1")
		if d.struck() {
			story += fmt.Sprintf("action %d, %v, %s: %v\n", b.at, d.actions[b.at-1], b.fault, err)
		} else if err != nil {
			return true, fmt.Sprintf("%sand then it failed by itself: %v", story, err)
		}
		if struck = struck || i == len(blows)-1 && d.struck(); d.dead && b.fault != kill {
			d.losePower(b.fault == patchyCut)
		}
		if err == nil {
			break
		}
	}
	d.losePower(false) // what was reported as done must last
	d.arm("", 0)
	if _, err := w.Apply(s.apply, "day=2"); err != nil {
		return struck, story + err.Error()
	}
	if difference := cmp.Diff(s.want, w.state()); difference != "" {
		return struck, story + difference
	}
	return struck, ""
}

// quickFolder is in memory where the system has that, since real syncs only cost time here.
func quickFolder(t *testing.T) string {
	dir := "/dev/shm/partita-" + rand.Text()
	if os.Mkdir(dir, 0o700) != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { harness.Must(t, os.RemoveAll(dir)) })
	return dir
}

var everyPair = flag.Bool("every-pair", false, "follow each first fault with a second at each action, and not only every third")

func TestAFaultAtEachActionInTurn(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			root, trials := quickFolder(t), 0
			// sweep tries a fault at each action after some earlier blows, and calls further, if set, with each that strikes.
			sweep := func(earlier []blow, f fault, further func(blow)) {
				for at := 1; ; at++ {
					struck, wrong := s.try(t, root, "", append(slices.Clip(earlier), blow{f, at})...)
					if trials++; wrong != "" {
						t.Fatal(wrong)
					} else if !struck {
						return
					} else if further != nil && (*everyPair || at%3 == 0) {
						further(blow{f, at})
					}
				}
			}
			for _, f := range []fault{fails, losesReply, patchyCut} {
				sweep(nil, f, nil)
			}
			sweep(nil, kill, func(first blow) { sweep([]blow{first}, powerCut, nil) })
			sweep(nil, powerCut, func(first blow) { sweep([]blow{first}, fails, nil) })
			t.Logf("%d trials", trials)
		})
	}
}

func TestTheSweepNoticesAMissingSync(t *testing.T) {
	for _, skipped := range []durable.Kind{durable.Sync, durable.SyncFolder} {
		if _, wrong := scenarios[0].try(t, t.TempDir(), skipped, blow{}); wrong == "" {
			t.Errorf("nothing was lost without a %s", skipped)
		}
	}
}
