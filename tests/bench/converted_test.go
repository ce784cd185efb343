package main

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestOtherFormatsGiveDuckDBsRows(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, prepare(dir, "0.002", "json"))
	harness.Must(t, convert(dir, "json"))
	harness.Must(t, convert(dir, "text"))
	for _, job := range append(jobsIn("json"), jobsIn("text")...) {
		harness.Must(t, duckDBJob(dir, job, ""))
		_, err := harness.Apply(t, dir, job, harness.Settings[1])
		harness.Must(t, err)
		harness.Must(t, checkRows(dir, job))
	}
}
