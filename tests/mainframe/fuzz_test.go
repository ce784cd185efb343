package mainframe

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/tests/harness"
)

// FuzzRecords reads any bytes by one of the cases' copybooks. The outcome must not depend on how the work is cut up.
func FuzzRecords(f *testing.F) {
	for i, c := range readCases {
		f.Add(uint8(i), cmp.Or(c.text, fromHex(f, c.hex)))
	}
	f.Fuzz(func(t *testing.T, which uint8, data string) {
		c := readCases[int(which)%len(readCases)]
		p := harness.NewProject(t, reading("in.dat", c.settings, ".csv"), "record.cpy", c.copybook, "in.dat", data)
		var outcomes [2]string
		for i, setting := range someSettings[:2] {
			_, err := harness.Apply(t, p.Dir, "read", setting)
			if errors.Is(err, flow.ErrBug) {
				t.Fatal(err)
			} else if err != nil {
				outcomes[i], _, _ = strings.Cut(err.Error(), "\n")
				continue
			}
			outcomes[i] = p.Read("rows.csv") + p.Read("rejects.csv")
			harness.Must(t, os.Remove(filepath.Join(p.Dir, "rows.csv")))
		}
		harness.Equal(t, outcomes[0], outcomes[1])
	})
}
