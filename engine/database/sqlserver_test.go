package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"testing"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/schema"
)

// scriptedCopy says its rows as one statement.
type scriptedCopy struct {
	to   *scripted
	text string
	rows int64
}

func (c *scriptedCopy) AddRow(values []any) error {
	c.text, c.rows = c.text+fmt.Sprintf(" %v", values), c.rows+1
	return nil
}

func (c *scriptedCopy) Done() (int64, error) { return c.rows, c.to.hear(c.text, nil).err }

func scriptedSQLServer(replies ...reply) (*sqlServer, *scripted) {
	script := &scripted{replies: replies}
	return &sqlServer{
		driven: driven{conn: script, line: &dialer{}, driver: sqlServerRules{}}, lockingLevel: "SERIALIZABLE",
		newCopy: func(_ context.Context, table string, columns []string) bulkCopy {
			return &scriptedCopy{to: script, text: fmt.Sprint("(copy) ", table, columns)}
		},
	}, script
}

func sqlServerFacts(identity bool) reply {
	return reply{to: `"[dbo].[a]]b]"`, rows: [][]driver.Value{{"ID", "int", int64(4), int64(10), int64(0), identity, nil}, {"Amount", "money", int64(8), int64(19), int64(4), false, nil}}}
}

func TestSQLServerMerges(t *testing.T) {
	const head = "MERGE INTO [dbo].[a]]b] t USING (SELECT s.[ID], s.[Amount] FROM [#partita_staged] s WHERE s.[partita_row] >= CAST(@p1 AS BIGINT) AND s.[partita_row] < CAST(@p2 AS BIGINT)) s ON (t.[ID] = s.[ID]) "
	conn, script := scriptedSQLServer(sqlServerFacts(true), reply{to: "sp_getapplock", rows: [][]driver.Value{{int64(0)}}})
	load(t, &Session{writer: conn}, Load{Table: Name{"dbo", "a]b"}, Mode: Upsert, Keys: []int{0}}, "7,1.5000", "8,")
	script.hasSaid(t,
		`DECLARE @got INT, @name NVARCHAR(255) = @p1; EXEC @got = sp_getapplock @Resource = @name, @LockMode = 'Exclusive'; SELECT @got | "partita table a]b"`,
		"SELECT CAST(0 AS BIGINT) AS [partita_row], t.[ID], t.[Amount] INTO [#partita_staged] FROM (SELECT 1 AS n) partita_one LEFT JOIN [dbo].[a]]b] t ON 1 = 0 WHERE 1 = 0",
		"SAVE TRANSACTION partita",
		"(copy) [#partita_staged][partita_row ID Amount] [0 7 1.5000] [1 8 <nil>]",
		"CREATE CLUSTERED INDEX partita_staged_rows ON [#partita_staged] ([partita_row])",
		"DELETE FROM [#partita_staged] WHERE [partita_row] IN (SELECT [partita_row] FROM (SELECT [partita_row], row_number() OVER (PARTITION BY [ID] ORDER BY [partita_row] DESC) AS partita_age FROM [#partita_staged]) aged WHERE partita_age > 1)",
		"SAVE TRANSACTION partita",
		"SET IDENTITY_INSERT [dbo].[a]]b] ON; "+head+`WHEN MATCHED THEN UPDATE SET [Amount] = s.[Amount] WHEN NOT MATCHED THEN INSERT ([ID], [Amount]) VALUES (s.[ID], s.[Amount]); | "0" | "2"`,
		"DROP TABLE [#partita_staged]")
	for mode, want := range map[Mode]string{Update: "WHEN MATCHED THEN UPDATE SET [Amount] = s.[Amount];", Delete: "WHEN MATCHED THEN DELETE;"} {
		conn, script = scriptedSQLServer(sqlServerFacts(true), reply{to: "sp_getapplock", rows: [][]driver.Value{{int64(1)}}})
		load(t, &Session{writer: conn}, Load{Table: Name{"dbo", "a]b"}, Mode: mode, Keys: []int{0}}, "7,1")
		same(t, head+want+` | "0" | "1"`, script.said[len(script.said)-2])
	}
}

func TestSQLServerFindsTheRowThatItRefuses(t *testing.T) {
	duplicate := mssql.Error{Number: 3621, All: []mssql.Error{{Number: 2627, Message: "Violation of PRIMARY KEY constraint"}, {Number: 3621}}}
	conn, script := scriptedSQLServer(sqlServerFacts(false), reply{to: "[8 2]", err: duplicate}, reply{to: "[8 2]", err: duplicate})
	same(t, []int64{1}, load(t, &Session{writer: conn}, Load{Table: Name{"dbo", "a]b"}, Mode: Append}, "7,1", "8,2"))
	const save, undo, copying = "SAVE TRANSACTION partita", "ROLLBACK TRANSACTION partita", "(copy) [dbo].[a]]b][ID Amount] "
	script.hasSaid(t, save, copying+"[7 1] [8 2]", undo, copying+"[7 1]", save, copying+"[8 2]", undo)

	for number, want := range map[int32][2]bool{547: {true, false}, 50000: {true, false}, 1205: {false, true}, 208: {false, false}} {
		err := sqlServerRules{}.explain(mssql.Error{Number: number})
		_, passing := errors.AsType[*fault.Passing](err)
		same(t, want, [2]bool{refusalIn(err) != nil, passing})
	}
}

// The ranges and the rounding are those of Microsoft's pages on each type.
func TestSQLServerRoundsAndCutsNothing(t *testing.T) {
	money, datetime := schema.DecimalOf(20, 4), sqlServerType{name: "datetime", scale: 3}
	for _, c := range []struct {
		column      sqlServerType
		ours        schema.Type
		value, want string
	}{
		{sqlServerType{name: "money", bytes: 8, precision: 19, scale: 4}, money, "-922337203685477.5808", "[-922337203685477.5808]"},
		{sqlServerType{name: "money", bytes: 8, precision: 19, scale: 4}, money, "922337203685477.5808", "overflow"},
		{sqlServerType{name: "smallmoney", bytes: 4, precision: 10, scale: 4}, money, "214748.3648", "overflow"},
		{sqlServerType{name: "decimal", precision: 9, scale: 2}, money, "1.2350", "precision_loss"},
		{sqlServerType{name: "tinyint"}, schema.Of(schema.Int64), "-1", "overflow"},
		{sqlServerType{name: "tinyint"}, schema.Of(schema.Bool), "true", "[1]"},
		{sqlServerType{name: "bit"}, schema.Of(schema.Int64), "1", "[true]"},
		{sqlServerType{name: "float"}, schema.Of(schema.Float32), "0.1", "[0.10000000149011612]"},
		{datetime, aTimestamp, "1753-01-01 00:00:00.997", "[1753-01-01 00:00:00.997 +0000 UTC]"},
		{datetime, aTimestamp, "2026-01-01 00:00:00.998", "precision_loss"},
		{datetime, aTimestamp, "1752-12-31 00:00:00", "overflow"},
		{sqlServerType{name: "smalldatetime"}, aTimestamp, "2079-06-06 23:59:00", "[2079-06-06 23:59:00 +0000 UTC]"},
		{sqlServerType{name: "smalldatetime"}, aTimestamp, "2079-06-07 00:00:00", "overflow"},
		{sqlServerType{name: "smalldatetime"}, aTimestamp, "2026-01-01 00:00:29", "precision_loss"},
		{sqlServerType{name: "datetime2", scale: 2}, aTimestamp, "2026-01-01 00:00:00.125", "precision_loss"},
		{sqlServerType{name: "datetimeoffset", scale: 7}, aMoment, "2026-01-01 02:00:00.000001+02", "[2026-01-01 00:00:00.000001 +0000 UTC]"},
		{sqlServerType{name: "time", scale: 7}, schema.Of(schema.Time), "23:59:59.5", "[0000-01-01 23:59:59.5 +0000 UTC]"},
		{sqlServerType{name: "varchar", bytes: 2, codePage: 1252}, aString, "ñ€", "[[241 128]]"},
		{sqlServerType{name: "varchar", bytes: 9, codePage: 1252}, aString, "Łódź", "invalid_encoding"},
		{sqlServerType{name: "varchar", bytes: 3, codePage: 65001}, aString, "ññ", "too_long"},
		{sqlServerType{name: "varchar", bytes: -1, codePage: 932}, aString, "東", "[[147 140]]"},
		{sqlServerType{name: "nvarchar", bytes: 4}, aString, "🙂", "[[61 216 66 222]]"},
		{sqlServerType{name: "nvarchar", bytes: 2}, aString, "🙂", "too_long"},
		{sqlServerType{name: "nvarchar", bytes: 2}, aString, "", "[[]]"},
		{sqlServerType{name: "binary", bytes: 2}, aBinary, "01", "conversion_failed"},
		{sqlServerType{name: "varbinary", bytes: 1}, aBinary, "0102", "too_long"},
		{sqlServerType{name: "uniqueidentifier"}, aString, "01020304-0506-0708-090a-0b0c0d0e0f10", "[[4 3 2 1 6 5 8 7 9 10 11 12 13 14 15 16]]"},
		{sqlServerType{name: "uniqueidentifier"}, aString, "nonsense", "conversion_failed"},
	} {
		column, record, got := fitted(t, sqlServerColumn("x", c.column), c.ours, c.value)
		if conn, script := scriptedSQLServer(); got == "" {
			if refusal := refusalIn(conn.Insert(t.Context(), Name{"t"}, []Column{column}, record)); refusal != nil {
				got = refusal.Reason
			} else {
				got = script.said[0][len("(copy) [t][x] "):]
			}
		}
		if got != c.want {
			t.Errorf("%s into %s gives %s, not %s", c.value, c.column.name, got, c.want)
		}
	}
}

func TestSQLServerTypes(t *testing.T) {
	same(t, map[string]string{
		"bool": "BIT", "int8": "SMALLINT", "int16": "SMALLINT", "int32": "INT", "int64": "BIGINT", "uint8": "TINYINT", "uint16": "INT", "uint32": "BIGINT", "uint64": "DECIMAL(20, 0)",
		"float32": "REAL", "float64": "FLOAT", "decimal": "DECIMAL(38, 4)", "string": "NVARCHAR(MAX)", "char": "NVARCHAR(3)", "binary": "VARBINARY(MAX)",
		"date": "DATE", "time": "TIME(6)", "timestamp": "DATETIME2(6)", "timestamptz": "DATETIMEOFFSET(6)",
	}, typesByKind(sqlServerGrammar{}))
	same(t, []string{"NVARCHAR(255) COLLATE Latin1_General_100_BIN2", "VARBINARY(255)"}, keyTypesOf(sqlServerGrammar{}, aString, aBinary))

	moment := time.Date(2026, 3, 4, 5, 6, 7, 100, time.FixedZone("", 3600))
	conn, _ := scriptedSQLServer(reply{
		types: []string{"MONEY", "VARBINARY", "UNIQUEIDENTIFIER", "BIT", "DATE", "TIME", "DATETIME2", "DATETIMEOFFSET"},
		rows:  [][]driver.Value{{[]byte("1.5000"), []byte("1"), []byte{4, 3, 2, 1, 6, 5, 8, 7, 9, 10, 11, 12, 13, 14, 15, 16}, true, moment, moment, moment, moment}},
	})
	same(t, []string{"1.5000", "31", "01020304-0506-0708-090a-0b0c0d0e0f10", "1", "2026-03-04", "05:06:07.0000001", "2026-03-04 05:06:07.0000001", "2026-03-04 04:06:07.0000001Z"}, shown(t, conn))
}

func TestSQLServerReadsUnderASnapshotOrElseLocks(t *testing.T) {
	const ask = "SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1"
	allowed := reply{to: ask, rows: [][]driver.Value{{int64(1)}}}
	conn, script := scriptedSQLServer(allowed)
	must(t, conn.beginFrozen(t.Context(), []Name{{"t"}}))
	conn.Close()
	script.hasSaid(t, ask, "SET TRANSACTION ISOLATION LEVEL SNAPSHOT", "(begin)", "SELECT TOP (1) 1 FROM [t]", "(rollback)", "(close)")

	conn, script = scriptedSQLServer(allowed)
	same(t, true, conn.freeze(t.Context(), []Name{{"t"}}))
	script.hasSaid(t, ask, "SET LOCK_TIMEOUT 2000", "(begin)", "SELECT TOP (1) 1 FROM [t] WITH (TABLOCK, HOLDLOCK)")

	conn, script = scriptedSQLServer()
	same(t, false, conn.freeze(t.Context(), []Name{{"t"}}))
	_, err := conn.BeginRead(t.Context(), "")
	must(t, err)
	script.hasSaid(t, ask, ask, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "(begin)")
}

func TestSQLServerIsVerifiedUnlessTheURLSaysOtherwise(t *testing.T) {
	type found struct {
		Encrypted, Verified bool
		Instance            string
		Port                uint64
	}
	for url, want := range map[string]found{
		"sqlserver://db.example.com/sales":                       {true, true, "", 0},
		"sqlserver://db.example.com:1444/sales?tls=unverified":   {true, false, "", 1444},
		"sqlserver://db.example.com/sales?tls=none&instance=etl": {false, false, "etl", 0},
		"sqlserver://localhost/sales":                            {},
	} {
		a, err := parseSQLServer(url)
		must(t, err)
		c, err := sqlServerConfig(a, "")
		must(t, err)
		same(t, []string{a.host, "sales"}, []string{c.Host, c.Database})
		same(t, want, found{c.Encryption == msdsn.EncryptionRequired, c.TLSConfig != nil && !c.TLSConfig.InsecureSkipVerify && c.TLSConfig.ServerName == a.host, c.Instance, c.Port})
	}
}
