package conformance

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestS3(t *testing.T) {
	t.Parallel()
	Run(t, Store(t, harness.S3(t, "PARTITA_TEST_S3")))
}

func TestSFTP(t *testing.T) {
	t.Parallel()
	Run(t, Store(t, harness.SFTP(t, "PARTITA_TEST_SFTP")))
}
