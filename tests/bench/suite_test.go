package main

import (
	"slices"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

func allJobs() []string {
	return slices.Concat(coreJobs, jobsIn("stages"), jobsIn("functions"), jobsIn("untidy"))
}

func TestJobsWriteDuckDBsRows(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, prepare(dir, "0.005", "core"))
	harness.Must(t, prepare(dir, "0.002", "untidy"))
	t.Run("sets", func(t *testing.T) { checkSets(t, dir) })
	settings := []harness.Setting{
		{Partitions: 1},
		{Partitions: 2},
		{Partitions: 7, Tuning: flow.Tuning{Workers: 7}},
		{Partitions: 1, Tuning: flow.Tuning{BatchRows: 3}},
		{Partitions: 2, Tuning: flow.Tuning{BatchRows: 7, ChunkBytes: 1000}},
		{Partitions: 7, Tuning: flow.Tuning{Workers: 7, BatchRows: 13, ChunkBytes: 4099}, Unoptimized: true},
		{Partitions: 2, Tuning: flow.Tuning{BatchRows: 200, SpillBytes: 64 << 10}},
	}
	for _, job := range allJobs() {
		t.Run(job, func(t *testing.T) {
			harness.Must(t, duckDBJob(dir, job, ""))
			for i, setting := range settings {
				if job == "row_generator" && i != 1 { // its size is not scaled
					continue
				}
				_, err := harness.Apply(t, dir, job, setting)
				harness.Must(t, err)
				if err := checkRows(dir, job); err != nil {
					t.Errorf("%s: %v", setting, err)
				}
			}
		})
	}
}

func TestWrongRowsAreNoticed(t *testing.T) {
	dir := t.TempDir()
	harness.Write(t, dir, "duckdb/sort.csv", "a,b\n1,2\n3,4\n")
	for _, wrong := range []string{"a,b\n3,4\n1,2\n", "a,b\n1,2\n", "a,b\n1,2\n3,5\n", "a,c\n1,2\n3,4\n"} {
		if harness.Write(t, dir, "partita/sort.csv", wrong); checkRows(dir, "sort") == nil {
			t.Errorf("%q passed", wrong)
		}
	}
}

// BenchmarkJobs runs the jobs in this process, for profiling: go test ./tests/bench -run - -bench Jobs/join -cpuprofile cpu.prof
func BenchmarkJobs(b *testing.B) {
	harness.Must(b, prepare(defaultDir(), "1", "core"))
	harness.Must(b, prepare(defaultDir(), "1", "untidy"))
	for _, job := range allJobs() {
		b.Run(job, func(b *testing.B) {
			apply.TuneRuntime(0, true)
			for b.Loop() {
				_, err := harness.Apply(b, defaultDir(), job, harness.Setting{})
				harness.Must(b, err)
			}
		})
	}
}
