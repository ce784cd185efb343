package jobs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

type placedRow struct{ id, key, partition int }

const (
	placedRows = 600
	partitions = 4
)

// place runs rows through a partitioner and a collector, and returns them as written, each with its partition,
// to which any further values are added.
func place(t *testing.T, partitioner, collector string, value ...string) (rows []placedRow) {
	dir, input := t.TempDir(), "id,key\n"
	for id := range placedRows {
		input += fmt.Sprintf("%d,%d\n", id, id*7%53-10)
	}
	harness.Write(t, dir, "in.csv", input)
	harness.Write(t, dir, "main.hcl", fmt.Sprintf(`
schema "row" {
  id  = int64
  key = int64
}
job "main" {
  source "file" "rows" {
    path   = "in.csv"
    schema = schema.row
  }
  stage "transformer" "placed" {
    input     = source.rows
    partition = %s
    columns { partition = %q }
  }
  target "file" "out" {
    input   = stage.placed
    collect = %s
    path    = "out.csv"
  }
}`, partitioner, strings.Join(append(value, "partition_number()"), " + "), collector))
	_, err := harness.Apply(t, dir, "main", harness.Setting{Partitions: partitions, Tuning: flow.Tuning{Workers: partitions, BatchRows: 7, ChunkBytes: 500}})
	harness.Must(t, err)
	for _, line := range strings.Fields(harness.Read(t, dir, "out.csv"))[1:] {
		var row placedRow
		_, err := fmt.Sscanf(line, "%d,%d,%d", &row.id, &row.key, &row.partition)
		harness.Must(t, err)
		rows = append(rows, row)
	}
	if len(rows) != placedRows {
		t.Fatalf("%d rows, want %d", len(rows), placedRows)
	}
	return rows
}

func TestPartitioners(t *testing.T) {
	for partitioner, c := range map[string]struct {
		leastRows int // in any partition
		holds     func(a, b placedRow) bool
	}{
		`hash("key")`:    {50, func(a, b placedRow) bool { return a.key != b.key || a.partition == b.partition }},
		`modulus("key")`: {100, func(a, _ placedRow) bool { return a.partition == (a.key+100*partitions)%partitions }},
		`range("key")`:   {50, func(a, b placedRow) bool { return a.key > b.key || a.partition <= b.partition }},
		`round_robin`:    {140, nil},
		`random`:         {100, nil},
		`same`:           {50, nil},
		`single`:         {0, func(a, _ placedRow) bool { return a.partition == 0 }},
	} {
		t.Run(partitioner, func(t *testing.T) {
			rows, sizes := place(t, partitioner, "gather"), make([]int, partitions)
			for i, a := range rows {
				if sizes[a.partition]++; a.id != i {
					t.Fatalf("row %d has id %d: gather must keep source order", i, a.id)
				}
				if c.holds != nil && slices.ContainsFunc(rows, func(b placedRow) bool { return !c.holds(a, b) }) {
					t.Fatalf("%+v is misplaced", a)
				}
			}
			if slices.Min(sizes) < c.leastRows {
				t.Errorf("the partitions have %v rows", sizes)
			}
		})
	}
}

// Numbering and totals make the rows leave their partitions, which they must still know.
func TestARowKeepsItsPartitionNumber(t *testing.T) {
	for _, other := range []string{"0 * row_number()", "max(partition_number())", "0 * first(id)"} {
		for _, row := range place(t, "single", "gather", other) {
			if row.partition != 0 {
				t.Fatalf("with %s, %+v is not in the single partition", other, row)
			}
		}
	}
	for _, row := range place(t, `modulus("id")`, "gather", "0 * row_number()") {
		if row.partition != row.id%partitions {
			t.Fatalf("%+v is misplaced", row)
		}
	}
}

func TestCollectors(t *testing.T) {
	// modulus("id") puts row i at place i/4 of partition i%4, so both orders follow from the ids.
	for collector, idAt := range map[string]func(int) int{
		"ordered":     func(i int) int { return i%(placedRows/partitions)*partitions + i/(placedRows/partitions) },
		"round_robin": func(i int) int { return i },
	} {
		for i, row := range place(t, `modulus("id")`, collector) {
			if row.id != idAt(i) {
				t.Fatalf("%s: row %d has id %d, want %d", collector, i, row.id, idAt(i))
			}
		}
	}
	// With uneven partitions, each turn takes one row from every partition that has any left.
	turns := map[int]int{}
	var order []int
	for _, row := range place(t, `hash("key")`, "round_robin") {
		order = append(order, turns[row.partition]*partitions+row.partition)
		turns[row.partition]++
	}
	if !slices.IsSorted(order) {
		t.Errorf("round_robin did not take turns: %v", order)
	}
}
