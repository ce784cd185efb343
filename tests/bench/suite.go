package main

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2"
)

//go:embed *.sql *.hcl polars_peer.py all:sql databases drivers rest mainframe messages stores
var suite embed.FS

// coreJobs have a Polars peer too.
var coreJobs = []string{"transform", "summary", "lookup", "join", "dedup", "sort", "changes", "running", "parquet"}

// jobsIn returns the jobs whose SQL is in a folder of sql/.
func jobsIn(folder string) (jobs []string) {
	paths, _ := fs.Glob(suite, "sql/"+folder+"/[a-z]*.sql")
	for _, p := range paths {
		jobs = append(jobs, strings.TrimSuffix(path.Base(p), ".sql"))
	}
	return jobs
}

func withDuckDB(use func(context.Context, *sql.Conn) error) error {
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	conn, err := db.Conn(context.Background())
	if err == nil {
		err = errors.Join(use(context.Background(), conn), conn.Close())
	}
	return errors.Join(err, db.Close())
}

// openLiteral returns a string literal that lacks its closing quote.
func openLiteral(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") }

// runDuckDB runs some settings, and then some of the suite's SQL files in dir. edits are pairs of old and new text.
func runDuckDB(dir, settings string, files []string, edits ...string) error {
	root := openLiteral(dir)
	_, types, values := wide()
	edit := strings.NewReplacer(append(edits, "'data/", root+"/data/", "'duckdb/", root+"/duckdb/", "'partita/", root+"/partita/", "WIDE_TYPES", types, "WIDE_VALUES", values)...)
	return withDuckDB(func(ctx context.Context, conn *sql.Conn) error {
		for _, name := range files {
			text, err := suite.ReadFile(name)
			if err != nil {
				return err
			}
			if _, err := conn.ExecContext(ctx, settings+edit.Replace(string(text))); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			settings = ""
		}
		return nil
	})
}

func duckDBJob(dir, job, memory string) error {
	files, settings := []string{"sql/_sources.sql", "sql/" + job + ".sql"}, ""
	if found, _ := fs.Glob(suite, "sql/*/"+job+".sql"); len(found) > 0 {
		files[1] = found[0]
	}
	if path.Dir(files[1]) == "sql/untidy" {
		files[0] = "sql/untidy/_sources.sql"
	}
	if memory != "" {
		settings = "SET memory_limit = " + openLiteral(memory) + "'; SET temp_directory = " + openLiteral(filepath.Join(dir, ".spill")) + "';"
	}
	return runDuckDB(dir, settings, files)
}

func write(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// prepare lays the jobs out in dir, and generates a suite's data unless that is there at this scale.
func prepare(dir, scale, suiteName string) error {
	// The dot keeps 5,000 folders out of every other job's search for .hcl files.
	for _, folder := range append([]string{"data/.untidy"}, outputFolders...) {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
			return err
		}
	}
	schema, _, _ := wide()
	err := write(filepath.Join(dir, "wide.hcl"), []byte(schema))
	names, _ := fs.Glob(suite, "*.hcl")
	for _, name := range append(names, "polars_peer.py") {
		text, readErr := suite.ReadFile(name)
		err = errors.Join(err, readErr, write(filepath.Join(dir, name), text))
	}
	generator, stamp := "data.sql", filepath.Join(dir, "data", "scale")
	if suiteName == "untidy" || suiteName == "rejects" {
		generator, stamp = "untidy.sql", filepath.Join(dir, "data", ".untidy", "scale")
	}
	if made, _ := os.ReadFile(stamp); err != nil || string(made) == scale || suiteName == "commands" {
		return err
	}
	if err := runDuckDB(dir, "SET temp_directory = "+openLiteral(filepath.Join(dir, ".spill"))+"';", []string{generator}, "sf = 1", "sf = "+scale, "1 /* sf */", scale); err != nil {
		return err
	}
	return write(stamp, []byte(scale))
}
