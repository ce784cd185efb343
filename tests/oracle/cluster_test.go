package oracle

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/apply/runs"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

var spreadJobs = flag.Int("spread", 40, "how many generated jobs to run in fragments within the process")

// ofItsRun finds what may differ from run to run: the time, the environment, and which partition a row was read in.
var ofItsRun = regexp.MustCompile(`partition_number\(|start_\w+\(|environment_name\(`)

// comparableJob draws the job of a number.
func comparableJob(number int) *job {
	for seed := number * 100; ; seed++ {
		if j := jobs.Example(seed); j.fault == nil && !ofItsRun.MatchString(j.hcl()) {
			return j
		}
	}
}

// written is what a run did: its failure or else its counts, and the lines of its files.
type written struct {
	Failed bool
	Links  []apply.LinkReport
	Stages []apply.StageReport
	Files  map[string][]string
}

// runIn runs the job in a folder of its own. Without inOrder, each file's lines are sorted.
func (j *job) runIn(t *testing.T, inOrder bool, run func(dir string) (*apply.Report, error)) (written, error) {
	dir := t.TempDir()
	harness.Write(t, dir, "main.hcl", j.hcl())
	for name, content := range j.files {
		harness.Write(t, dir, name, content)
	}
	report, failure := run(dir)
	w := written{Failed: failure != nil, Files: map[string][]string{}}
	if errors.Is(failure, flow.ErrBug) || failure != nil && strings.Contains(failure.Error(), flow.ErrBug.Error()) {
		t.Errorf("%v\n%#v", failure, j)
	}
	if failure != nil {
		return w, failure
	}
	w.Links, w.Stages = report.Links, report.Stages
	for _, target := range report.Targets {
		content, err := tabular.Packing{}.For(target.Path).Compression.Decompress(strings.NewReader(harness.Read(t, dir, target.Path)))
		harness.Must(t, err)
		text, err := io.ReadAll(content)
		harness.Must(t, err)
		if w.Files[target.Name] = strings.Split(string(text), "\n"); !inOrder {
			slices.Sort(w.Files[target.Name])
		}
		if !inOrder && !strings.HasPrefix(target.Name, "target.leaf") { // it may have no lines
			w.Files[target.Name] = []string{fmt.Sprint(target.Rows, " rows")}
		}
	}
	return w, nil
}

// agrees holds a way to run the job against one machine, which the other tests hold against DuckDB.
func (j *job) agrees(t *testing.T, local harness.Setting, sliced bool, run func(dir string) (*apply.Report, error)) {
	inOrder := (!sliced || !strings.Contains(j.hcl(), `stage "join"`)) && !strings.Contains(j.hcl(), "collect ")
	want, wanted := j.runIn(t, inOrder, func(dir string) (*apply.Report, error) { return harness.Apply(t, dir, "main", local) })
	got, failure := j.runIn(t, inOrder, run)
	if got.Links == nil { // nobody waited for its report
		want.Links, want.Stages = nil, nil
	}
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		t.Errorf("at %s (-one machine +fragments):\n%s\none machine: %v\nfragments: %v\n%#v", local, difference, wanted, failure, j)
	}
}

func TestGeneratedJobsInFragments(t *testing.T) {
	for number := range *spreadJobs {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			j := comparableJob(1000 + number)
			local := j.settings[1+number%4]
			spread := local
			spread.Tasks = []int{2, 3, 5, 4, 19}[number%5]
			j.agrees(t, local, spread.Tasks%2 == 0, func(dir string) (*apply.Report, error) { return harness.Apply(t, dir, "main", spread) })
		})
	}
}

func TestGeneratedJobsOnAClusterThatFails(t *testing.T) {
	const jobs, atOnce = 200, 4
	f, exchange := fleet.New(t, 3), harness.NewStore(t, harness.S3(t, "PARTITA_TEST_S3"))
	var started atomic.Int64
	done := make(chan error)
	go func() {
		done <- flow.Parallel(atOnce, jobs, func(number int) error {
			started.Add(1)
			t.Run(fmt.Sprint(number), func(t *testing.T) {
				sliced := number%2 == 0
				environment := f.Environment("", fleet.InS3(exchange), `task_size = "64B"`, "max_tasks = 3", fmt.Sprintf(`broadcast = "%dB"`, 1+number%2<<30))
				comparableJob(number).agrees(t, harness.Setting{Partitions: 2}, sliced, func(dir string) (*apply.Report, error) {
					harness.Write(t, dir, "cluster.hcl", environment)
					if number < 20 && number%5 < 2 {
						return abandon(t, dir)
					}
					return submit(t, dir)
				})
			})
			return nil
		})
	}()
	for i, fault := range []fleet.Fault{fleet.Killed, fleet.Paused, fleet.Restarted} {
		fleet.Eventually(t, "jobs start", func() bool { return started.Load() > int64(40*(i+1)) })
		f.Suffer(fault)
	}
	harness.Must(t, <-done)
	if tasks := f.Count(0, "task ended"); tasks < 2*jobs || !f.Retried(0) {
		t.Errorf("the workers ran only %d tasks, or none twice", tasks)
	}
}

// submit applies a project's job by the real command. It asks again while Temporal cannot be reached, when nothing has begun.
func submit(t *testing.T, dir string) (*apply.Report, error) {
	var told struct {
		apply.Report
		Error string
	}
	fleet.Eventually(t, "Temporal can be reached", func() bool {
		command := fleet.Start(t, dir, "apply", "--cluster", "--partitions", "2", "--format", "json")
		_, told.Error = command.Wait(), "" // the output says how it ended
		harness.Must(t, json.Unmarshal([]byte(command.Out.String()), &told))
		return !strings.HasPrefix(told.Error, "cannot reach Temporal")
	})
	if told.Error != "" {
		return nil, errors.New(told.Error)
	}
	return &told.Report, nil
}

// abandon kills the submitter as soon as a worker has the run, and returns the targets that the ledger then tells of.
func abandon(t *testing.T, dir string) (*apply.Report, error) {
	submitter := fleet.Start(t, dir, "apply", "--cluster", "--partitions", "2")
	fleet.Eventually(t, "a worker opens the ledger", func() bool {
		_, err := os.Stat(filepath.Join(dir, ".partita", "ledger.db"))
		return err == nil
	})
	submitter.Kill()
	fleet.Eventually(t, "the run ends", func() bool {
		all := fleet.Runs(t, dir)
		return len(all) > 0 && !all[0].Ended.IsZero()
	})
	var told runs.Detail
	harness.Must(t, json.Unmarshal([]byte(fleet.Start(t, dir, "runs", "show", "1", "--format", "json").Succeeds(t)), &told))
	if told.Status != ledger.Succeeded {
		return nil, errors.New(told.Message)
	}
	report := &apply.Report{}
	for _, w := range told.Steps[0].Wrote {
		report.Targets = append(report.Targets, apply.TargetReport{Name: w.Target, Path: strings.TrimPrefix(w.File, dir), Rows: w.Rows})
	}
	return report, nil
}
