package oracle

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/apply/verdict"
	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/tests/harness"
)

const pricing = `
schema "sale" { amount = decimal(6, 3) }
job "main" {
  source "file" "sales" {
    path      = "in.csv"
    schema    = schema.sale
    on_reject = "fail"
  }
  stage "transformer" "priced" {
    input = source.sales
    columns { amount = "round(amount, 2)" }
  }
  stage "assert" "sound" {
    input    = stage.priced
    min_rows = 2
  }
  target "file" "out" {
    input = stage.sound
    path  = "out.csv"
  }
}`

// A run of a slightly different job stands in for an engine with a bug.
func TestAWrongEngineIsCaught(t *testing.T) {
	oracle := harness.Oracle(t)
	for name, c := range map[string]struct {
		written, run [2]string // each replaces some text of the job
		want         verdict.Difference
	}{
		"rounding": {run: [2]string{"2)", "2, 'half_even')"}, want: verdict.Difference{
			Stage: "stage.priced", Link: "stage.priced", Cause: "rows that only the engine has: 1; only DuckDB: 1",
			Columns: []string{"amount"}, Engine: []string{"0.12"}, Oracle: []string{"0.13"}, Trial: 1,
		}},
		"order": {run: [2]string{`path  =`, "sort = [\"amount\"]\npath ="}, want: verdict.Difference{
			Stage: "target.out", Link: "target.out", Cause: "the rows are the same, but their order differs from row 1 on",
			Columns: []string{"amount"}, Engine: []string{"0.13", "1.00"}, Oracle: []string{"1.00", "0.13"}, Trial: 1,
		}},
		"a needless failure": {run: [2]string{"min_rows = 2", "min_rows = 3"}, want: verdict.Difference{
			Stage: "stage.sound", Trial: 1,
			Cause: `the engine failed, for a cause that DuckDB does not find: stage.sound: the check "min_rows" failed: count() is 2, but must be at least 3`,
		}},
		"a missed failure": {written: [2]string{"min_rows = 2", "min_rows = 3"}, want: verdict.Difference{
			Stage: "stage.sound", Cause: `the engine ran the job, but DuckDB says that it must fail: stage.sound: the check "min_rows" failed`, Trial: 1,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			harness.Write(t, dir, "in.csv", "amount\n1\n0.125\n")
			var trials []verify.Trial
			for _, change := range [][2]string{c.written, c.run} {
				harness.Write(t, dir, "main.hcl", strings.Replace(pricing, change[0], change[1], 1))
				trials = append(trials, harness.Trial(t, dir, "main", harness.Settings[1]))
			}
			found, err := oracle.Compare(t.Context(), dir, nil, trials...)
			harness.Must(t, err)
			if difference := cmp.Diff(&c.want, found.Difference); difference != "" {
				t.Errorf("(-want +got):\n%s", difference)
			}
		})
	}
}
