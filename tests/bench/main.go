// Command bench times Partita beside DuckDB and, if Python has it, Polars.
// Run it from the repository: go run ./tests/bench
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// program is one contender. It writes into the folder of its name.
type program struct {
	name    string
	command []string // the job's name follows
}

type timing struct {
	seconds []float64
	peak    int64 // resident bytes
}

func (t timing) median() float64 { return slices.Sorted(slices.Values(t.seconds))[len(t.seconds)/2] }

func defaultDir() string { return filepath.Join(os.TempDir(), "partita-bench") }

func main() {
	dir := flag.String("dir", defaultDir(), "where data and outputs go; scale 1 needs 4 GB")
	scale := flag.String("scale", "1", "the TPC-H scale factor")
	runs := flag.Int("runs", 5, "runs of each job by each program")
	jobs := flag.String("jobs", strings.Join(coreJobs, ","), "the jobs to run, or stages for those of stages.hcl")
	python := flag.String("python", "python3", "a Python that may have Polars")
	child := flag.String("child", "", "for the benchmark's own use: prepare, or a job to run in DuckDB")
	flag.Parse()
	log.SetFlags(0)
	root, err := filepath.Abs(*dir)
	switch {
	case err != nil:
	case *child == "prepare":
		err = prepare(root, *scale)
	case *child != "":
		err = duckDBJob(root, *child)
	case *jobs == "stages":
		err = compare(root, *scale, *python, stageJobs(), max(*runs, 1))
	default:
		err = compare(root, *scale, *python, strings.Split(*jobs, ","), max(*runs, 1))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(dir string, command ...string) (*os.ProcessState, error) {
	c := exec.CommandContext(context.Background(), command[0], command[1:]...)
	c.Dir = dir
	if output, err := c.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, output)
	}
	return c.ProcessState, nil
}

func contenders(dir, scale, python string) ([]program, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// In a child, because a child's peak memory starts from its parent's.
	if _, err := run("", self, "-dir", dir, "-scale", scale, "-child", "prepare"); err != nil {
		return nil, err
	}
	partita := filepath.Join(dir, "bin", "partita")
	if _, err := run("", "go", "build", "-o", partita, "github.com/partita-etl/partita/cmd/partita"); err != nil {
		return nil, err
	}
	programs := []program{{"partita", []string{partita, "apply"}}, {"duckdb", []string{self, "-dir", dir, "-child"}}}
	if _, err := run("", python, "-c", "import polars"); err == nil {
		programs = append(programs, program{"polars", []string{python, "polars_peer.py"}})
	} else {
		log.Printf("%s has no Polars, so DuckDB is the only peer.", python)
	}
	return programs, nil
}

func compare(dir, scale, python string, jobs []string, runs int) error {
	programs, err := contenders(dir, scale, python)
	if err != nil {
		return err
	}
	fmt.Println("| Job | Partita s | DuckDB s | Polars s | Faster peer / Partita | Partita MiB | DuckDB MiB |\n|---|--:|--:|--:|--:|--:|--:|")
	logSum := 0.0
	for _, job := range jobs {
		peers := programs
		if !slices.Contains(coreJobs, job) {
			peers = programs[:2]
		}
		timings, err := timeJob(dir, job, peers, runs)
		if err != nil {
			return err
		}
		ours, best, polars := timings[0].median(), timings[1].median(), "-"
		if len(timings) > 2 {
			best, polars = min(best, timings[2].median()), fmt.Sprintf("%.2f", timings[2].median())
		}
		logSum += math.Log(best / ours)
		fmt.Printf("| %s | %.2f | %.2f | %s | %.1fx | %d | %d |\n", job, ours, timings[1].median(), polars, best/ours, timings[0].peak>>20, timings[1].peak>>20)
	}
	fmt.Printf("\nGeometric mean: %.1fx\n", math.Exp(logSum/float64(len(jobs))))
	return nil
}

// timeJob lets the programs take turns. The first round warms the page cache and checks the rows, and is not counted.
func timeJob(dir, job string, programs []program, runs int) ([]timing, error) {
	timings := make([]timing, len(programs))
	for round := 0; round <= runs; round++ {
		for i, p := range programs {
			start := time.Now()
			state, err := run(dir, append(slices.Clone(p.command), job)...)
			if err != nil {
				return nil, err
			}
			if round > 0 {
				timings[i] = timing{append(timings[i].seconds, time.Since(start).Seconds()), max(timings[i].peak, peakMemory(state))}
			}
		}
		if round == 0 {
			if err := checkRows(dir, job); err != nil {
				return nil, err
			}
		}
		for _, p := range programs {
			if err := os.Remove(filepath.Join(dir, p.name, outputOf(job))); err != nil {
				return nil, err
			}
		}
	}
	return timings, nil
}
