package jobs

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/spark"
)

func TestProjectsOnSpark(t *testing.T) {
	spark.Sweep(t)
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			t.Parallel()
			p := unpack(t, archive)
			twins := spark.NewTwins(t, p.dir)
			for _, job := range p.jobs(t) {
				t.Run(job, func(t *testing.T) {
					if refusal := spark.Refusal(t, p.dir, job); refusal != "" {
						for _, dir := range []string{twins.Engine, twins.Spark} { // a later job may read its targets
							if _, err := harness.Apply(t, dir, job, harness.Setting{}); p.failures[job] == "" {
								harness.Must(t, err)
							}
						}
						t.Skip(refusal)
					}
					twins.Agree(t, job)
				})
			}
		})
	}
}
