// Package compare tests partita compare against DuckDB, and against cases that are worked out by hand.
package compare

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/partita-etl/partita/apply/compare"
	"github.com/partita-etl/partita/tests/harness"
)

// awkward has values that run together, or that fall on the edges of a record's lengths.
var awkward = []string{"", `""`, "a", "ab", "b", `"a,b"`, "\"x\ny\"", "\x01", "\x02a", "é", "007", "7", "7.0", "a ", strings.Repeat("w", 253), strings.Repeat("w", 254), strings.Repeat("w", 255), strings.Repeat("w", 70000)}

func drawPair(seed uint64, rows int) (a, b string) {
	r := rand.New(rand.NewPCG(seed, 0))
	value := func() string { return awkward[min(r.IntN(len(awkward)), r.IntN(len(awkward)))] }
	first, second := []string{"k,j,x,y"}, []string(nil)
	for range rows {
		row := []string{fmt.Sprint(r.IntN(rows)), awkward[r.IntN(3)], value(), value()}
		for range []int{0, 1, 1, 1, 1, 1, 1, 3}[r.IntN(8)] {
			first = append(first, strings.Join(row, ","))
		}
		if r.IntN(3) == 0 {
			row[2+r.IntN(2)] = value()
		}
		for range []int{0, 1, 1, 1, 1, 1, 1, 2}[r.IntN(8)] {
			second = append(second, strings.Join([]string{row[3], row[0], row[2], row[1]}, ","))
		}
	}
	r.Shuffle(len(second), func(i, j int) { second[i], second[j] = second[j], second[i] })
	return strings.Join(first, "\n") + "\n", "y,k,x,j\n" + strings.Join(second, "\n") + "\n"
}

const differences = `
CREATE MACRO text(path) AS TABLE FROM read_csv(path, header = true, all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"');
CREATE TABLE a AS SELECT k, j, x, y FROM text('DIR/a.csv');
CREATE TABLE b AS SELECT k, j, x, y FROM text('DIR/b.csv');
CREATE TABLE only_a AS FROM a EXCEPT ALL FROM b;
CREATE TABLE only_b AS FROM b EXCEPT ALL FROM a;
CREATE TABLE pairs AS SELECT l.k, l.j, l.x IS DISTINCT FROM r.x AS x, l.y IS DISTINCT FROM r.y AS y
	FROM (FROM only_a QUALIFY count(*) OVER (PARTITION BY k, j) = 1) l JOIN (FROM only_b QUALIFY count(*) OVER (PARTITION BY k, j) = 1) r
	ON l.k = r.k AND l.j IS NOT DISTINCT FROM r.j;`

func TestAgainstDuckDB(t *testing.T) {
	dir := t.TempDir()
	a, b := drawPair(1, 600)
	harness.Write(t, dir, "a.csv", a)
	harness.Write(t, dir, "b.csv", b)
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, db.Close()) })
	_, err = db.ExecContext(t.Context(), strings.ReplaceAll(differences, "DIR", dir))
	harness.Must(t, err)
	count := func(rows string) (n int64) {
		harness.Must(t, db.QueryRowContext(t.Context(), "SELECT count(*) FROM ("+rows+")").Scan(&n))
		return n
	}
	same, onlyA, onlyB, pairs := count("FROM a INTERSECT ALL FROM b"), count("FROM only_a"), count("FROM only_b"), count("FROM pairs")
	var first *compare.Result
	var listed string
	for _, setting := range harness.Sweep() {
		options := compare.Options{Tuning: setting.Tuning, Partitions: setting.Partitions, Dir: dir, Scratch: t.TempDir(), Samples: 7, Out: "all.csv"}
		whole, err := compare.Run(t.Context(), [2]compare.Input{{Name: "a.csv"}, {Name: "b.csv"}}, options)
		harness.Must(t, err)
		harness.Equal(t, []int64{same, 0, onlyA, onlyB, count("FROM a") - count("SELECT DISTINCT * FROM a")}, []int64{whole.Same, whole.Changed, whole.Missing, whole.Extra, whole.A.Surplus})
		for kind, want := range map[string]string{"missing": "only_a", "extra": "only_b"} {
			got := fmt.Sprintf("SELECT k, j, x, y FROM text('%s'), range(difference_copies::INT) WHERE difference = '%s'", filepath.Join(dir, "all.csv"), kind)
			harness.Equal(t, 0, count(fmt.Sprintf("(%s EXCEPT ALL FROM %s) UNION ALL (FROM %[2]s EXCEPT ALL %[1]s)", got, want)))
		}

		options.Keys = []string{"k", "j"}
		keyed, err := compare.Run(t.Context(), [2]compare.Input{{Name: "a.csv"}, {Name: "b.csv"}}, options)
		harness.Must(t, err)
		if first == nil {
			first, listed = keyed, harness.Read(t, dir, "all.csv")
		}
		harness.Equal(t, first, keyed)
		harness.Equal(t, listed, harness.Read(t, dir, "all.csv"))
	}
	harness.Equal(t,
		[]int64{same, pairs, onlyA - pairs, onlyB - pairs, count("FROM pairs WHERE x"), count("FROM pairs WHERE y"), count("SELECT k FROM b GROUP BY k, j HAVING count(*) > 1")},
		[]int64{first.Same, first.Changed, first.Missing, first.Extra, first.Columns[2].Changed, first.Columns[3].Changed, first.B.RepeatedKeys})
	if min(same, pairs, first.Missing, first.Extra, first.B.RepeatedKeys) < 20 {
		t.Errorf("the pair has too few of some kind: %+v", first)
	}
}
