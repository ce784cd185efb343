// Package stores tests the file stages in S3, SFTP and HDFS. tests/conformance has what all connectors share.
package stores

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/hdfsfake"
)

func newS3(t *testing.T) *harness.Store { return harness.NewStore(t, harness.S3(t, "PARTITA_TEST_S3")) }

func newSFTP(t *testing.T) *harness.Store {
	return harness.NewStore(t, harness.SFTP(t, "PARTITA_TEST_SFTP"))
}

func newHDFS(t *testing.T) *harness.Store {
	return harness.NewStore(t, store.Endpoint{URL: hdfsfake.Start(t).URL})
}

// eachStore runs a test on each kind. Reading a new file by SFTP waits for the next second, so they all run side by side.
func eachStore(t *testing.T, test func(*testing.T, *harness.Store)) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *harness.Store{"s3": newS3, "sftp": newSFTP, "hdfs": newHDFS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

const (
	header  = "id,name\n"
	inStore = "connection = connection.store\n"
	row     = "schema \"row\" {\nid = int64\nname = string\n}\n"
)

func at(path string) string { return fmt.Sprintf("path = %q\n", path) }

// copying returns a job whose source and target have some settings.
func copying(name, source, target string, more ...string) string {
	return fmt.Sprintf(`
job %q {
  source "file" "in" {
    schema    = schema.row
    on_reject = "fail"
    %s
  }
  target "file" "out" {
    input = source.in
    %s
  }
  %s
}
`, name, source, target, strings.Join(more, "\n"))
}

func newProject(t *testing.T, s *harness.Store, hcl string, files ...string) *harness.Project {
	return harness.NewProject(t, s.Connection()+row+hcl, files...)
}

// rows returns those with the ids from one number up to another. Some have a line end in quotes.
func rows(from, to int) string {
	var text strings.Builder
	for id := from; id < to; id++ {
		if id%97 == 0 {
			fmt.Fprintf(&text, "%d,\"two\nlines\"\n", id)
		} else {
			fmt.Fprintf(&text, "%d,%x\n", id, uint64(id)*0x9e3779b97f4a7c15)
		}
	}
	return text.String()
}

func sameText(t *testing.T, want, got string) {
	t.Helper()
	if want != got {
		t.Fatalf("got %d bytes that start %.80q, want %d that start %.80q", len(got), got, len(want), want)
	}
}
