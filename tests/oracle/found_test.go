package oracle

import (
	"slices"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// TestFaultsThatGeneratedJobsFound holds small jobs whose faults need the optimizer off, spilling, the checkers or DuckDB to show.
func TestFaultsThatGeneratedJobsFound(t *testing.T) {
	joined := func(values string, statements ...string) []string {
		return []string{
			block(`source "row_generator" "rows"`, "rows = 30", named("column", "a", "type = int64", values)),
			block(`stage "join" "joined"`, append(statements, "inputs = [source.rows, source.rows]", `keys = ["a"]`)...),
		}
	}
	bySort := func() []string {
		return joined("step = 1", `partition = range("a")`, `sort = [desc("a")]`, `method = "sort"`)
	}
	exported := func(format string) []string {
		return []string{
			block(`source "file" "rows"`, `path = "bad.csv"`, "schema = schema.one"),
			block(`stage "column_export" "next"`, "input = source.rows.rejects", `column = "text"`, `columns = ["record"]`, `on_reject = "drop"`, format),
			block(`target "file" "good"`, "input = source.rows", `path = "good.csv"`),
		}
	}
	for name, stages := range map[string][]string{
		"a join by sort keeps its claim through an exchange": append(bySort(),
			block(`stage "assert" "next"`, "input = stage.joined", "rows = 30")),
		"a join by sort keeps its claim where its rows are numbered": append(bySort(),
			block(`stage "transformer" "next"`, "input = stage.joined", "keys = []", block("columns", `n = "row_number()"`, `m = "n0"`),
				named("variable", "n0", `initial = "0"`, `value = "n0 + a"`))),
		"equal rows keep their order once a variable tells them apart": append(joined("values = [1, 2]"),
			block(`stage "transformer" "next"`, "input = stage.joined", "partition = single", `sort = ["a"]`, "keys = []",
				named("variable", "count", `initial = "0"`, `value = "count + 1"`), block("columns", `n = "count"`))),
		"a pair is partitioned by its key, not by another name for it": {
			block(`source "row_generator" "rows"`, "rows = 30", named("column", "a", "type = int64")),
			block(`stage "copy" "renamed"`, "input = source.rows", `rename = { b = "a" }`),
			block(`stage "join" "joined"`, "inputs = [source.rows, stage.renamed]", `keys = { a = "b" }`),
			block(`stage "change_capture" "next"`, "before = stage.joined", "after = stage.renamed", `keys = ["b"]`, `keep = ["copy"]`),
		},
		"coalesce pads a constant that stands beside a char": {
			block(`source "row_generator" "rows"`, "rows = 3", named("column", "a", "type = nullable(char(4))", `values = ["y"]`, "nulls = 100")),
			block(`stage "transformer" "next"`, "input = source.rows", block("columns", `b = "coalesce(a, 'x', upper(a))"`, `c = "coalesce(nil, nil, a, 'x')"`)),
		},
		"a target's rejects are partitioned as it says, whatever its collector": {
			block(`source "row_generator" "rows"`, "rows = 30", named("column", "a", "type = nullable(int64)", "nulls = 100"), named("column", "b", "type = int64")),
			block(`stage "copy" "hashed"`, "input = source.rows", `partition = hash("b")`),
			block(`target "file" "whole"`, "input = stage.hashed", `partition = modulus("b")`, `collect = ordered`, `path = "whole.csv"`, "schema = schema.one"),
			block(`stage "copy" "next"`, "input = target.whole.rejects"),
		},
		"JSON refuses a record that is not UTF-8": exported(`format = "json"`),
		"XML refuses a record that is not UTF-8":  exported(`format = "xml"`),
	} {
		t.Run(name, func(t *testing.T) {
			spilling := harness.Setting{Partitions: 3, Unoptimized: true}
			spilling.BatchRows, spilling.SpillBytes = 7, 100
			j := &job{settings: []harness.Setting{{Partitions: 3, Unoptimized: true}, spilling, {Partitions: 1}}}
			j.stages = slices.Concat(stages, []string{block(`target "file" "out"`, "input = stage.next", `path = "out.csv"`)})
			j.schemas = []string{block(`schema "one"`, "a = int64")}
			dir := t.TempDir()
			harness.Write(t, dir, "bad.csv", "a\n1\nx\n\xff\n")
			trials, err := j.trials()
			harness.Must(t, err)
			found, err := harness.Oracle(t).Compare(t.Context(), dir, nil, trials...)
			if problem := harness.Disagreement(found, err, j.settings); problem != "" || found.Failure != nil {
				t.Error(problem, found.Failure)
			}
		})
	}
}
