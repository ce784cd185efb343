// Command bench times Partita beside DuckDB and, if Python has it, Polars.
// Run it from the repository: go run ./tests/bench
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// bench is one run of the benchmark.
type bench struct {
	dir, memory, scale      string
	runs                    int
	only                    []string
	partita, duckDB, polars command      // polars may be nil
	beforeEach              func() error // if set, it readies each run, and is not timed
}

var suites = map[string]func(*bench) error{
	"core":      func(b *bench) error { return b.againstPeers(coreJobs) },
	"stages":    func(b *bench) error { return b.againstPeers(jobsIn("stages")) },
	"functions": func(b *bench) error { return b.againstPeers(jobsIn("functions")) },
	"untidy":    func(b *bench) error { return b.againstPeers(jobsIn("untidy")) },
	"json":      converted("json"),
	"text":      converted("text"),
	"mainframe": (*bench).mainframe,
	"oracle":    (*bench).againstOracle,
	"scaling":   (*bench).scaling,
	"growth":    (*bench).growth,
	"rejects":   (*bench).rejects,
	"databases": (*bench).databases,
	"cluster":   (*bench).cluster,
	"compare":   (*bench).compare,
	"messages":  (*bench).messages,
	"rest":      (*bench).rest,
	"mysql":     (*bench).mysql,
	"odbc":      (*bench).odbc,
	"hive":      (*bench).hive,
	"sets":      (*bench).sets,
	"spark":     (*bench).spark,
	"stores":    (*bench).stores,
	"commands":  (*bench).commands,
}

func defaultDir() string { return filepath.Join(os.TempDir(), "partita-bench") }

func main() {
	b := &bench{}
	flag.StringVar(&b.dir, "dir", defaultDir(), "where data and outputs go; scale 1 needs 5 GB")
	flag.StringVar(&b.memory, "memory", "", "a memory limit for Partita and DuckDB, such as 128MiB")
	flag.IntVar(&b.runs, "runs", 5, "runs of each job by each program")
	flag.StringVar(&b.scale, "scale", "1", "the TPC-H scale factor")
	suite := flag.String("suite", "core", "one of "+strings.Join(slices.Sorted(maps.Keys(suites)), ", "))
	jobs := flag.String("jobs", "", "only these of the suite's jobs, with commas between")
	python := flag.String("python", "python3", "a Python that may have Polars")
	child := flag.String("child", "", "for the benchmark's own use: prepare, convert, duckdb, rabbit, amqp1 or oracle")
	flag.Parse()
	log.SetFlags(0)
	var err error
	b.dir, err = filepath.Abs(b.dir)
	b.runs, b.only = max(b.runs, 1), strings.FieldsFunc(*jobs, func(r rune) bool { return r == ',' })
	switch {
	case err != nil:
	case *child == "prepare":
		err = prepare(b.dir, b.scale, *suite)
	case *child == "duckdb":
		err = duckDBJob(b.dir, flag.Arg(0), b.memory)
	case *child == "convert":
		err = convert(b.dir, flag.Arg(0))
	case *child == "rabbit":
		err = rabbit(flag.Arg(0))
	case *child == "amqp1":
		err = rabbitByAMQP1(context.Background(), flag.Arg(0))
	case *child == "oracle":
		err = oracleJob(b.dir, flag.Arg(0))
	case suites[*suite] == nil:
		err = fmt.Errorf("there is no suite %q; see -help", *suite)
	default:
		if err = b.setUp(*suite, *python); err == nil {
			err = suites[*suite](b)
		}
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) setUp(suite, python string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// In a child, because a child's peak memory starts from its parent's.
	b.partita, b.duckDB = command{filepath.Join(b.dir, "bin", "partita")}, command{self, "-dir", b.dir, "-memory", b.memory, "-child"}
	if _, err := b.duckDB.with("prepare", "-scale", b.scale, "-suite", suite).run(""); err != nil {
		return err
	}
	if _, err := (command{"go", "build", "-o", b.partita[0], "github.com/partita-etl/partita/cmd/partita"}).run(""); err != nil {
		return err
	}
	if suite != "core" || b.memory != "" { // Polars has no memory limit
		return nil
	}
	if _, err := (command{python, "-c", "import polars"}).run(""); err == nil {
		b.polars = command{python, "polars_peer.py"}
	} else {
		log.Printf("%s has no Polars, so DuckDB is the only peer.", python)
	}
	return nil
}

func (b *bench) chosen(jobs []string) []string {
	return slices.DeleteFunc(slices.Clone(jobs), func(job string) bool { return len(b.only) > 0 && !slices.Contains(b.only, job) })
}

func (b *bench) apply(job string, flags ...string) command {
	if b.memory != "" {
		flags = append(flags, "--memory", b.memory)
	}
	return b.partita.with("apply", job).with(flags...)
}
