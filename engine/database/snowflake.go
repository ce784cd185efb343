package database

import (
	"context"
	"fmt"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

var snowflakeDialect = &Dialect{
	Name: "Snowflake", Schemes: []string{"snowflake"}, Form: "snowflake://USER@HOST/DATABASE", DDLCommits: true, Fold: strings.ToUpper, CheckURL: checkODBC, open: openODBC,
}

var snowflakeProduct = &product{
	grammar: snowflakeSQL{plainSQL{names: snowflakeTypes, fold: strings.ToUpper, ddlCommits: true}}, name: "Snowflake", dbms: "snowflake", driver: "SnowflakeDSIIDriver",
	longestName: 255, survivesErrors: true, viewsByStatement: true,
	locate: func(a *odbcAddress) ([]setting, error) { // its driver always verifies TLS
		database, within, _ := strings.Cut(a.database, "/")
		return []setting{{"Server", a.host}, {"Port", a.port}, {"Database", database}, {"Schema", within}}, nil
	},
	session: func(e Endpoint, _ string) []Statement {
		return statements(fmt.Sprint("ALTER SESSION SET TIMEZONE = 'UTC', CLIENT_TIMESTAMP_TYPE_MAPPING = 'TIMESTAMP_NTZ', QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE, ",
			"TRANSACTION_ABORT_ON_ERROR = FALSE, ABORT_DETACHED_QUERY = TRUE, LOCK_TIMEOUT = ", e.lockSeconds()))
	},
	// It has no LOCK TABLE, and only a statement that could change rows takes the table's lock.
	reserve: func(ctx context.Context, c *odbcConn, name Name) error {
		return run(ctx, c, SQL("DELETE FROM ? WHERE 1 = 0", name))
	},
	refine: func(c *Column, described odbc.Column) {
		if name := strings.ToUpper(described.TypeName); name == "TIMESTAMP_TZ" || name == "TIMESTAMP_LTZ" {
			c.Type.Kind = schema.TimestampTZ
		}
	},
	passing: codes{numbers: []int{625}}, // a lock's timeout
	missing: codes{numbers: []int{2003}},
}

var snowflakeTypes = &typeNames{
	byKind: map[schema.Kind]string{
		schema.Bool: "BOOLEAN", schema.Int64: "NUMBER(19, 0)", schema.Float64: "FLOAT", schema.Binary: "BINARY",
		schema.Date: "DATE", schema.Time: "TIME(6)", schema.Timestamp: "TIMESTAMP_NTZ(6)", schema.TimestampTZ: "TIMESTAMP_TZ(6)",
	},
	decimal: "NUMBER(%d, %d)", mostDigits: 38, varchar: "VARCHAR(%d)", longestVarchar: schema.MaxTextBytes, text: "VARCHAR",
}

// snowflakeSQL has no savepoints and enforces no key. Even making a temporary table commits.
type snowflakeSQL struct{ plainSQL }

func (g snowflakeSQL) among(columns []Name, rows [][]Arg) Statement {
	return g.standard.among(columns, rows)
}

func (g snowflakeSQL) staging(table Name, columns, _ []Column) staging {
	name := g.stagingName(table, columns)
	return standing(name, SQL("CREATE TRANSIENT TABLE IF NOT EXISTS ? AS SELECT CAST(0 AS BIGINT) AS ?, ? FROM ? WHERE 1 = 0", name, rowColumn, namesOf("", columns), table))
}

func (snowflakeSQL) apply(m merging, within Statement) []Statement {
	return []Statement{m.mergeInto(within)}
}
