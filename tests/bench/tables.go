package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// heading starts a Markdown table whose columns, but for the first, hold numbers.
func heading(columns ...string) {
	fmt.Printf("| %s |\n|---|%s\n", strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-1))
}

func (b *bench) againstPeers(jobs []string) error { return b.against("duckdb", jobs) }

func (b *bench) againstOracle() error {
	return b.against("oracle", slices.Concat(coreJobs[:len(coreJobs)-1], jobsIn("stages"), jobsIn("functions")))
}

// against times jobs beside DuckDB, which runs the SQL of a kind of child, and beside Polars if there is one.
func (b *bench) against(child string, jobs []string) error {
	if jobs = b.chosen(jobs); b.polars != nil {
		heading("Job", "Partita s", "DuckDB s", "Polars s", "Faster peer / Partita", "Partita MiB", "DuckDB MiB")
	} else {
		heading("Job", "Partita s", "DuckDB s", "DuckDB / Partita", "Partita MiB", "DuckDB MiB")
	}
	logSum, compared := 0.0, 0.0
	for _, job := range jobs {
		commands := []command{b.apply(job), b.duckDB.with(child, job)}
		if b.polars != nil {
			commands = append(commands, b.polars.with(job))
		}
		timings, err := b.takeTurns(b.dir, func() error { return checkRows(b.dir, job) }, commands...)
		if err != nil && b.memory != "" && strings.Contains(err.Error(), "Out of Memory Error") {
			if err = b.alone(child, job); err == nil {
				continue
			}
		}
		if err != nil {
			return err
		}
		best, seconds := math.Inf(1), ""
		for i, t := range timings {
			if seconds += fmt.Sprintf(" %.2f |", t.seconds); i > 0 {
				best = min(best, t.seconds)
			}
		}
		logSum, compared = logSum+math.Log(best/timings[0].seconds), compared+1
		fmt.Printf("| %s |%s %.1fx | %d | %d |\n", job, seconds, best/timings[0].seconds, timings[0].peak, timings[1].peak)
	}
	if compared > 0 {
		fmt.Printf("\nGeometric mean: %.1fx\n", math.Exp(logSum/compared))
	}
	return nil
}

// alone times a job that DuckDB cannot do under the memory limit. It checks the rows without one.
func (b *bench) alone(child, job string) error {
	t, err := b.takeTurns(b.dir, func() error {
		if _, err := b.duckDB.with(child, "-memory", "", job).run(b.dir); err != nil {
			return err
		}
		return checkRows(b.dir, job)
	}, b.apply(job))
	if err == nil {
		fmt.Printf("| %s | %.2f | out of memory | | %d | |\n", job, t[0].seconds, t[0].peak)
	}
	return err
}

func (b *bench) scaling() error {
	heading("Job", "1 partition s", "2 partitions s", "64 partitions s", "1 / 2", "64 / 2")
	for _, job := range b.chosen(coreJobs) {
		t, err := b.takeTurns(b.dir, nil, b.apply(job, "--partitions", "1"), b.apply(job, "--partitions", "2"), b.apply(job, "--partitions", "64"))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %.2fx | %.2fx |\n", job, t[0].seconds, t[1].seconds, t[2].seconds, t[0].seconds/t[1].seconds, t[2].seconds/t[1].seconds)
	}
	return nil
}

// growth times each job on ten times the data too.
func (b *bench) growth() error {
	scale, err := strconv.ParseFloat(b.scale, 64)
	if err != nil {
		return err
	}
	tenfold := filepath.Join(b.dir, ".tenfold")
	if _, err := b.duckDB.with("prepare", "-dir", tenfold, "-scale", fmt.Sprint(10*scale)).run(""); err != nil {
		return err
	}
	heading("Job", "s", "Tenfold s", "Time per row", "MiB", "Tenfold MiB")
	for _, job := range b.chosen(coreJobs) {
		var t []timing
		for _, dir := range []string{b.dir, tenfold} {
			timings, err := b.takeTurns(dir, nil, b.apply(job))
			if err != nil {
				return err
			}
			t = append(t, timings...)
		}
		fmt.Printf("| %s | %.2f | %.2f | %.2fx | %d | %d |\n", job, t[0].seconds, t[1].seconds, t[1].seconds/t[0].seconds/10, t[0].peak, t[1].peak)
	}
	return nil
}

func (b *bench) rejects() error {
	rejecting := func(file, parts string) command {
		return b.apply("rejecting", "--set", "file="+file, "--set", "parts="+parts)
	}
	t, err := b.takeTurns(b.dir, nil, rejecting("priced", "3"), rejecting("spoilt", "3"), rejecting("priced", "1"))
	if err != nil {
		return err
	}
	heading("Rejected", "s", "Speed beside none")
	for i, name := range []string{"none", "half, by the source", "half, by an expression"} {
		fmt.Printf("| %s | %.2f | %.2fx |\n", name, t[i].seconds, t[0].seconds/t[i].seconds)
	}
	return nil
}
