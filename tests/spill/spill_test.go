// Package spill checks that jobs whose rows do not fit in memory, half of them with one key, give what they give in memory.
package spill

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

var seeds = flag.Uint64("seeds", 3, "how many sets of inputs to try")

var forced = []harness.Setting{
	{Partitions: 1, Tuning: flow.Tuning{BatchRows: 2, SpillBytes: 1}},
	{Partitions: 5, Tuning: flow.Tuning{Workers: 4, BatchRows: 7, ChunkBytes: 500, SpillBytes: 2000}},
	{Partitions: 3, Tuning: flow.Tuning{Workers: 3, BatchRows: 16, ChunkBytes: 2000, SpillBytes: 6000, ConstantHash: true}, Unoptimized: true},
}

// result is all of a run that a limit may not change.
type result struct {
	Files  map[string][]string // their lines
	Links  []apply.LinkReport
	Stages []apply.StageReport
}

func run(t *testing.T, dir, job string, setting harness.Setting, memory int64) (result, *apply.Report) {
	t.Helper()
	report, err := apply.Run(t.Context(), harness.Plan(t, dir, job, setting), apply.Options{Tuning: setting.Tuning, Dir: dir, Memory: memory})
	harness.Must(t, err)
	r := result{Files: map[string][]string{}, Links: report.Links, Stages: report.Stages}
	for _, target := range report.Targets {
		r.Files[target.Path] = strings.Split(harness.Read(t, dir, target.Path), "\n")
	}
	harness.Must(t, os.RemoveAll(filepath.Join(dir, "out")))
	return r, report
}

func checkSame(t *testing.T, dir, job string, setting harness.Setting, memory int64) {
	t.Helper()
	roomy := setting
	roomy.SpillBytes = 0
	want, inMemory := run(t, dir, job, roomy, 0)
	got, spilled := run(t, dir, job, setting, memory)
	if inMemory.Spilled != 0 || spilled.Spilled == 0 {
		t.Errorf("at %s it spilled %d bytes, and %d with no limit", setting, spilled.Spilled, inMemory.Spilled)
	}
	if !reflect.DeepEqual(want, got) {
		difference := cmp.Diff(want, got)
		t.Errorf("at %s (-in memory +spilled):\n%s", setting, difference[:min(len(difference), 2000)])
	}
}

func TestForcedSpillingChangesNothing(t *testing.T) {
	for seed := range *seeds {
		dir := newProject(t, seed, 240)
		for _, j := range jobs {
			t.Run(j.name, func(t *testing.T) {
				for _, setting := range forced {
					checkSame(t, dir, j.name, setting, 0)
				}
			})
		}
	}
}

func TestSpilledRowsAreDuckDBs(t *testing.T) {
	dir, oracle := newProject(t, 100, 240), harness.Oracle(t)
	for _, j := range jobs {
		t.Run(j.name, func(t *testing.T) {
			if found := harness.Verify(t, oracle, dir, j.name, forced[1]); found.Failure != nil {
				t.Error(found.Failure)
			}
		})
	}
}

func TestLongSortKeysStayWithinTheLimit(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for range 3000 {
		fmt.Fprintln(&rows, strings.Repeat(fmt.Sprintf("%08d", random.IntN(1000)), 500))
	}
	harness.Write(t, dir, "in.csv", "k\n"+rows.String())
	harness.Write(t, dir, "main.hcl", strings.ReplaceAll(`schema "row" { k = string };job "main" {
		source "file" "in" {;path = "in.csv";schema = schema.row;on_reject = "fail";}
		target "file" "out" {;input = source.in;sort = ["k"];path = "out/sorted.csv";};}`, ";", "\n"))
	checkSame(t, dir, "main", harness.Setting{Partitions: 1}, 8<<20)
}

// A run fails if it holds more than its limit, and here even the one key's rows are more.
func TestHugeKeysStayWithinTheLimit(t *testing.T) {
	dir := newProject(t, 0, 150_000)
	for _, j := range jobs {
		if !j.multiplies {
			t.Run(j.name, func(t *testing.T) {
				checkSame(t, dir, j.name, harness.Setting{Partitions: 2, Tuning: flow.Tuning{Workers: 2, BatchRows: 256, ChunkBytes: 16 << 10}}, 4<<20)
			})
		}
	}
}
