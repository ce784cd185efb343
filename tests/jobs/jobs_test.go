// Package jobs runs each project in testdata under every setting of the harness.
//
// A project is a txtar archive. All of its jobs run, in written order. Besides the project's own files, it may hold:
//
//	setup.sql                DuckDB statements to run first, which may write inputs
//	want/FILE                the exact bytes of out/FILE
//	want/FILE.sql            a DuckDB query that gives the rows of out/FILE, in order
//	want/FILE.any-order.sql  the same, where no order is promised
//	fails/JOB                text that the job's error must contain; it must leave no trace
package jobs

import (
	"database/sql"
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

type project struct {
	dir      string
	wants    []want
	failures map[string]string // by job
}

type want struct {
	file, text        string
	parsed, unordered bool
}

func TestProjects(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			t.Parallel()
			p := unpack(t, archive)
			for _, setting := range harness.Sweep() {
				t.Run(setting.String(), func(t *testing.T) { p.check(t, setting) })
			}
			t.Run("oracle", p.checkOracle)
			t.Run("forks that rejoin", p.checkForks)
			t.Run("empty inputs", p.checkEmpty)
		})
	}
}

func unpack(t *testing.T, path string) *project {
	archive, err := txtar.ParseFile(path)
	harness.Must(t, err)
	p := &project{dir: t.TempDir(), failures: map[string]string{}}
	harness.Must(t, os.Mkdir(filepath.Join(p.dir, "data"), 0o777))
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	defer func() { harness.Must(t, db.Close()) }()
	run := func(statements string) {
		if _, err := db.ExecContext(t.Context(), strings.ReplaceAll(statements, "'data/", "'"+p.dir+"/data/")); err != nil {
			t.Fatalf("%v\n%s", err, statements)
		}
	}
	for _, f := range archive.Files {
		text := string(f.Data)
		name, wanted := strings.CutPrefix(f.Name, "want/")
		name, isQuery := strings.CutSuffix(name, ".sql")
		name, unordered := strings.CutSuffix(name, ".any-order")
		switch job, fails := strings.CutPrefix(f.Name, "fails/"); {
		case fails:
			p.failures[job] = strings.TrimSpace(text)
		case wanted && isQuery:
			run("COPY (" + text + ") TO 'data/oracle.txt' (FORMAT csv, HEADER)")
			p.wants = append(p.wants, want{name, harness.Read(t, p.dir, "data/oracle.txt"), true, unordered})
		case wanted:
			p.wants = append(p.wants, want{file: name, text: text})
		case isQuery:
			run(text)
		default:
			harness.Write(t, p.dir, f.Name, text)
		}
	}
	if len(p.wants)+len(p.failures) == 0 {
		t.Fatal("the project expects nothing")
	}
	return p
}

func (p *project) jobs(t *testing.T) []string {
	harness.Must(t, os.RemoveAll(filepath.Join(p.dir, "out")))
	module, _ := harness.Load(t, os.DirFS(p.dir))
	return module.Jobs.Names()
}

func (p *project) check(t *testing.T, setting harness.Setting) {
	for _, job := range p.jobs(t) {
		before, _ := filepath.Glob(filepath.Join(p.dir, "out", "*"))
		_, err := harness.Apply(t, p.dir, job, setting)
		after, _ := filepath.Glob(filepath.Join(p.dir, "out", "*"))
		switch cause, fails := p.failures[job]; {
		case !fails && err != nil:
			t.Fatalf("%s: %v", job, err)
		case fails && (err == nil || !strings.Contains(err.Error(), cause)):
			t.Errorf("%s: got the error %v\nwant %s", job, err, cause)
		case fails && !slices.Equal(before, after):
			t.Errorf("%s failed, but changed %v into %v", job, before, after)
		}
	}
	for _, w := range p.wants {
		if difference := cmp.Diff(w.rows(t, w.text), w.rows(t, harness.Read(t, p.dir, "out/"+w.file))); difference != "" {
			t.Errorf("%s (-want +got):\n%s", w.file, difference[:min(len(difference), 2000)])
		}
	}
}

// checkOracle holds every link against DuckDB. Since the targets are known to be right, this tests the oracle's rules.
func (p *project) checkOracle(t *testing.T) {
	oracle := harness.Oracle(t)
	for _, job := range p.jobs(t) {
		cause, fails := p.failures[job]
		if found := harness.Verify(t, oracle, p.dir, job, harness.Settings[3]); found.Failure != nil && (!fails || !strings.Contains(found.Failure.Engine, cause)) {
			t.Errorf("%s: %s", job, found.Failure.Engine)
		}
		if !fails { // a later job may read its targets
			_, err := harness.Apply(t, p.dir, job, harness.Settings[0])
			harness.Must(t, err)
		}
	}
}

// emptyString keeps "" apart from null through encoding/csv, which reads both alike.
var emptyString = regexp.MustCompile(`(?m)(^|,)""(,|$)`)

func (w want) rows(t *testing.T, text string) []string {
	if !w.parsed {
		return strings.SplitAfter(text, "\n")
	}
	for range 2 { // neighbours share a comma
		text = emptyString.ReplaceAllString(text, "$1<empty>$2")
	}
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	harness.Must(t, err)
	rows := make([]string, len(records))
	for i, record := range records {
		rows[i] = strings.Join(record, " | ")
	}
	if w.unordered {
		slices.Sort(rows[1:])
	}
	return rows
}

var targetBlock = regexp.MustCompile(`(?m)^  target "file" "(\w+)" \{\n\s+input\s+= (\S+)$`)

// checkForks also sends what each target reads down both arms of a funnel, which must then have it twice.
func (p *project) checkForks(t *testing.T) {
	source := harness.Read(t, p.dir, "main.hcl")
	defer harness.Write(t, p.dir, "main.hcl", source)
	harness.Write(t, p.dir, "main.hcl", targetBlock.ReplaceAllString(source, `stage "funnel" "fork_$1" { inputs = [$2, $2] }`+"\n$0"))
	setting, forks := harness.Settings[3], 0
	p.check(t, setting)
	for _, job := range p.jobs(t) {
		report, err := harness.Apply(t, p.dir, job, setting)
		if err != nil {
			continue // as check has seen
		}
		rows := map[string]int64{}
		for _, link := range report.Links {
			for _, reader := range link.To {
				rows[reader] = 2 * link.Rows
			}
			if strings.HasPrefix(link.Name, "stage.fork_") {
				if forks++; link.Rows != rows[link.Name] {
					t.Errorf("%s has %d rows, want %d", link.Name, link.Rows, rows[link.Name])
				}
			}
		}
	}
	if forks == 0 && len(p.wants) > 0 {
		t.Error("no target was forked")
	}
}

func TestEveryKindHasAProject(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	for _, kind := range stage.Kinds {
		// tests/database, tests/messages and tests/rest run their own under the same settings.
		if !slices.Contains([]string{"database", "kafka", "queue", "rest"}, kind.Name) && !slices.ContainsFunc(archives, func(path string) bool {
			return strings.Contains(harness.Read(t, "", path), kind.Role+` "`+kind.Name+`"`)
		}) {
			t.Errorf("no project uses %s %q", kind.Role, kind.Name)
		}
	}
}

// checkEmpty cuts every input down to its header. Each setting must then do as the first does, with no row unaccounted for.
func (p *project) checkEmpty(t *testing.T) {
	inputs, err := filepath.Glob(filepath.Join(p.dir, "data", "*.csv"))
	harness.Must(t, err)
	for _, input := range inputs {
		header, _, _ := strings.Cut(harness.Read(t, "", input), "\n")
		harness.Write(t, "", input, header+"\n")
	}
	var first []int64
	for i, setting := range harness.Sweep() {
		var counts []int64
		for _, job := range p.jobs(t) {
			report, err := harness.Apply(t, p.dir, job, setting)
			if errors.Is(err, flow.ErrBug) {
				t.Fatalf("%s at %s: %v", job, setting, err)
			}
			if counts = append(counts, -1); err == nil {
				for _, link := range report.Links {
					counts = append(counts, link.Rows)
				}
			}
		}
		if i == 0 {
			first = counts
		} else if !slices.Equal(first, counts) {
			t.Errorf("at %s the links have %v rows, but at %s they have %v", setting, counts, harness.Settings[0], first)
		}
	}
}
