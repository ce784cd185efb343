package conformance

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

// Database returns the connector of a database. Each place is a table with a random name, which is dropped at the end.
// Its connections can be cut only if its URL has a host and a port.
func Database(t *testing.T, e database.Endpoint) Connector {
	address, err := url.Parse(e.URL)
	harness.Must(t, err)
	db, prefix, tables := &harness.Database{TB: t, Endpoint: e}, "partita_test_"+strings.ToLower(rand.Text()[:8]), 0
	t.Cleanup(func() { db.Drop(prefix) })
	return Connector{
		Modes: []string{"append", "replace", "upsert", "update", "delete"}, Local: address.Port() == "", AtLeastOnce: e.Dialect().NoTransactions,
		Open: func(t *testing.T, via func(string) string) Place {
			tables++
			db, table, through := &harness.Database{TB: t, Endpoint: e}, fmt.Sprint(prefix, "_", tables), e.URL
			t.Cleanup(func() { db.Drop(table) })
			if address.Port() != "" {
				through = strings.Replace(e.URL, address.Host, via(address.Host), 1)
			}
			return Place{
				Connection: db.Attributes(through) + fmt.Sprintf("receipts = %q\n", prefix), Kind: "database", Source: fmt.Sprintf("table = %q", table),
				Target: func(mode string) string { return tableTarget(table, database.Mode(mode)) },
				Refuse: func() {
					db.Exec("create table " + table + " (id integer, amount integer check (amount >= 0), note varchar(50))")
				},
			}
		},
	}
}

func tableTarget(table string, mode database.Mode) string {
	settings := fmt.Sprintf("table = %q\nmode = %q\ncreate = %t\n", table, mode, mode != database.Delete)
	if mode.Keyed() {
		settings += `keys = ["id"]`
	}
	return settings
}
