package harness

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
)

// NewODBCPostgres returns a schema of its own twice: through ODBC, with some more options in its URL, and directly.
func NewODBCPostgres(t testing.TB, options ...string) (through, direct *Database) {
	driver := Server(t, "PARTITA_TEST_ODBC_POSTGRES")
	direct = NewPostgres(t)
	address, err := url.Parse(direct.URL)
	Must(t, err)
	settings := url.Values{"driver": {driver}, "pqopt": {"options=-csearch_path=" + address.Query().Get("search_path")}}
	address.Scheme, address.RawQuery = "odbc", strings.Join(append(options, settings.Encode()), "&")
	return &Database{TB: t, Endpoint: database.Endpoint{URL: address.String(), Password: Password, LockTimeout: time.Minute}}, direct
}

// NewODBCSQLite returns a file of its own twice: through ODBC, with some more options in its URL, and directly.
func NewODBCSQLite(t testing.TB, options ...string) (through, direct *Database) {
	direct = NewSQLite(t)
	path, _ := direct.File("")
	settings := url.Values{"driver": {Server(t, "PARTITA_TEST_ODBC_SQLITE")}, "Database": {path}}
	return &Database{TB: t, Endpoint: database.Endpoint{URL: "odbc:?" + strings.Join(append(options, settings.Encode()), "&"), LockTimeout: time.Minute}}, direct
}

// NewHive returns a database of its own, once the server has started.
func NewHive(t testing.TB) *Database {
	server := &Database{TB: t, Endpoint: database.Endpoint{URL: Server(t, "PARTITA_TEST_HIVE")}}
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if conn, err := server.Open(context.Background(), &secret.Vault{}); err == nil {
			conn.Close()
			break
		}
	}
	name := "test_" + strings.ToLower(rand.Text())
	server.Exec("CREATE DATABASE " + name)
	t.Cleanup(func() { server.Exec("DROP DATABASE " + name + " CASCADE") })
	return &Database{TB: t, Endpoint: database.Endpoint{URL: strings.TrimSuffix(server.URL, "default") + name}}
}
