package database

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

var netezzaDialect = &Dialect{Name: "Netezza", Schemes: []string{"netezza"}, Form: "netezza://USER@HOST/DATABASE", Fold: strings.ToUpper, CheckURL: checkODBC, open: openODBC}

var netezzaProduct = &product{
	grammar: netezzaSQL{plainSQL{names: netezzaTypes, fold: strings.ToUpper}}, name: "Netezza", dbms: "netezza", driver: "NetezzaSQL",
	longestName: 128, byteNames: true, endsAtZero: true, reserve: reserveInNetezza,
	locate: func(a *odbcAddress) ([]setting, error) {
		settings := []setting{{"Servername", a.host}, {"Port", cmp.Or(a.port, "5480")}, {"Database", a.database}}
		if !a.needsTLS() {
			return settings, nil
		} else if a.caFile == "" {
			return nil, errors.New("the driver checks a server's certificate only against a file; add ca_file=PATH to the URL, or tls=none")
		}
		return append(settings, setting{"SecurityLevel", "onlySecured"}, setting{"CaCertFile", a.caFile}), nil
	},
	required: func(Endpoint) []setting { return []setting{{"StripCRLF", "false"}} },
	refine: func(c *Column, described odbc.Column) {
		if described.Type == odbc.Time || described.Type == odbc.Timestamp { // each has microseconds
			c.zeros = 0
		}
	},
	passing: codes{phrases: []string{"could not serialize", "deadlock"}},
	missing: codes{phrases: []string{"relation does not exist"}},
}

var netezzaTypes = &typeNames{
	byKind: map[schema.Kind]string{
		schema.Bool: "BOOLEAN", schema.Int8: "BYTEINT", schema.Int16: "SMALLINT", schema.Int32: "INTEGER", schema.Int64: "BIGINT",
		schema.Float32: "REAL", schema.Float64: "DOUBLE PRECISION", schema.Binary: "VARBINARY(4000)", schema.Date: "DATE", schema.Time: "TIME", schema.Timestamp: "TIMESTAMP",
	},
	decimal: "NUMERIC(%d, %d)", mostDigits: 38,
	char: "NCHAR(%d)", longestChar: 16000, varchar: "NVARCHAR(%d)", longestVarchar: 16000,
	text: "NVARCHAR(1000)", // a row has 64 KiB, and each character counts for four bytes
}

// netezzaSQL has no savepoints, enforces no key, and has no indexes.
type netezzaSQL struct{ plainSQL }

func (g netezzaSQL) staging(table Name, columns, keys []Column) staging {
	s := g.standard.staging(table, columns, keys)
	s.make, s.index = []Statement{SQL("? DISTRIBUTE ON RANDOM", s.make[0])}, nil
	return s
}

func (g netezzaSQL) apply(m merging, within Statement) []Statement {
	return g.standard.apply(m, within)
}

// reserveInNetezza locks the table, if there is one. A transaction's snapshot is older than any wait for that lock,
// so one that has done nothing yet starts again after the wait, and sees what the other has committed.
func reserveInNetezza(ctx context.Context, c *odbcConn, name Name) error {
	fresh, lock := c.fresh, SQL("LOCK TABLE ? IN EXCLUSIVE MODE", name)
	if columns, err := c.Columns(ctx, name); columns == nil {
		return err
	}
	if err := run(ctx, c, lock); err != nil || !fresh {
		return err
	}
	if err := c.conn.Commit(); err != nil {
		return c.classify(err)
	}
	return run(ctx, c, lock)
}
