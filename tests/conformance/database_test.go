package conformance

import (
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

func TestSQLite(t *testing.T) { Run(t, Database(t, harness.NewSQLite(t).Endpoint)) }

func TestPostgres(t *testing.T) { Run(t, Database(t, harness.NewPostgres(t).Endpoint)) }

func TestMySQL(t *testing.T) { Run(t, Database(t, harness.NewMySQL(t).Endpoint)) }

// That is how a server is loaded that does not allow LOAD DATA LOCAL.
func TestMySQLByInserts(t *testing.T) {
	e := harness.NewMySQL(t).Endpoint
	e.URL += "?bulk=insert"
	c := Database(t, e)
	t.Run("every type makes the round trip", c.roundTrip)
	t.Run("rejects", c.targetRejects)
	c.Rows = 5000
	t.Run("many pages", c.manyPages)
}

func TestYourDatabase(t *testing.T) {
	e := database.Endpoint{URL: os.Getenv("PARTITA_TEST_DATABASE"), LockTimeout: time.Minute}
	if e.URL == "" {
		t.Skip("set PARTITA_TEST_DATABASE to the URL of a database in which tables may be made and dropped")
	}
	// A job's URL may hold no password, so it goes where a secret can be read.
	if address, err := url.Parse(e.URL); err == nil && address.User != nil {
		if password, has := address.User.Password(); has {
			t.Setenv("PARTITA_TEST_PASSWORD", password)
			address.User = url.User(address.User.Username())
			e.URL = address.String()
		}
	}
	if os.Getenv("PARTITA_TEST_PASSWORD") != "" {
		e.Password = harness.Password
	}
	if e.Dialect() == nil {
		t.Fatal("PARTITA_TEST_DATABASE is not the URL of a database that is supported")
	}
	Run(t, Database(t, e))
}
