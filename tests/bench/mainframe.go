package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// mainframe times reading the same rows as CSV and as packed EBCDIC records, and writing those.
func (b *bench) mainframe() error {
	dir := filepath.Join(b.dir, ".mainframe")
	for _, name := range []string{"partita.hcl", "lineitem.cpy"} {
		content, err := suite.ReadFile("mainframe/" + name)
		if err = errors.Join(err, write(filepath.Join(dir, name), content)); err != nil {
			return err
		}
	}
	sameTotals := func() error {
		want, err := digestOf(filepath.Join(dir, "partita", "read_csv.csv"))
		got, gotErr := digestOf(filepath.Join(dir, "partita", "read_ebcdic.csv"))
		if err = errors.Join(err, gotErr); err == nil && (got != want || got.rows == 0) {
			return errors.New("the two files give different totals")
		}
		return err
	}
	t, err := b.takeTurns(dir, sameTotals, b.apply("write_ebcdic"), b.apply("read_csv"), b.apply("read_ebcdic"))
	if err != nil {
		return err
	}
	heading("Job", "File MB", "Partita s", "MB/s", "Partita MiB")
	for i, job := range [][2]string{{"write_ebcdic", "lineitem.dat"}, {"read_csv", "../data/lineitem.csv"}, {"read_ebcdic", "lineitem.dat"}} {
		file, err := os.Stat(filepath.Join(dir, job[1]))
		if err != nil {
			return err
		}
		size := float64(file.Size()) / 1e6
		fmt.Printf("| %s | %.0f | %.2f | %.0f | %d |\n", job[0], size, t[i].seconds, size/t[i].seconds, t[i].peak)
	}
	return os.Remove(filepath.Join(dir, "lineitem.dat"))
}
