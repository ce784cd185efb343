package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"
)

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

// checkRows fails unless Partita wrote DuckDB's rows; for the sorts and parquet, in order.
func checkRows(dir, job string) error {
	if job == "parquet" {
		return runDuckDB(dir, "", []string{"sql/_same_parquet.sql"})
	}
	want, wantErr := digestOf(filepath.Join(dir, "duckdb", job+".csv"))
	got, gotErr := digestOf(filepath.Join(dir, "partita", job+".csv"))
	if job != "sort" && job != "untidy_sort" {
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
