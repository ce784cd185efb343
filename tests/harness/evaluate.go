package harness

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
)

const evaluatingJob = `
schema "row" {
  n = int64
  %s
}
job "main" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    header    = false
    on_reject = "fail"
  }
  stage %q "computed" {
    input = source.rows
    columns { value = %q }
  }
  stage "transformer" "good" {
    input = stage.computed
    columns {
      n     = %q
      value = "string(value) ?? 'null'"
    }
  }
  stage "transformer" "bad" {
    input = stage.computed.rejects
    columns { value = "'rejected: ' + reject_reason" }
  }
  stage "funnel" "all" {
    inputs = [stage.good, stage.bad]
    select = ["n", "value"]
  }
  target "file" "out" {
    input  = stage.all
    sort   = ["n"]
    header = false
    path   = "out.csv"
  }
}`

// Evaluate runs an expression in a transformer or an aggregator. types lists those of the columns x, y and z,
// separated by semicolons, and each row is a line of CSV. It returns each value's text, "null" or "rejected: REASON".
func Evaluate(t testing.TB, kind, expression, types string, rows ...string) []string {
	t.Helper()
	var columns, input strings.Builder
	for i, columnType := range strings.Split(types, ";") {
		fmt.Fprintf(&columns, "%c = %s\n", "xyz"[i], columnType)
	}
	for i, row := range rows {
		fmt.Fprintf(&input, "%d,%s\n", i, row)
	}
	dir, number := t.TempDir(), "n"
	if kind == "aggregator" {
		number = "0"
	}
	Write(t, dir, "main.hcl", fmt.Sprintf(evaluatingJob, &columns, kind, expression, number))
	Write(t, dir, "in.csv", input.String())
	_, err := Apply(t, dir, "main", Setting{Partitions: 2})
	Must(t, err)
	records, err := csv.NewReader(strings.NewReader(Read(t, dir, "out.csv"))).ReadAll()
	Must(t, err)
	values := make([]string, len(records))
	for i, record := range records {
		values[i] = record[1]
	}
	return values
}
