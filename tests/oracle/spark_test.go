package oracle

import (
	"flag"
	"fmt"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/spark"
)

var sparkJobs = flag.Int("spark.jobs", 300, "how many generated jobs to try on Spark")

func TestGeneratedJobsOnSpark(t *testing.T) {
	spark.Sweep(t)
	for number := range *sparkJobs {
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			t.Parallel()
			j, dir := comparableJob(number), t.TempDir()
			harness.Write(t, dir, "main.hcl", j.hcl())
			for name, content := range j.files {
				harness.Write(t, dir, name, content)
			}
			if refusal := spark.Refusal(t, dir, "main"); refusal != "" {
				t.Skip(refusal)
			}
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%#v", j)
				}
			})
			twins := spark.NewTwins(t, dir)
			twins.Direct = number%2 == 1
			twins.Agree(t, "main")
		})
	}
}
