package main

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func checkSets(t *testing.T, dir string) {
	_, err := harness.Apply(t, dir, "store", harness.Setting{Partitions: 3})
	harness.Must(t, err)
	for _, pair := range setPairs {
		for _, job := range pair {
			_, err := harness.Apply(t, dir, job, harness.Setting{Partitions: 2})
			harness.Must(t, err)
		}
		harness.Must(t, checkPair(dir, pair))
	}
}
