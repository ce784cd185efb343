package spark

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestMain(m *testing.M) {
	defer Stop()
	m.Run()
}

// checkAll has each job of a project write some rows, and the engine's. Outside a sweep, it takes one job in so many.
func checkAll(t *testing.T, dir string, direct bool, oneIn int) {
	twins := NewTwins(t, dir)
	twins.Direct = direct
	module, _ := harness.Load(t, os.DirFS(dir))
	for i, job := range module.Jobs.Names() {
		if i%oneIn != 0 && !*sweeping {
			continue
		}
		t.Run(job, func(t *testing.T) {
			t.Parallel()
			a := twins.Agree(t, job)
			for target, rows := range a.Written {
				if rows == 0 {
					t.Errorf("%s has no rows to compare", target)
				}
			}
			harness.Equal(t, "", a.Failure)
		})
	}
}

func TestBenchmarkJobs(t *testing.T) {
	Python(t)
	t.Parallel()
	dir := t.TempDir()
	harness.Write(t, dir, "jobs.hcl", harness.Read(t, "../bench", "jobs.hcl"))
	harness.Must(t, os.Mkdir(filepath.Join(dir, "data"), 0o777))
	inDir := strings.TrimSuffix(Literal(dir), "'") + "/data/"
	DuckDB(t, strings.NewReplacer("sf = 1", "sf = 0.001", "'data/", inDir).Replace(harness.Read(t, "../bench", "data.sql")))
	checkAll(t, dir, true, 1)
}

func TestTPCH(t *testing.T) {
	Python(t)
	t.Parallel()
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("../../examples/tpch")))
	DuckDB(t, fmt.Sprintf("CALL dbgen(sf = 0.01); EXPORT DATABASE %s (HEADER)", Literal(filepath.Join(dir, "data"))))
	checkAll(t, dir, false, 4)
}
