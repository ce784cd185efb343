package database

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-etl/partita/engine/odbc"
	"github.com/partita-etl/partita/schema"
)

var db2Dialect = &Dialect{
	Name: "Db2", Schemes: []string{"db2"}, Form: "db2://USER@HOST/DATABASE", OneWriter: true, Fold: strings.ToUpper, Partitioned: true, HasLoad: true,
	CheckURL: checkODBC, open: openODBC,
}

var db2Product = &product{
	grammar: db2SQL{plainSQL{names: db2Types, fold: strings.ToUpper}}, name: "Db2", dbms: "db2", driver: "IBM DB2 ODBC DRIVER",
	longestName: 128, byteNames: true, survivesErrors: true, viewsByStatement: true, reserve: reserveByReceipt,
	locate: func(a *odbcAddress) ([]setting, error) {
		settings, port := []setting{{"PROTOCOL", "TCPIP"}, {"HOSTNAME", a.host}, {"DATABASE", a.database}}, "50000"
		if a.needsTLS() {
			settings, port = append(settings, setting{"Security", "SSL"}, setting{"SSLClientHostnameValidation", "Basic"}, setting{"SSLServerCertificate", a.caFile}), "50001"
		}
		return append(settings, setting{"PORT", cmp.Or(a.port, port)}), nil
	},
	required: func(Endpoint) []setting { return []setting{{"PATCH2", "15"}} }, // a decimal point, whatever the locale
	session: func(e Endpoint, dbms string) []Statement {
		const longest = 32767
		if !strings.Contains(dbms, "/") { // on z/OS, the name has no platform
			return nil
		}
		return statements(fmt.Sprint("SET CURRENT LOCK TIMEOUT ", min(e.lockSeconds(), longest)))
	},
	refine: func(c *Column, described odbc.Column) {
		const shortDigits, longDigits = 16, 34
		switch {
		case described.Type == odbc.Time:
			c.zeros = microDigits
		case described.Type == odbc.DecFloat && described.Size < longDigits:
			c.vets = append(c.vets, holdsDigits(shortDigits))
		case described.Type == odbc.DecFloat:
			c.vets = append(c.vets, holdsDigits(longDigits))
		}
	},
	// A trigger's own SIGNAL, and an error in one.
	refusals: codes{numbers: []int{438, 723}},
	// A lock's timeout or a deadlock, no room for locks, a forced end, a lost connection, and one that was moved to another member.
	passing: codes{numbers: []int{911, 912, 913, 1224, 30081, 30108}},
	missing: codes{states: []string{"42704"}},
}

var db2Types = &typeNames{
	byKind: map[schema.Kind]string{
		schema.Int16: "SMALLINT", schema.Int32: "INTEGER", schema.Int64: "BIGINT", schema.Float32: "REAL", schema.Float64: "DOUBLE",
		schema.Binary: "VARCHAR(4000) FOR BIT DATA", schema.Date: "DATE", schema.Time: "TIME", schema.Timestamp: "TIMESTAMP",
	},
	decimal: "DECIMAL(%d, %d)", mostDigits: 31,
	char: "CHAR(%d CODEUNITS32)", longestChar: 63, varchar: "VARCHAR(%d CODEUNITS32)", longestVarchar: 8168,
	text: "VARCHAR(4000)", keyText: "VARCHAR(255)",
}

type db2SQL struct{ plainSQL }

func (g db2SQL) traits() traits {
	t := g.standard.traits()
	t.save, t.fold = t.save+" ON ROLLBACK RETAIN CURSORS", g.fold
	return t
}

// staging is logged, or going back to a savepoint would empty it.
func (db2SQL) staging(table Name, columns, _ []Column) staging {
	name := Name{"SESSION", "PARTITA_STAGED"}
	return staging{
		name: name,
		make: []Statement{SQL("DECLARE GLOBAL TEMPORARY TABLE ? AS (SELECT CAST(0 AS BIGINT) AS ?, ? FROM ?) WITH NO DATA ON COMMIT DELETE ROWS LOGGED WITH REPLACE",
			name, rowColumn, namesOf("", columns), table)},
		index: []Statement{SQL("CREATE INDEX SESSION.PARTITA_ROWS ON ? (?)", name, rowColumn)},
		drop:  []Statement{SQL("DROP TABLE ?", name)},
	}
}

func (g db2SQL) supersede(m merging) Statement { return g.standard.supersede(m) }

func (db2SQL) apply(m merging, within Statement) []Statement { return []Statement{m.mergeInto(within)} }

// byPartition shares the database's partitions out among some queries, which between them give each row of a table once.
func (s *Selection) byPartition(ctx context.Context, session *Session) (queries []Statement, _ error) {
	err := session.read(ctx, func(conn Conn) error {
		all, columns, err := s.narrowed(ctx, conn, s.Fields[0])
		if err != nil {
			return err
		}
		var partitions []int
		err = Each(ctx, conn, SQL("SELECT DISTINCT DBPARTITIONNUM FROM SYSCAT.DBPARTITIONGROUPDEF ORDER BY 1"), func(values [][]byte) error {
			number, err := strconv.Atoi(string(values[0]))
			partitions = append(partitions, number)
			return err
		})
		queries = partitionQueries(all, columns[0], partitions, s.Ranges)
		return err
	})
	return queries, err
}

// partitionQueries spells the numbers out, since Db2 then sends each query only to those partitions.
func partitionQueries(all Statement, column Name, partitions []int, most int) (queries []Statement) {
	if len(partitions) < 2 {
		return []Statement{all}
	}
	for some := range slices.Chunk(partitions, (len(partitions)+most-1)/most) {
		numbers := joined(some, ", ", func(n int) Piece { return SQL(strconv.Itoa(n)) })
		queries = append(queries, SQL("? WHERE DBPARTITIONNUM(?) IN (?)", all, column, numbers))
	}
	return queries
}
