package conformance

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/trust"
	"github.com/partita-etl/partita/tests/harness"
)

// lacked has the extremes that a database rejects, or turns into null.
var lacked = map[string][]string{"Oracle": {`""`, "1582-10-10"}, "Db2": {"23:59:59.999999", "1e-45", "5e-324"}}

// Database returns the connector of a database. Each place is a table with a random name, which is dropped at the end.
// Its connections can be cut only if its URL has a port, and no certificate is checked.
func Database(t *testing.T, e database.Endpoint) Connector {
	address, err := url.Parse(e.URL)
	harness.Must(t, err)
	db, prefix, tables := &harness.Database{TB: t, Endpoint: e}, "partita_test_"+strings.ToLower(rand.Text()[:8]), 0
	// Through the proxy, a remote server would not have the name that is in its certificate.
	cuttable := address.Port() != "" && (trust.IsLocal(address.Hostname()) || slices.Contains([]string{"none", "unverified"}, address.Query().Get("tls")))
	t.Cleanup(func() { db.Drop(prefix) })
	return Connector{
		Modes: []string{"append", "replace", "upsert", "update", "delete"}, Local: !cuttable, AtLeastOnce: e.Dialect().NoTransactions,
		Lacks: func(_, value string) bool { return slices.Contains(lacked[e.Dialect().Name], value) },
		more:  databaseChecks,
		Open: func(t *testing.T, via func(string) string) Place {
			tables++
			db, table, through := &harness.Database{TB: t, Endpoint: e}, fmt.Sprint(prefix, "_", tables), e.URL
			t.Cleanup(func() { db.Drop(table) })
			if cuttable {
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

func databaseChecks(t *testing.T, c Connector) {
	t.Run("a bound value finds its row", c.boundValues)
	t.Run("ranges give each row once", c.ranges)
	t.Run("names are matched as the database folds them", c.foldedNames)
}

// tableOf returns the name of a trial's table.
func tableOf(x *trial) string { return strings.Split(x.Source, `"`)[1] }

// boundValues asks, in one query, for each column's first value, and then for its last.
func (c Connector) boundValues(t *testing.T) {
	columns, rows := c.everyType(t)
	x := c.begin(t, columns)
	x.load(c.usualMode(), rows)
	table := tableOf(x)
	for _, end := range []int{0, -1} {
		var parameters, want string
		var queries, set []string
		for i, name := range slices.Sorted(maps.Keys(extremes)) {
			values := slices.DeleteFunc(c.held(name), func(value string) bool { return strings.Contains(value, `"`) || strings.TrimSpace(value) == "" })
			if len(values) == 0 || name == "binary" && strings.Contains(x.Connection, `"oracle:`) { // it cannot compare a BLOB
				continue
			}
			column := columnOf(name)
			parameters += fmt.Sprintf("parameter %q { type = %s }\n", column, name)
			queries = append(queries, fmt.Sprintf("select %d as id, '%s' as name from %s where %[2]s = param.%[2]s", i, column, table))
			set, want = append(set, column+"="+values[(len(values)+end)%len(values)]), want+fmt.Sprintf("%d,%s\n", i, column)
		}
		x.columns, x.Source = "id = int64\nname = string", fmt.Sprintf("query = %q", strings.Join(queries, " union all "))
		x.willExtract()
		x.Edit("batch {", parameters+"batch {")
		x.Succeeds("extract", set...)
		harness.Equal(t, lines(want), lines(strings.ReplaceAll(x.Read("out.csv"), " ", ""))) // some pad the names to one length
	}
}

func (c Connector) ranges(t *testing.T) {
	x, rows := c.begin(t, usualColumns), numbered(c.Rows)
	x.load(c.usualMode(), rows)
	x.Source += "\nsplit_by = \"amount\"\nconnections = 3"
	x.holds(rows)
}

// MySQL does not fold the names of tables.
func (c Connector) foldedNames(t *testing.T) {
	x := c.begin(t, "ID = int64\nAmount = int64\nNOTE = string")
	if x.Refuse == nil {
		t.Skip("no table can be made beforehand")
	}
	x.Refuse()
	table, target := tableOf(x), x.Target
	mixed := "Partita" + strings.TrimPrefix(table, "partita")
	if strings.Contains(x.Connection, `"mysql:`) || strings.Contains(x.Connection, `"mariadb:`) {
		mixed = table
	}
	x.Target = func(mode string) string { return strings.Replace(target(mode), table, mixed, 1) }
	x.load(c.usualMode(), "1,2,a\n")
	x.columns = usualColumns
	x.load(c.usualMode(), "2,3,b\n")
	x.holds("1,2,a\n2,3,b\n")
	x.Source = strings.Replace(x.Source, table, mixed, 1)
	x.holds("1,2,a\n2,3,b\n")
}

func tableTarget(table string, mode database.Mode) string {
	settings := fmt.Sprintf("table = %q\nmode = %q\ncreate = %t\n", table, mode, mode != database.Delete)
	if mode.Keyed() {
		settings += `keys = ["id"]`
	}
	return settings
}
