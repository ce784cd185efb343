package formats

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/partita-etl/partita/tests/harness"
)

// The sample is a sorted data set and a twice-written file set, with every type, and an indexed lookup file set.
var sets = format{
	name: "set", project: "set", mark: "sets/sorted.ds", version: regexp.MustCompile(`("partita_set_version": )(\d+)`),
	refusers: [][]string{{"apply", "read"}, {"apply", "write"}, {"dataset", "count", "sets/sorted.ds"}, {"dataset", "remove", "sets/sorted.ds"}},
	write: func(d *folder) []string {
		for _, job := range []string{"write", "append", "append"} {
			d.Succeeds(job)
		}
		return []string{"sets/*.[df]s", "sets/*.parts/[A-Z2-7]*"}
	},
	open: func(d *folder) {
		for _, set := range []string{"sorted.ds", "twice.fs", "rates.fs"} {
			d.run("partita", "dataset", "check", "sets/"+set)
		}
		d.says(`(?s)hash\("id"\).*\["id"\]`, "dataset", "describe", "sets/sorted.ds")
		d.says(`"indexed": true`, "dataset", "describe", "sets/rates.fs", "--format", "json")
		d.Succeeds("read")
		rows := d.Read("rows.csv")
		_, body, _ := strings.Cut(rows, "\n")
		d.has("out/sorted.csv", rows)
		d.has("out/twice.csv", rows+body)
		d.has("out/rated.csv", "currency,day,rate\nEUR,2026-01-31,1.1000\nEUR,2026-02-01,1.2000\nGBP,2026-06-01,1.3000\nGBP,2025-12-31,\nJPY,2026-01-01,\n")

		d.Succeeds("append")
		harness.Must(d.t, os.RemoveAll(filepath.Join(d.Dir, "out")))
		d.Succeeds("read")
		d.has("out/twice.csv", rows+body+body)
	},
}
