package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

//go:embed spark_peer.py
var sparkScript []byte

// sparkTiming is the median seconds of a job on local Spark.
type sparkTiming struct {
	whole   float64 // from the start of Python
	started float64 // from when the JVM and its session are up
}

// spark times join and sort on two cores: in Partita, exported to Spark, and as one would write them in PySpark.
func (b *bench) spark() error {
	heading("Job", "Partita s", "Exported s", "Less the JVM's start", "PySpark s", "Less the JVM's start")
	for _, job := range b.chosen([]string{"join", "sort"}) {
		if _, err := b.partita.with("export", "spark", job, "--out", ".exported", "--force").run(b.dir); err != nil {
			return err
		}
		ours, err := b.takeTurns(b.dir, func() error { return b.checkAgainstDuckDB(job) }, b.apply(job))
		if err != nil {
			return err
		}
		exported, err := b.onSpark("exported", job, func() error { return b.checkAgainstDuckDB(job) })
		if err != nil {
			return err
		}
		peer, err := b.sparkPeer(job)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.1f | %.1f | %.1f | %.1f |\n", job, ours[0].seconds, exported.whole, exported.started, peer.whole, peer.started)
	}
	return nil
}

// sparkPeer times the hand-written PySpark of join or sort on local[2], and checks its rows.
func (b *bench) sparkPeer(job string) (sparkTiming, error) {
	return b.onSpark("peer", job, func() error {
		if err := joinParts(filepath.Join(b.dir, "spark", job), filepath.Join(b.dir, "partita", job+".csv")); err != nil {
			return err
		}
		return b.checkAgainstDuckDB(job)
	})
}

func (b *bench) checkAgainstDuckDB(job string) error {
	if _, err := b.duckDB.with("duckdb", job).run(b.dir); err != nil {
		return err
	}
	return checkRows(b.dir, job)
}

func (b *bench) onSpark(kind, job string, check func() error) (t sparkTiming, _ error) {
	python, times := os.Getenv("PARTITA_TEST_PYSPARK"), filepath.Join(b.dir, "spark-seconds")
	if python == "" {
		return t, errors.New("this needs PySpark; put PARTITA_SERVERS=spark .ci/servers before the command")
	}
	if err := errors.Join(write(filepath.Join(b.dir, "spark_peer.py"), sparkScript), write(times, nil)); err != nil {
		return t, err
	}
	afresh := *b
	afresh.beforeEach = func() error { return os.RemoveAll(filepath.Join(b.dir, "spark")) }
	whole, err := afresh.takeTurns(b.dir, check, command{"env", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "PYSPARK_PYTHON=" + python, python, "spark_peer.py", kind, job})
	text, readErr := os.ReadFile(times)
	if err := errors.Join(err, readErr, afresh.beforeEach()); err != nil {
		return t, err
	}
	var started []float64
	for _, line := range strings.Fields(string(text))[1:] { // the first round is not counted
		seconds, err := strconv.ParseFloat(line, 64)
		if err != nil {
			return t, err
		}
		started = append(started, seconds)
	}
	slices.Sort(started)
	return sparkTiming{whole[0].seconds, started[len(started)/2]}, nil
}

// joinParts makes one file, with one header, of those that Spark has written to a folder.
func joinParts(folder, path string) error {
	parts, _ := filepath.Glob(filepath.Join(folder, "part-*.csv"))
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	for i, part := range parts {
		in, openErr := os.Open(part)
		if openErr != nil {
			return errors.Join(openErr, out.Close())
		}
		text := bufio.NewReader(in)
		if i > 0 {
			_, _ = text.ReadString('\n') // the copy meets any error again
		}
		_, copyErr := io.Copy(out, text)
		err = errors.Join(err, copyErr, in.Close())
	}
	return errors.Join(err, out.Close())
}
