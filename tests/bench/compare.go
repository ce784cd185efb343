package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// comparisons has the flags of each, whose SQL in sql/compare counts the missing, extra and changed rows.
var comparisons = map[string][]string{"compare_keyed": {"--key", "o_orderkey"}, "compare_whole": nil}

// compare times partita compare beside DuckDB's full join and its EXCEPT ALL, on two days' orders.
func (b *bench) compare() error {
	heading("Job", "Partita s", "DuckDB s", "Faster by", "Partita MiB", "DuckDB MiB")
	for _, job := range b.chosen(jobsIn("compare")) {
		ours := b.partita.with("compare", "data/orders.csv", "data/orders_next.csv", "--format", "json").with(comparisons[job]...)
		if b.memory != "" {
			ours = ours.with("--memory", b.memory)
		}
		differs := command{"sh", "-c", `"$@" > partita/compared.json; test $? = 1`, "sh"}.with(ours...)
		t, err := b.takeTurns(b.dir, func() error { return checkCompared(b.dir) }, differs, b.duckDB.with("duckdb", job))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.2f | %.2f | %.1fx | %d | %d |\n", job, t[0].seconds, t[1].seconds, t[1].seconds/t[0].seconds, t[0].peak, t[1].peak)
	}
	return nil
}

func checkCompared(dir string) error {
	var counts [2]struct{ Missing, Extra, Changed int64 }
	for i, folder := range []string{"partita", "duckdb"} {
		text, err := os.ReadFile(filepath.Join(dir, folder, "compared.json"))
		if err != nil {
			return err
		} else if err := json.Unmarshal(text, &counts[i]); err != nil {
			return err
		}
	}
	if counts[0] != counts[1] || counts[0].Missing == 0 {
		return fmt.Errorf("partita finds %+v, and DuckDB %+v", counts[0], counts[1])
	}
	return nil
}
