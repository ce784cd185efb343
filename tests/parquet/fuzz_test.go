package parquet

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

const (
	mixedColumns = "n = nullable(int64)\ns = nullable(string)\nk = string\nf = float64\nb = bool\nd = decimal(30, 2)"
	mixedQuery   = "SELECT if(i % 3 > 0, i * i, NULL) AS n, if(i % 5 > 0, 'é' || i, NULL) AS s, 'k' || i % 2 AS k, i / 3 AS f, i % 2 = 0 AS b, i::DECIMAL(30, 2) AS d FROM range(40) AS t(i)"
)

var mixedOptions = []string{"COMPRESSION uncompressed", "COMPRESSION uncompressed, PARQUET_VERSION V2", "COMPRESSION snappy", "COMPRESSION zstd", "COMPRESSION lz4"}

// A patch keeps a file's length, and so its offsets, which takes the fuzzer past the footer and into the pages.
func FuzzAnyFileGivesRowsOrAClearError(f *testing.F) {
	p := harness.NewProject(f, harness.Copying(mixedColumns, `path = "in.parquet"`, `path = "out.csv"`))
	db, err := sql.Open("duckdb", "")
	harness.Must(f, err)
	var files []string
	for i, options := range mixedOptions {
		_, err := db.ExecContext(f.Context(), fmt.Sprintf("COPY (%s) TO '%s/in.parquet' (%s)", mixedQuery, p.Dir, options))
		harness.Must(f, err)
		files = append(files, p.Read("in.parquet"))
		f.Add(uint8(i), uint16(20), []byte{0xff}, uint16(600), []byte{})
	}
	harness.Must(f, db.Close())
	run := harness.Running(f, p.Dir, "copy")
	f.Fuzz(func(t *testing.T, which uint8, at uint16, patch []byte, alsoAt uint16, second []byte) {
		file := []byte(files[int(which)%len(files)])
		copy(file[int(at)%len(file):], patch)
		copy(file[int(alsoAt)%len(file):], second)
		harness.Write(t, p.Dir, "in.parquet", string(file))
		if err := run(t.Context()); errors.Is(err, flow.ErrBug) || err != nil && (!strings.Contains(err.Error(), "in.parquet") || strings.Contains(err.Error(), "memory")) {
			t.Fatal(err)
		}
	})
}
