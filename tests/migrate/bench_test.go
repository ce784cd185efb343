package migrate

import (
	"bytes"
	"fmt"
	"regexp"
	"testing"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/tests/harness"
)

var jobName = regexp.MustCompile(`(BEGIN DSJOB\s+Identifier "[^"]*|<Job Identifier="[^"]*)`)

// BenchmarkLargeExport repeats an export's jobs, under new names, to 200 MB. It reads, translates, plans and writes them.
func BenchmarkLargeExport(b *testing.B) {
	for _, c := range []struct{ name, file, first, tail string }{
		{"warehouse loads", "airline/datastage_jobs/ETL_DWH_Flight_Reservation.dsx", "BEGIN DS", ""},
		{"small jobs", "retail-a/DataStage Jobs/Bonus.dsx", "BEGIN DS", ""},
		{"wide jobs and sequences", "interfaces/test.dsx", "BEGIN DS", ""},
		{"XML", "xml-template/11ARRAY.xml", "<Job ", "</DSExport>"},
	} {
		b.Run(c.name, func(b *testing.B) {
			original := []byte(harness.Read(b, corpus(b), c.file))
			start := bytes.Index(original, []byte(c.first))
			large, jobs := bytes.Clone(original[:start]), original[start:bytes.LastIndex(original, []byte(c.tail))]
			parts := jobName.ReplaceAll(jobs, []byte("${1}_\x00"))
			for n := 0; len(large) < 200e6; n++ {
				large = append(large, bytes.ReplaceAll(parts, []byte{0}, fmt.Append(nil, n))...)
			}
			large = append(large, c.tail...)
			b.SetBytes(int64(len(large)))
			for b.Loop() {
				export, err := datastage.Parse(c.file, large)
				importInto(b, export, err)
			}
		})
	}
}
