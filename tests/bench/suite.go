package main

import (
	"context"
	"database/sql"
	"embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/zeebo/xxh3"
)

//go:embed data.sql *.hcl polars_peer.py all:sql
var suite embed.FS

// coreJobs have a Polars peer too.
var coreJobs = []string{"transform", "summary", "lookup", "join", "dedup", "sort", "changes", "running", "parquet"}

// stageJobs returns the jobs of stages.hcl.
func stageJobs() (jobs []string) {
	entries, _ := suite.ReadDir("sql/stages")
	for _, entry := range entries {
		jobs = append(jobs, strings.TrimSuffix(entry.Name(), ".sql"))
	}
	return jobs
}

// runDuckDB runs some of the suite's SQL files in dir. edits are pairs of old and new text.
func runDuckDB(dir string, files []string, edits ...string) (err error) {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	root := "'" + strings.ReplaceAll(dir, "'", "''")
	edit := strings.NewReplacer(append(edits, "'data/", root+"/data/", "'duckdb/", root+"/duckdb/", "'partita/", root+"/partita/")...)
	for _, name := range files {
		text, err := suite.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := db.ExecContext(context.Background(), edit.Replace(string(text))); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func duckDBJob(dir, job string) error {
	folder := "sql/stages/"
	if slices.Contains(coreJobs, job) {
		folder = "sql/"
	}
	return runDuckDB(dir, []string{"sql/_sources.sql", folder + job + ".sql"})
}

// prepare lays the suite out in dir, and generates its data unless that is there at this scale.
func prepare(dir, scale string) error {
	for _, folder := range []string{"data", "duckdb", "polars"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	for _, name := range []string{"jobs.hcl", "stages.hcl", "polars_peer.py"} {
		text, err := suite.ReadFile(name)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o666)
		}
		if err != nil {
			return err
		}
	}
	stamp := filepath.Join(dir, "data", "scale")
	if made, _ := os.ReadFile(stamp); string(made) == scale {
		return nil
	}
	if err := runDuckDB(dir, []string{"data.sql"}, "sf = 1", "sf = "+scale); err != nil {
		return err
	}
	return os.WriteFile(stamp, []byte(scale), 0o666)
}

// digest stands for a file's header and rows.
type digest struct {
	header         string
	rows           int
	asSet, inOrder uint64
}

func digestOf(path string) (d digest, err error) {
	file, err := os.Open(path)
	if err != nil {
		return d, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	reader := csv.NewReader(file)
	reader.ReuseRecord = true
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return d, nil
		} else if err != nil {
			return d, err
		}
		row := strings.Join(fields, "\x00")
		if d.header == "" {
			d.header = row
			continue
		}
		d.rows, d.asSet, d.inOrder = d.rows+1, d.asSet+xxh3.HashString(row), xxh3.HashStringSeed(row, d.inOrder)
	}
}

// outputOf returns the name of the file that a job writes.
func outputOf(job string) string {
	if job == "parquet" {
		return "parquet.parquet"
	}
	return job + ".csv"
}

// checkRows fails unless Partita wrote DuckDB's rows; for sort and parquet, in order.
func checkRows(dir, job string) error {
	if job == "parquet" {
		return runDuckDB(dir, []string{"sql/_same_parquet.sql"})
	}
	want, wantErr := digestOf(filepath.Join(dir, "duckdb", job+".csv"))
	got, gotErr := digestOf(filepath.Join(dir, "partita", job+".csv"))
	if job != "sort" {
		want.inOrder, got.inOrder = 0, 0
	}
	if err := errors.Join(wantErr, gotErr); err != nil {
		return err
	}
	if got != want || want.rows == 0 {
		return fmt.Errorf("%s: Partita's %d rows are not DuckDB's %d", job, got.rows, want.rows)
	}
	return nil
}
