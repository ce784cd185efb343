package conformance

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestSQLite(t *testing.T) { Run(t, Database(t, harness.NewSQLite(t).Endpoint)) }

func TestPostgres(t *testing.T) { Run(t, Database(t, harness.NewPostgres(t).Endpoint)) }
