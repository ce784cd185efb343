package main

import (
	"cmp"
	"fmt"
	"path/filepath"
)

// setPairs is each job that reads a set, after the one that does without.
var setPairs = [][2]string{{"lines_as_csv", "lines_as_set"}, {"by_key_built", "by_key_loaded"}, {"by_day_built", "by_day_loaded"}}

// sets times a data set against the same rows as CSV, and a stored index against one that is built.
func (b *bench) sets() error {
	if _, err := b.apply("store").run(b.dir); err != nil {
		return err
	}
	heading("Job", "s", "Against", "s", "Faster by")
	for _, pair := range setPairs {
		timings, err := b.takeTurns(b.dir, func() error { return checkPair(b.dir, pair) }, b.apply(pair[0]), b.apply(pair[1]))
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.3f | %s | %.3f | %.1fx |\n", pair[1], timings[1].seconds, pair[0], timings[0].seconds, timings[0].seconds/timings[1].seconds)
	}
	return nil
}

func checkPair(dir string, pair [2]string) error {
	want, err := digestOf(filepath.Join(dir, "partita", pair[0]+".csv"))
	got, gotErr := digestOf(filepath.Join(dir, "partita", pair[1]+".csv"))
	if err = cmp.Or(err, gotErr); err == nil && (got != want || want.rows == 0) {
		err = fmt.Errorf("%s and %s write different rows, or none", pair[0], pair[1])
	}
	return err
}
