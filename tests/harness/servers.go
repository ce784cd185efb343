package harness

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
)

// Password is where that of the test servers is.
const Password = "env:PARTITA_TEST_PASSWORD"

// inCI is what the variable said before it was cleared. A job under test must not take the tests' runner for its own.
var inCI = func() bool {
	was := os.Getenv("CI")
	if strings.Contains(filepath.Base(os.Args[0]), ".test") { // and not a copy that plays the command
		_ = os.Unsetenv("CI") // the name is a valid one
	}
	return was != ""
}()

// Server returns the address that .ci/servers has put in an environment variable. Without one the test is skipped or, in CI, fails.
func Server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" && inCI {
		t.Fatalf("%s is not set; run the tests through .ci/servers", variable)
	} else if address == "" {
		t.Skipf("skipped, as %s is not set; .ci/servers starts the servers", variable)
	}
	return address
}

// Database is an empty one that lasts as long as a test.
type Database struct {
	testing.TB
	database.Endpoint
	Postgres bool
}

// NewSQLite returns a file of its own.
func NewSQLite(t testing.TB) *Database {
	return &Database{t, database.Endpoint{URL: "sqlite:" + filepath.Join(t.TempDir(), "test.db"), MayCreate: true, LockTimeout: time.Minute}, false}
}

// NewPostgres returns a schema of its own.
func NewPostgres(t testing.TB) *Database {
	name := "test_" + strings.ToLower(rand.Text())
	d := &Database{t, database.Endpoint{URL: Server(t, "PARTITA_TEST_POSTGRES") + "?search_path=" + name + "&application_name=" + name, Password: Password, LockTimeout: time.Minute}, true}
	d.Exec("CREATE SCHEMA " + name)
	t.Cleanup(func() { d.Exec("DROP SCHEMA " + name + " CASCADE") })
	return d
}

// NewMySQL returns a database of its own.
func NewMySQL(t testing.TB) *Database {
	name, server := "test_"+strings.ToLower(rand.Text()), Server(t, "PARTITA_TEST_MYSQL")
	d := &Database{TB: t, Endpoint: database.Endpoint{URL: server, Password: Password, LockTimeout: time.Minute}}
	d.Exec("CREATE DATABASE " + name)
	t.Cleanup(func() { d.Exec("DROP DATABASE " + name) })
	own := *d
	own.URL = server[:strings.LastIndex(server, "/")+1] + name
	return &own
}

// IsMySQL reports whether it is that, or MariaDB.
func (d *Database) IsMySQL() bool { return strings.HasPrefix(d.URL, "mysql:") }

// EachDatabase runs a test on each kind that can hold a ledger.
func EachDatabase(t *testing.T, test func(*testing.T, *Database)) {
	t.Run("sqlite", func(t *testing.T) { test(t, NewSQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, NewPostgres(t)) })
}

// Attributes returns those of a connection or ledger block, with some URL.
func (d *Database) Attributes(url string) string {
	attributes := fmt.Sprintf("url = %q\n", url)
	if d.Password != "" {
		attributes += fmt.Sprintf("password = secret(%q)\n", d.Password)
	}
	return attributes
}

// Body returns that of a connection or ledger block.
func (d *Database) Body() string { return "{\n" + d.Attributes(d.URL) + "}\n" }

// Connection returns a connection block.
func (d *Database) Connection(name string) string {
	return fmt.Sprintf("connection %q %s", name, d.Body())
}

// Connect returns a connection that the caller must close.
func (d *Database) Connect() database.Conn {
	d.Helper()
	conn, err := d.Open(context.Background(), &secret.Vault{})
	Must(d.TB, err)
	return conn
}

// Exec runs some statements.
func (d *Database) Exec(statements ...string) {
	d.Helper()
	conn := d.Connect()
	defer conn.Close()
	for _, statement := range statements {
		_, err := conn.Exec(context.Background(), database.Statement{{Text: statement}})
		Must(d.TB, err)
	}
}

// Drop removes a table, if it is there.
func (d *Database) Drop(table string) {
	d.Helper()
	conn := d.Connect()
	defer conn.Close()
	_, _ = conn.Exec(context.Background(), database.Statement{{Text: "drop table " + table}}) // not every database has IF EXISTS
}

// Rows returns those of a query, each with bars between its values.
func (d *Database) Rows(query string) (rows []string) {
	d.Helper()
	conn := d.Connect()
	defer conn.Close()
	Must(d.TB, database.Each(context.Background(), conn, database.Statement{{Text: query}}, func(values [][]byte) error {
		texts := make([]string, len(values))
		for i, value := range values {
			if texts[i] = string(value); value == nil {
				texts[i] = "NULL"
			}
		}
		rows = append(rows, strings.Join(texts, "|"))
		return nil
	}))
	return rows
}

// Has fails the test unless a query gives just these rows.
func (d *Database) Has(query string, rows ...string) {
	d.Helper()
	Equal(d.TB, rows, d.Rows(query))
}
