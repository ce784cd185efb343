// Package tpch checks examples/tpch against the benchmark's answers.
package tpch

import (
	"database/sql"
	"encoding/csv"
	"flag"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

var (
	scale = flag.Float64("scale", 0.01, "the scale factor: 0.01, 0.1 or 1")
	links = flag.Bool("links", true, "also compare every link with the oracle's")
)

func TestAnswers(t *testing.T) {
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("../../examples/tpch")))
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	defer func() { harness.Must(t, db.Close()) }()
	_, err = db.ExecContext(t.Context(), fmt.Sprintf("CALL dbgen(sf = %g); EXPORT DATABASE '%s/data' (HEADER)", *scale, strings.ReplaceAll(dir, "'", "''")))
	harness.Must(t, err)
	oracle := harness.Oracle(t)
	for query := 1; query <= 22; query++ {
		job := fmt.Sprintf("q%02d", query)
		t.Run(job, func(t *testing.T) {
			var answer string
			harness.Must(t, db.QueryRowContext(t.Context(), "SELECT answer FROM tpch_answers() WHERE query_nr = ? AND scale_factor = ?", query, *scale).Scan(&answer))
			for _, setting := range []harness.Setting{{}, {Partitions: 7, Tuning: flow.Tuning{Workers: 4, BatchRows: 100}, Unoptimized: true}} {
				_, err := harness.Apply(t, dir, job, setting)
				harness.Must(t, err)
				compare(t, harness.Read(t, dir, "out/"+job+".csv"), answer)
			}
			if *links {
				harness.Verify(t, oracle, dir, job, harness.Settings[1])
			}
		})
	}
}

func compare(t *testing.T, written, answer string) {
	got, want := strings.Split(written, "\n")[1:], strings.Split(answer, "\n")[1:]
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got)-1, len(want)-1)
	}
	for i, line := range got {
		fields := []string{""} // a lone null
		if line != "" {
			var err error
			fields, err = csv.NewReader(strings.NewReader(line)).Read()
			harness.Must(t, err)
		}
		if !slices.EqualFunc(fields, strings.Split(want[i], "|"), agree) {
			t.Fatalf("row %d is %s, want %s", i+1, line, want[i])
		}
	}
}

// agree allows only for the answers' quotients being floats, and ours having ten places.
func agree(got, want string) bool {
	a, isNumber := new(big.Rat).SetString(got)
	b, alsoNumber := new(big.Rat).SetString(want)
	if !isNumber || !alsoNumber {
		return got == want || got == "" && want == "NULL"
	}
	return a.Abs(a.Sub(a, b)).Cmp(big.NewRat(1, 1e9)) < 0
}
