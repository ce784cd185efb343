package dataset

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/tests/harness"
)

const piping = `
schema "row" { k = int64 }
job "pipe" {
  parameter "word" {
    type    = string
    default = "$(touch pwned); x"
  }
  # BATCH
  source "external" "rows" {
    run       = ["sh", "give.sh", param.word]
    schema    = schema.row
    on_reject = "fail"
  }
  target "file" "copy" {
    input = source.rows
    path  = "copy.csv"
  }
  target "external" "first" {
    input = source.rows
    shell = ". ./first.sh"
    env   = { WORD = param.word }
  }
  target "external" "second" {
    input  = source.rows
    shell  = ". ./second.sh"
    header = false
  }
}`

func newPiping(t *testing.T) *harness.Project {
	return harness.NewProject(t, piping, "give.sh", `printf 'k\n1\n2\n'; printf %s "$1" > given`, "first.sh", `cat >> first; printf %s "$WORD" > word`, "second.sh", "cat >> second")
}

func absent(p *harness.Project, names ...string) {
	p.Helper()
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(p.Dir, name)); err == nil {
			p.Errorf("%s exists", name)
		}
	}
}

func noSpools(p *harness.Project) {
	p.Helper()
	spools, _ := filepath.Glob(filepath.Join(p.Dir, ".partita", "pending", ".*"))
	harness.Equal(p.TB, nil, spools)
}

func TestValuesReachProgramsAsText(t *testing.T) {
	p := newPiping(t)
	p.Succeeds("pipe")
	harness.Equal(t, []string{"k\n1\n2\n", "1\n2\n", "$(touch pwned); x", "$(touch pwned); x"}, []string{p.Read("first"), p.Read("second"), p.Read("given"), p.Read("word")})
	absent(p, "pwned")
	noSpools(p)
}

func TestAFailedJobDeliversNothing(t *testing.T) {
	p := newPiping(t)
	for script, cause := range map[string]string{
		`printf 'k\n1\n'; seq 30 >&2; exit 9`: "source.rows: sh ended with exit status 9: 21\n22\n23\n24\n25\n26\n27\n28\n29\n30",
		`printf 'k\n1\n'; exec >&-; exit 1`:   "exit status 1",
		`printf 'k\n1\n'; kill -9 $$`:         "signal: killed",
		`printf 'k\n1\n"2'; exit 3`:           "exit status 3",
		`printf 'k\n1\nx\n'`:                  "stdout line 3",
		`printf 'k\nx\n'; yes 1`:              "stdout line 2",
	} {
		p.Write("give.sh", script)
		p.Fails(cause, "pipe")
		absent(p, "first", "second", "copy.csv")
		noSpools(p)
	}
}

func TestTheFirstProgramDecides(t *testing.T) {
	p := newPiping(t)
	for script, cause := range map[string]string{"echo no room >&2; exit 4": "target.first: sh ended with exit status 4: no room", "read -r header": "only 2 of the 6 bytes"} {
		p.Write("first.sh", script)
		p.Fails(cause, "pipe")
		absent(p, "second", "copy.csv")
		noSpools(p)
	}
}

func TestALaterProgramIsTriedAgainWithTheSameRows(t *testing.T) {
	p := newPiping(t)
	p.Write("second.sh", `echo "$PARTITA_DELIVERY_ID" >> ids; test -f mended; cat >> second`)
	if _, err := p.Apply("pipe"); !errors.Is(err, commit.ErrUnfinished) {
		t.Fatalf("got %v", err)
	}
	p.Write("mended", "")
	p.Write("give.sh", "exit 1")
	p.Succeeds("pipe")
	ids := strings.Fields(p.Read("ids"))
	harness.Equal(t, []string{"k\n1\n2\n", "1\n2\n", ids[0], ids[0]}, append([]string{p.Read("first"), p.Read("second")}, ids...))
	noSpools(p)
}

func TestACorrectionDoesNotDeliverAgain(t *testing.T) {
	p := newPiping(t)
	p.Edit("# BATCH", `batch { key = ["day"] }`)
	p.Succeeds("pipe")
	p.Succeeds("pipe")
	p.Correction = "again"
	p.Fails("the program of target.first, and they would be appended a second time", "pipe")
	harness.Equal(t, "k\n1\n2\n", p.Read("first"))
}

func TestAResumeReadsTheSavedOutput(t *testing.T) {
	p := newPiping(t)
	p.Edit("# BATCH", `batch { key = ["day"] }`)
	p.Edit(`on_reject = "fail"`, "on_reject = \"fail\"\nsave = true")
	p.Write("first.sh", "test -f mended; cat > first")
	p.Fails("exit status 1", "pipe")
	p.Write("mended", "")
	p.Write("give.sh", "exit 1")
	p.Succeeds("pipe")
	harness.Equal(t, "k\n1\n2\n", p.Read("first"))
}

func TestWhatAProgramStartsEndsWithTheJob(t *testing.T) {
	p := newPiping(t)
	p.Write("give.sh", `sleep 300 >/dev/null 2>&1 & echo $! > pids; printf 'k\n1\n'`)
	p.Write("first.sh", `sleep 300 >/dev/null 2>&1 & echo $! >> pids; cat > first`)
	p.Succeeds("pipe")
	for word := range strings.FieldsSeq(p.Read("pids")) {
		id, err := strconv.Atoi(word)
		harness.Must(t, err)
		for patience := time.Now().Add(time.Minute); isRunning(id); time.Sleep(time.Millisecond) {
			if time.Now().After(patience) {
				t.Fatalf("process %d is still running", id)
			}
		}
	}
}

// isRunning is false for a process that has ended and that nothing reaps, as in a container.
func isRunning(id int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
	process, err := os.FindProcess(id)
	return err == nil && process.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(stat), ") Z ")
}
