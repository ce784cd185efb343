package jobs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

// generatedJob writes a job whose stages read source.rows, and returns its folder.
func generatedJob(t testing.TB, rows int, note, stages string) string {
	dir := t.TempDir()
	harness.Write(t, dir, "main.hcl", fmt.Sprintf(`
schema "row" {
  id     = int64
  amount = decimal(12, 2)
  tax    = decimal(12, 2)
  note   = string
}
job "main" {
  source "row_generator" "rows" {
    rows = %d
    column "id" { type = int64 }
    column "amount" {
      type   = decimal(12, 2)
      method = "random"
      limit  = 100000
    }
    column "tax" { type = decimal(12, 2) }
    column "note" {
      type   = string
      values = [%q]
    }
  }
%s
}`, rows, note, stages))
	return dir
}

// block writes a stage from attributes that are separated by semicolons.
func block(kind, name, input, attributes string) string {
	return fmt.Sprintf("stage %q %q {\ninput = %s\n%s\n}\n", kind, name, input, strings.ReplaceAll(attributes, "; ", "\n"))
}

// The rows here take up 200 MB, and each unit of them is more than a worker keeps while it waits for its turn.
func TestCountingStagesHoldLittleOfTheirInput(t *testing.T) {
	const rows, memory = 100_000, 100 << 20
	dir := generatedJob(t, rows, strings.Repeat("x", 2000),
		block("surrogate_key", "keyed", "source.rows", `column = "key"`)+
			block("tail", "last", "stage.keyed", `rows = 2`)+
			block("head", "highest", "stage.keyed", `sort = [desc("key")]; rows = 1`)+
			block("assert", "gap_free", "stage.keyed", `total "misnumbered" {; value = "sum(key == id && length(note) == 2000 ? 0 : 1)"; equals = "0"; }`)+
			block("peek", "tail", "stage.last", `columns = ["key"]`)+
			block("peek", "head", "stage.highest", `columns = ["key"]`))
	setting := harness.Setting{Partitions: 2, Tuning: flow.Tuning{Workers: 2}}
	report, err := apply.Run(t.Context(), harness.Plan(t, dir, "main", setting), apply.Options{Tuning: setting.Tuning, Dir: dir, Memory: memory})
	harness.Must(t, err)
	var keys []string
	for _, peek := range report.Peeks {
		for _, row := range peek.Rows {
			keys = append(keys, *row[0])
		}
	}
	if got, want := strings.Join(keys, " "), "99999 100000 100000"; got != want {
		t.Errorf("got the keys %s, want %s", got, want)
	}
}

func TestARecordTooLongForAStringIsRejected(t *testing.T) {
	dir := generatedJob(t, 1, strings.Repeat("&", 1000),
		block("transformer", "long", "source.rows", `columns { note = "repeat(note, 4000)" }`)+
			block("column_export", "it", "stage.long", `column = "doc"; format = "xml"`))
	if _, err := harness.Apply(t, dir, "main", harness.Settings[0]); err == nil || !strings.Contains(err.Error(), "[too_long]") {
		t.Errorf("got %v, want a too_long reject", err)
	}
}

// BenchmarkStages times each stage between a generator and a count of one column; "copy" is those two alone.
func BenchmarkStages(b *testing.B) {
	const rows = 1_000_000
	it := func(kind, attributes string) string { return block(kind, "it", "source.rows", attributes) }
	export := func(name, format string) string {
		return block("column_export", name, "source.rows", fmt.Sprintf(`column = "note"; format = %q`, format))
	}
	roundTrip := func(format string) string {
		return export("packed", format) + block("column_import", "it", "stage.packed", fmt.Sprintf(`column = "note"; format = %q; schema = schema.row`, format))
	}
	for _, c := range []struct{ name, stages string }{
		{"copy", it("copy", "")},
		{"surrogate_key", it("surrogate_key", `column = "key"`)},
		{"sample", it("sample", `percent = 10`)},
		{"head", it("head", `sort = [desc("amount")]`)},
		{"tail", it("tail", "")},
		{"assert_unique", it("assert", `unique = ["id"]`)},
		{"checksum", it("checksum", `exclude = ["note"]; column = "hash"`)},
		{"unpivot", it("unpivot", `column "value" { from = ["amount", "tax"] }`)},
		{"pivot", it("pivot", `partition = hash("id", "note"); sort = ["id", "note"]; keys = ["id", "note"]; columns = ["amount"]; size = 2`)},
		{"export_delimited", export("it", "delimited")},
		{"export_json", export("it", "json")},
		{"export_xml", export("it", "xml")},
		{"round_trip_delimited", roundTrip("delimited")},
		{"round_trip_json", roundTrip("json")},
		{"round_trip_xml", roundTrip("xml")},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := generatedJob(b, rows, "paid in full", c.stages+block("aggregator", "counted", "stage.it", `columns { n = "count(note)" }`))
			p := harness.Plan(b, dir, "main", harness.Setting{})
			b.ReportAllocs()
			for b.Loop() {
				_, err := apply.Run(b.Context(), p, apply.Options{Dir: dir})
				harness.Must(b, err)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

// There are more groups than a worker totals at once, so it puts rows off. The rows take up 100 MB, and the groups 1 MB.
func TestManyGroupsHoldLittleOfTheirInput(t *testing.T) {
	const groups, each = 1000, 100
	dir := generatedJob(t, groups*each, strings.Repeat("x", 1000),
		block("transformer", "keyed", "source.rows", `columns { k = "(id - 1) % 1000" }`)+
			block("aggregator", "totals", "stage.keyed",
				`keys = ["k"]; columns {; n = "count(note)"; a = "first(id)"; z = "last(id)"; s = "sum(id)"; d = "count_distinct(id % 3)"; }`)+
			block("filter", "right", "stage.totals", `where = "n == 100 && a == k + 1 && z == a + 99000 && s == 50 * (a + z) && d == 3"`)+
			block("aggregator", "counted", "stage.right", `columns { right = "count()" }`)+
			block("peek", "shown", "stage.counted", ""))
	setting := harness.Setting{Partitions: 2, Tuning: flow.Tuning{Workers: 2, BatchRows: 8}}
	report, err := apply.Run(t.Context(), harness.Plan(t, dir, "main", setting), apply.Options{Tuning: setting.Tuning, Dir: dir})
	harness.Must(t, err)
	if right := *report.Peeks[0].Rows[0][0]; right != "1000" || report.PeakMemory > 10<<20 {
		t.Errorf("%s groups are right, and the run held %d bytes", right, report.PeakMemory)
	}
}
