package conformance

import (
	"cmp"
	"os"
	"testing"

	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
	"github.com/partita-etl/partita/tests/hdfsfake"
)

func TestS3(t *testing.T) {
	t.Parallel()
	Run(t, Store(t, harness.S3(t, "PARTITA_TEST_S3")))
}

func TestSFTP(t *testing.T) {
	t.Parallel()
	Run(t, Store(t, harness.SFTP(t, "PARTITA_TEST_SFTP")))
}

// PARTITA_TEST_HDFS puts a real cluster in the place of the stand-in.
func TestHDFS(t *testing.T) {
	t.Parallel()
	Run(t, Store(t, store.Endpoint{URL: cmp.Or(os.Getenv("PARTITA_TEST_HDFS"), hdfsfake.Start(t).URL)}))
}
