package database

import (
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

// Teradata keeps a name's case but ignores it, in quotes too. A reader's lock keeps out writers, and a writer's keeps out all others.
var teradataDialect = &Dialect{
	Name: "Teradata", Schemes: []string{"teradata"}, Form: "teradata://USER@HOST/DATABASE", OneWriter: true, DDLCommits: true, CheckURL: checkODBC, open: openODBC,
}

var teradataProduct = &product{
	grammar: teradataSQL{plainSQL{names: teradataTypes, ddlCommits: true}}, name: "Teradata", dbms: "teradata", driver: "Teradata Database ODBC Driver 20.00",
	longestName: 128, survivesErrors: true, viewsByStatement: true, needsZoneMinutes: true,
	locate: func(a *odbcAddress) ([]setting, error) {
		settings := []setting{{"DBCName", a.host}, {"Database", a.database}}
		if a.needsTLS() {
			return append(settings, setting{"SSLMode", "Verify-Full"}, setting{"SSLCA", a.caFile}, setting{"HTTPS_PORT", a.port}), nil
		}
		return append(settings, setting{"TdmstPortNumber", a.port}), nil
	},
	required: func(Endpoint) []setting {
		// In its own mode, Teradata cuts strings and drops duplicate rows with no error.
		return []setting{{"SessionMode", "ANSI"}, {"CharacterSet", "UTF8"}, {"DateTimeFormat", "AAA"}, {"UseRegionalSettings", "No"}}
	},
	session: func(Endpoint, string) []Statement { return statements("SET TIME ZONE 0") },
	refine: func(c *Column, described odbc.Column) {
		if strings.EqualFold(described.TypeName, "TIMESTAMP WITH TIME ZONE") { // which the driver calls text
			c.Type = schema.Of(schema.TimestampTZ)
		}
	},
	// An overflow, a bad date, a duplicate key or row, a null, a string that is too long, a check, and a character outside the column's set.
	refusals: codes{numbers: []int{2616, 2665, 2666, 2801, 2802, 2803, 3604, 3811, 3996, 5317, 6706}},
	// A deadlock, too many transactions, and a restart.
	passing: codes{numbers: []int{2631, 2639, 2825, 2828, 3120}},
	missing: codes{numbers: []int{3807}},
}

var teradataTypes = &typeNames{
	byKind: map[schema.Kind]string{
		schema.Int8: "BYTEINT", schema.Int16: "SMALLINT", schema.Int32: "INTEGER", schema.Int64: "BIGINT", schema.Float64: "FLOAT", schema.Binary: "VARBYTE(4000)",
		schema.Date: "DATE", schema.Time: "TIME(6)", schema.Timestamp: "TIMESTAMP(6)", schema.TimestampTZ: "TIMESTAMP(6) WITH TIME ZONE",
	},
	decimal: "DECIMAL(%d, %d)", mostDigits: 38,
	char: "CHAR(%d) CHARACTER SET UNICODE", longestChar: 32000, varchar: "VARCHAR(%d) CHARACTER SET UNICODE", longestVarchar: 32000,
	text: "VARCHAR(4000) CHARACTER SET UNICODE",
}

type teradataSQL struct{ plainSQL }

// traits has strict keys, so that a claim takes no lock but its own row's.
func (teradataSQL) traits() traits { return traits{ddlCommits: true} }

func (teradataSQL) createTable(table Name, definitions Statement) Statement {
	return SQL("CREATE MULTISET TABLE ? (?)", table, definitions)
}

// staging is a definition that stays, whose rows each session has to itself.
func (g teradataSQL) staging(table Name, columns, keys []Column) staging {
	name := g.stagingName(table, columns)
	return standing(name, SQL("CREATE MULTISET GLOBAL TEMPORARY TABLE ? (?) PRIMARY INDEX (?)", name, g.stagedDefinitions(columns, keys), namesOf("", keys)))
}

// apply uses no MERGE, which needs the keys to be the table's primary index.
func (g teradataSQL) apply(m merging, within Statement) []Statement {
	if m.mode == Delete {
		return g.standard.apply(m, within)
	}
	return m.updateThenInsert(SQL("UPDATE t FROM ? t, ? s SET ? WHERE ? AND ?", m.table, m.staged, equated("", m.others, ", "), m.sameKeys(), within), within)
}
