package main

import (
	"os"
	"path/filepath"
)

// converted returns a suite that reads the data in other formats.
func converted(suite string) func(*bench) error {
	return func(b *bench) error {
		if _, err := b.duckDB.with("convert", suite).run(""); err != nil {
			return err
		}
		return b.againstPeers(jobsIn(suite))
	}
}

// convert has DuckDB write a suite's inputs, unless they are newer than the data.
func convert(dir, suite string) error {
	data, err := os.Stat(filepath.Join(dir, "data", "scale"))
	if err != nil {
		return err
	}
	stamp := filepath.Join(dir, "data", "converted_for_"+suite)
	if last, err := os.Stat(stamp); err == nil && last.ModTime().After(data.ModTime()) {
		return nil
	}
	if err := runDuckDB(dir, "", []string{"sql/_sources.sql", "sql/" + suite + "/_data.sql"}); err != nil {
		return err
	}
	return write(stamp, nil)
}
