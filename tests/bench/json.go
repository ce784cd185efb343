package main

import (
	"os"
	"path/filepath"
)

// jsonAndParquet times reading each of the two into CSV.
func (b *bench) jsonAndParquet() error {
	if _, err := b.duckDB.with("convert").run(""); err != nil {
		return err
	}
	return b.againstPeers(jobsIn("json"))
}

// convertLineitem has DuckDB write the suite's inputs, unless they are newer than the data.
func convertLineitem(dir string) error {
	data, err := os.Stat(filepath.Join(dir, "data", "scale"))
	if err != nil {
		return err
	}
	if last, err := os.Stat(filepath.Join(dir, "data", "by_duckdb.parquet")); err == nil && last.ModTime().After(data.ModTime()) {
		return nil
	}
	return runDuckDB(dir, "", []string{"sql/_sources.sql", "sql/json/_data.sql"})
}
