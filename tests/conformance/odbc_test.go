package conformance

import (
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

func TestODBCPostgres(t *testing.T) {
	db, _ := harness.NewODBCPostgres(t)
	Run(t, Database(t, db.Endpoint))
}

// As a database of which nothing is known, it has no savepoints, and its driver's word on types.
func TestODBCStandard(t *testing.T) {
	db, _ := harness.NewODBCPostgres(t, "dialect=standard", "BoolsAsChar=0")
	c := Database(t, db.Endpoint)
	// The driver says that a number has at most 28 digits, so a longer one is kept as text, and cannot be compared with a number.
	c.Lacks = func(typeName, _ string) bool { return strings.HasPrefix(typeName, "decimal(38") }
	Run(t, withoutRefusals(c))
}

func TestODBCSQLite(t *testing.T) {
	db, _ := harness.NewODBCSQLite(t)
	c := Database(t, db.Endpoint)
	// The driver reads a float through text of 15 digits.
	c.Lacks = func(typeName, value string) bool { return typeName == "float64" && len(value) > 16 }
	Run(t, c)
}

func TestHive(t *testing.T) {
	c := withoutRefusals(Database(t, harness.NewHive(t).Endpoint))
	c.Modes, c.Slow, c.Rows = []string{"append", "replace"}, true, 5000
	Run(t, c)
}

func withoutRefusals(c Connector) Connector {
	open := c.Open
	c.Open = func(t *testing.T, via func(string) string) Place {
		place := open(t, via)
		place.Refuse = nil
		return place
	}
	return c
}
