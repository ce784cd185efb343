package main

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestJSONAndParquetGiveDuckDBsRows(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, prepare(dir, "0.002", "json"))
	harness.Must(t, convertLineitem(dir))
	for _, job := range jobsIn("json") {
		harness.Must(t, duckDBJob(dir, job, ""))
		_, err := harness.Apply(t, dir, job, harness.Settings[1])
		harness.Must(t, err)
		harness.Must(t, checkRows(dir, job))
	}
}
