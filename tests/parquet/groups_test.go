package parquet

import (
	"fmt"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	manyColumns = "id = int64\nkind = string\nnote = nullable(string)"
	manyRows    = "SELECT i AS id, 'kind ' || (i % 3) AS kind, if(i % 9 > 0, md5(i::VARCHAR), NULL) AS note FROM range(300000) AS t(i)"
)

func TestRowGroupsDoNotDependOnThePartitions(t *testing.T) {
	p := newProject(t)
	p.query("COPY (%s) TO '@/in.csv'", manyRows)
	p.copying("in.csv", manyColumns)
	p.apply(harness.Setting{Partitions: 1})
	p.wrote(manyRows)
	first := harness.Read(t, p.dir, "out.parquet")
	if p.apply(harness.Setting{Partitions: 7, Tuning: flow.Tuning{Workers: 7, BatchRows: 37}}); harness.Read(t, p.dir, "out.parquet") != first {
		t.Error("seven partitions wrote other bytes than one")
	}
	got := p.query(`SELECT string_agg(path_in_schema || ' ' || row_group_num_rows, ', ' ORDER BY row_group_id)
		FROM parquet_metadata('@/out.parquet') WHERE encodings LIKE '%%DICTIONARY%%'`)
	if want := "kind 131072, kind 131072, kind 37856"; got != want {
		t.Errorf("the dictionaries are those of %s, want %s", got, want)
	}
	// Units that start inside a row group, in the middle of its pages.
	harness.Write(t, p.dir, "in.parquet", first)
	p.copying("in.parquet", manyColumns)
	p.apply(harness.Setting{Partitions: 5, Tuning: flow.Tuning{Workers: 5, ChunkBytes: 50_002}})
	p.wrote(manyRows)
}

func TestRowGroupsShrinkToTheMemoryLimit(t *testing.T) {
	p := newProject(t)
	p.write("in.parquet", manyRows, "ROW_GROUP_SIZE 20000")
	p.copying("in.parquet", manyColumns)
	setting := harness.Setting{Partitions: 2, Tuning: flow.Tuning{Workers: 2}}
	_, err := apply.Run(t.Context(), harness.Plan(t, p.dir, "copy", setting), apply.Options{Tuning: setting.Tuning, Dir: p.dir, Memory: 12 << 20})
	harness.Must(t, err)
	p.wrote(manyRows)
}

func TestSortedRowsKeepTheirOrder(t *testing.T) {
	p := newProject(t)
	p.write("in.parquet", manyRows)
	p.copying("in.parquet", manyColumns, `sort = ["kind", desc("id")]`)
	p.apply(harness.Setting{Partitions: 3, Tuning: flow.Tuning{Workers: 3, ChunkBytes: 10_000}})
	p.wrote(manyRows + " ORDER BY kind, id DESC")
}

func TestDictionariesOfEveryWidth(t *testing.T) {
	p := newProject(t)
	columns, query := "", "SELECT "
	for width := range 15 {
		columns += fmt.Sprintf("c%d = int64\n", width)
		query += fmt.Sprintf("(hash(i // (1 + i // 9000 %% 2 * 20)) %% %d)::BIGINT * %d AS c%d, ", 1<<width, 1+width%2*1_000_000, width)
	}
	p.write("in.parquet", query+"FROM range(100003) AS t(i)")
	p.copying("in.parquet", columns)
	p.apply(harness.Settings[1])
	p.wrote("FROM '@/in.parquet'")
}

func TestAppend(t *testing.T) {
	p := newProject(t)
	const old, added = "SELECT 1::BIGINT AS id, NULL::VARCHAR AS note", "SELECT i AS id, 'n' AS note FROM range(50) AS t(i)"
	p.write("in.parquet", added)
	p.copying("in.parquet", "id = int64\nnote = string", `mode = "append"`)
	p.apply(harness.Settings[1])
	p.apply(harness.Settings[2])
	p.wrote(added + " UNION ALL " + added)

	p.copying("in.parquet", "id = nullable(int64)\nnote = string", `mode = "append"`)
	p.fails("cannot append to out.parquet: its column id is required, but the job's is nullable")

	p.copying("in.parquet", "id = int64\nnote = string", `mode = "append"`)
	p.write("out.parquet", old, "COMPRESSION zstd")
	p.apply(harness.Settings[1])
	p.wrote(old + " UNION ALL " + added)

	for query, cause := range map[string]string{
		"SELECT 1::BIGINT AS id":              "it has 1 columns, but the job writes 2",
		"SELECT 'a' AS note, 1::BIGINT AS id": `its column 1 is "note", but the job writes "id" there`,
		"SELECT 1::INT AS id, 'a' AS note":    "its column id is int32 (INT32), but the job writes int64 (INT64)",
		"SELECT [1] AS id, 'a' AS note":       "its column id is nested",
	} {
		p.write("out.parquet", query)
		p.fails(cause)
		p.wrote(query)
	}
	harness.Write(t, p.dir, "out.parquet", "id,note\n")
	p.fails("cannot append: out.parquet is not a Parquet file")
}

func TestAnEmptySourceWipesNoRows(t *testing.T) {
	p := newProject(t)
	const none, one = "SELECT 1::BIGINT AS id WHERE false", "SELECT 1::BIGINT AS id"
	p.write("in.parquet", none)
	p.copying("in.parquet", "id = int64")
	for range 2 { // the second replaces a file that has a footer but no rows
		p.apply(harness.Settings[1])
		p.wrote(none)
	}
	p.write("out.parquet", one)
	p.fails("the rows of out.parquet would be replaced with nothing")
	p.copying("in.parquet", "id = int64", `mode = "append"`)
	p.apply(harness.Settings[1])
	p.wrote(one)
}
