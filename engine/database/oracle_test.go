package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sijms/go-ora/v2/configurations"
	"github.com/sijms/go-ora/v2/converters"
	"github.com/sijms/go-ora/v2/network"

	"github.com/partita-etl/partita/engine/fault"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/schema"
)

const we8mswin1252 = 178

func oracleOver(script *scripted) *oracle {
	o := &oracle{lockSeconds: 600, rules: oracleRules{converters.NewStringConverter(we8mswin1252)}}
	o.driven = driven{conn: script, line: &dialer{}, driver: &o.rules}
	return o
}

// oracleSession returns one whose further connections speak to beside.
func oracleSession(t *testing.T, replies ...reply) (_ *Session, script, beside *scripted) {
	script, beside = &scripted{replies: replies}, &scripted{}
	oracleDialect.open = func(context.Context, Endpoint, string, string) (Conn, error) { return oracleOver(beside), nil }
	t.Cleanup(func() { oracleDialect.open = openOracle })
	return &Session{Endpoint: Endpoint{URL: "oracle:test"}, vault: &secret.Vault{}, writer: oracleOver(script)}, script, beside
}

var oracleFacts = reply{to: `"FACTS"`, rows: [][]driver.Value{{"ID", "NUMBER", "22", "0", nil, nil}, {"AMOUNT", "NUMBER", "22", "0", "12", "2"}}}

// stagedAs returns the quoted name of the staging table, which depends on its columns.
func stagedAs(beside *scripted) string {
	return regexp.MustCompile(`"PARTITA_[0-9A-F]{16}"`).FindString(strings.Join(beside.said, ""))
}

func TestOracleMergesAndCreatesBesideTheTransaction(t *testing.T) {
	s, script, beside := oracleSession(t, oracleFacts)
	load(t, s, Load{Table: Name{"FACTS"}, Mode: Upsert, Keys: []int{0}, Create: true}, "7,0.05", "8,")
	staged := stagedAs(beside)
	beside.hasSaid(t, `CREATE GLOBAL TEMPORARY TABLE `+staged+` ("partita_row" PRIMARY KEY, "ID", "AMOUNT") ON COMMIT DELETE ROWS AS SELECT CAST(0 AS NUMBER(19)), t."ID", t."AMOUNT" FROM dual partita_one LEFT JOIN "FACTS" t ON 1 = 0 WHERE 1 = 0`, "(close)")
	script.hasSaid(t,
		`LOCK TABLE "FACTS" IN SHARE ROW EXCLUSIVE MODE WAIT 600`,
		"SAVEPOINT partita",
		`INSERT INTO `+staged+` ("partita_row", "ID", "AMOUNT") VALUES (TO_NUMBER(:1), TO_NUMBER(:2), TO_NUMBER(:3)) | []string{"0", "1"} | []string{"7", "8"} | []string{"0.05", ""}`,
		`DELETE FROM `+staged+` WHERE "partita_row" IN (SELECT "partita_row" FROM (SELECT "partita_row", row_number() OVER (PARTITION BY "ID" ORDER BY "partita_row" DESC) AS partita_age FROM `+staged+`) aged WHERE partita_age > 1)`,
		"SAVEPOINT partita",
		`MERGE INTO "FACTS" t USING (SELECT s."ID", s."AMOUNT" FROM `+staged+` s WHERE s."partita_row" >= TO_NUMBER(:1) AND s."partita_row" < TO_NUMBER(:2)) s ON (t."ID" = s."ID") `+
			`WHEN MATCHED THEN UPDATE SET "AMOUNT" = s."AMOUNT" WHEN NOT MATCHED THEN INSERT ("ID", "AMOUNT") VALUES (s."ID", s."AMOUNT") | "0" | "2"`,
		"DELETE FROM "+staged)

	s, script, _ = oracleSession(t, oracleFacts)
	load(t, s, Load{Table: Name{"FACTS"}, Mode: Delete, Keys: []int{0}}, "7,1")
	same(t, `DELETE FROM "FACTS" WHERE ("ID") IN (SELECT s."ID" FROM `+staged+` s WHERE s."partita_row" >= TO_NUMBER(:1) AND s."partita_row" < TO_NUMBER(:2)) | "0" | "1"`, script.said[len(script.said)-2])

	s, script, beside = oracleSession(t)
	must(t, s.create(t.Context(), s.ParseName(`etl."Facts"`), append([]schema.Field{{Name: "my note", Type: aString}}, idAndAmount...), []int{1}))
	script.hasSaid(t)
	beside.hasSaid(t, `CREATE TABLE "ETL"."Facts" ("my note" VARCHAR2(4000 CHAR) NOT NULL, "ID" NUMBER(19, 0) NOT NULL, "AMOUNT" NUMBER(12, 2), PRIMARY KEY ("ID"))`, "(close)")
}

// After a direct-path insert, the transaction cannot touch the table again. So it is used only for all the rows at once.
func TestOracleLeavesTheDirectPathAtARefusal(t *testing.T) {
	check := network.NewOracleError(2290)
	s, script, beside := oracleSession(t, oracleFacts, reply{to: "APPEND", err: check}, reply{to: `| "1" | "2"`, err: check}, reply{to: "SELECT 1", rows: [][]driver.Value{{"1"}}})
	same(t, []int64{1}, load(t, s, Load{Table: Name{"FACTS"}, Mode: Append, Direct: true}, "7,1", "8,-1"))
	staged := stagedAs(beside)
	into := ` INTO "FACTS" ("ID", "AMOUNT") SELECT s."ID", s."AMOUNT" FROM ` + staged + ` s WHERE s."partita_row" >= TO_NUMBER(:1) AND s."partita_row" < TO_NUMBER(:2) ORDER BY s."partita_row"`
	const save, undo = "SAVEPOINT partita", "ROLLBACK TO SAVEPOINT partita"
	script.said = script.said[3:]
	script.hasSaid(t, save, "INSERT /*+ APPEND */"+into+` | "0" | "2"`, undo, "INSERT"+into+` | "0" | "1"`, save, "INSERT"+into+` | "1" | "2"`, undo,
		`SELECT 1 FROM `+staged+` WHERE "partita_row" = TO_NUMBER(:1) | "1"`, "DELETE FROM "+staged)
}

func TestOracleRoundsAndCutsNothing(t *testing.T) {
	const timestamp = "TO_TIMESTAMP(:1, 'YYYY-MM-DD HH24:MI:SS.FF6')"
	amount, long := schema.DecimalOf(38, 4), strings.Repeat("a", oracleArrayBytes+1)
	for _, c := range []struct {
		column      oracleType
		ours        schema.Type
		value, want string
	}{
		{oracleType{name: "NUMBER"}, amount, "-9999999999999999999999999999999999.0001", `TO_NUMBER(:1)) | []string{"-9999999999999999999999999999999999.0001"}`},
		{oracleType{name: "NUMBER"}, schema.Of(schema.Float32), "0.1", `TO_NUMBER(:1)) | []string{"0.1"}`},
		{oracleType{name: "NUMBER"}, schema.Of(schema.Bool), "true", `TO_NUMBER(:1)) | []string{"1"}`},
		{oracleType{name: "NUMBER", scaled: true}, amount, "1.5", "precision_loss"},
		{oracleType{name: "NUMBER", precision: 5, scale: -2, scaled: true}, amount, "1250", "precision_loss"},
		{oracleType{name: "NUMBER", precision: 5, scale: 2, scaled: true}, amount, "1000", "overflow"},
		{oracleType{name: "FLOAT", precision: 5}, amount, "123", "precision_loss"},
		{oracleType{name: "BINARY_FLOAT"}, schema.Of(schema.Float32), "0.1", `TO_BINARY_DOUBLE(:1)) | []string{"0.10000000149011612"}`},
		{oracleType{name: "DATE"}, schema.Of(schema.Date), "2026-03-04", timestamp + `) | []string{"2026-03-04 00:00:00"}`},
		{oracleType{name: "DATE"}, aTimestamp, "2026-03-04 00:00:00.5", "precision_loss"},
		{oracleType{name: "DATE"}, schema.Of(schema.Date), "1582-10-14", "conversion_failed"},
		{oracleType{name: "TIMESTAMP(6) WITH TIME ZONE", scale: 6}, aMoment, "2026-03-04 02:00:00+02", "FROM_TZ(" + timestamp + `, '+00:00')) | []string{"2026-03-04 00:00:00"}`},
		{oracleType{name: "VARCHAR2", characters: 4}, aString, "Peña", `:1) | []string{"Peña"}`},
		{oracleType{name: "VARCHAR2", characters: 4}, aString, "Łódź", "invalid_encoding"},
		{oracleType{name: "VARCHAR2", characters: 4}, aString, "", "null_key"},
		{oracleType{name: "CHAR", characters: 2}, aString, "ab ", "too_long"},
		{oracleType{name: "NVARCHAR2", characters: 4}, aString, "Łódź", `:1) | []go_ora.NVarChar{"Łódź"}`},
		{oracleType{name: "RAW", bytes: 4}, aBinary, "00ff", `:1) | [][]uint8{[]uint8{0x0, 0xff}}`},
		{oracleType{name: "CLOB"}, aString, long, `:1) | go_ora.Clob{locator:[]uint8(nil), String:"` + long + `", Valid:true}`},
	} {
		script := &scripted{}
		conn := oracleOver(script)
		column, record, got := fitted(t, conn.rules.column("X", c.column), c.ours, c.value)
		if got == "" {
			must(t, conn.Insert(t.Context(), Name{"T"}, []Column{column}, record))
			got = strings.TrimPrefix(strings.Join(script.said, "\n"), `INSERT INTO "T" ("X") VALUES (`)
		}
		if got != c.want {
			t.Errorf("%s into %s gives %s, not %s", c.value, c.column.name, got, c.want)
		}
	}
}

func TestOracleKeepsTheOrderOfLongAndShortRows(t *testing.T) {
	script, long := &scripted{}, strings.Repeat("x", oracleArrayBytes+1)
	conn := oracleOver(script)
	column := conn.rules.column("X", oracleType{name: "VARCHAR2", characters: 4000})
	column.take(schema.Type{Kind: schema.String, Length: 4000})
	must(t, conn.Insert(t.Context(), Name{"T"}, []Column{column}, recordsOf("a", "b", long, "c")))
	const insert = `INSERT INTO "T" ("X") VALUES (:1) | `
	script.hasSaid(t, insert+`[]string{"a", "b"}`, insert+`"`+long+`"`, insert+`[]string{"c"}`)
}

func TestOracleTypes(t *testing.T) {
	same(t, map[string]string{
		"bool": "NUMBER(1, 0)", "int8": "NUMBER(3, 0)", "int16": "NUMBER(5, 0)", "int32": "NUMBER(10, 0)", "int64": "NUMBER(19, 0)",
		"uint8": "NUMBER(3, 0)", "uint16": "NUMBER(5, 0)", "uint32": "NUMBER(10, 0)", "uint64": "NUMBER(20, 0)",
		"float32": "BINARY_FLOAT", "float64": "BINARY_DOUBLE", "decimal": "NUMBER(38, 4)", "string": "VARCHAR2(4000 CHAR)", "char": "VARCHAR2(3 CHAR)", "binary": "BLOB",
		"date": "DATE", "time": "VARCHAR2(15 CHAR)", "timestamp": "TIMESTAMP(6)", "timestamptz": "TIMESTAMP(6) WITH TIME ZONE",
	}, typesByKind(oracleGrammar{}))
	same(t, []string{"VARCHAR2(255 CHAR)", "RAW(255)", "TIMESTAMP(6) WITH LOCAL TIME ZONE"}, keyTypesOf(oracleGrammar{}, aString, aBinary, aMoment))

	moment, digits := time.Date(2026, 3, 4, 5, 6, 7, 0, time.FixedZone("", 3600)), "0."+strings.Repeat("9", 38)
	conn := oracleOver(&scripted{replies: []reply{{types: []string{"NUMBER", "RAW", "DATE", "TimeStampTZ_DTY"}, rows: [][]driver.Value{{digits, []byte("1"), moment, moment}}}}})
	same(t, []string{digits, "31", "2026-03-04 05:06:07", "2026-03-04 04:06:07Z"}, shown(t, conn))
}

func TestOracleErrorsAndNames(t *testing.T) {
	for code, want := range map[int][2]bool{1: {true, false}, 12899: {true, false}, 20001: {true, false}, 60: {false, true}, 3113: {false, true}, 942: {false, false}} {
		err := new(oracleRules).explain(network.NewOracleError(code))
		_, passing := errors.AsType[*fault.Passing](err)
		same(t, want, [2]bool{refusalIn(err) != nil, passing})
	}
	script := &scripted{}
	if _, err := oracleOver(script).Exec(t.Context(), SQL("DELETE FROM ?", Name{`a"b`})); err == nil {
		t.Errorf("a quote in a name gives %s", script.said)
	}
	script.replies = []reply{{to: `all_synonyms WHERE owner IN (SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), :1) AND synonym_name = :2`, rows: [][]driver.Value{{"DW", "FACTS"}}}, oracleFacts}
	columns, err := oracleOver(script).Columns(t.Context(), Name{"F"})
	must(t, err)
	same(t, "2 true", fmt.Sprint(len(columns), strings.HasSuffix(script.said[2], `| "DW" | "FACTS"`)))
}

func TestOracleCommitsNothingUnasked(t *testing.T) {
	named := func(id string) reply { return reply{to: "LOCAL_TRANSACTION_ID FROM", rows: [][]driver.Value{{id}}} }
	script := &scripted{replies: []reply{named("1.2.3"), named("1.2.3"), named("4.5.6")}}
	conn := oracleOver(script)
	must(t, conn.Begin(t.Context()))
	must(t, conn.CheckDeferred(t.Context()))
	same(t, true, errors.Is(conn.CheckDeferred(t.Context()), errCommittedEarly))
	script.said = nil
	conn.Close()
	script.hasSaid(t, "(rollback)", "(close)")
}

const tnsnames = `# The warehouse
DW, dw.example.com =
  (DESCRIPTION =   # two nodes
    (ADDRESS = (PROTOCOL = TCPS)(HOST = a.example.com)(PORT = 2484))
    (ADDRESS = (PROTOCOL = TCPS)(HOST = b.example.com)(PORT = 2485))
    (CONNECT_DATA = (SERVICE_NAME = dw))
    (SECURITY = (SSL_SERVER_CERT_DN = "CN=a (#1)")))
IFILE = more.ora
`

func TestOracleAddresses(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "tnsnames.ora"), []byte(tnsnames), 0o666))
	must(t, os.WriteFile(filepath.Join(root, "more.ora"), []byte("old=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=c.example.com)(PORT=1521))(CONNECT_DATA=(SID=ORCL)))"), 0o666))
	t.Setenv("TNS_ADMIN", root)
	for url, want := range map[string]string{
		"oracle://db.example.com/sales":             "sales [{ db.example.com 2484}] true",
		"oracle://db.example.com?sid=ORCL&tls=none": "ORCL [{ db.example.com 1521}] false",
		"oracle://localhost:1522/sales":             "sales [{ localhost 1522}] false",
		"oracle:localhost:1522/sales":               "sales [{ localhost 1522}] false",
		"oracle:Dw":                                 "dw [{TCPS a.example.com 2484} {TCPS b.example.com 2485}] true",
		"oracle:DW.EXAMPLE.COM?tns_admin=.":         "dw [{TCPS a.example.com 2484} {TCPS b.example.com 2485}] true",
		"oracle:old?tls=none":                       "ORCL [{TCP c.example.com 1521}] false",
		"oracle:old":                                "the alias old reaches c.example.com without TLS",
		"oracle:new":                                "has no alias new",
	} {
		a, err := parseOracle(url)
		must(t, err)
		dsn, _, err := oracleDSN(a, root)
		got := fmt.Sprint(err)
		if err == nil {
			config, err := configurations.ParseConfig(dsn.String())
			must(t, err)
			must(t, config.UpdateSSL(&config.Servers[0]))
			got = fmt.Sprintf("%s %v %t", config.ServiceName+config.SID, config.Servers, config.SSL)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gives %s", url, got)
		}
	}
}

// What is parsed, written again one entry to a line, parses as the same.
func FuzzTNSNames(f *testing.F) {
	f.Add(tnsnames)
	f.Add("a = (b))")
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := parseTNSNames(text)
		again := "\n"
		for _, entry := range entries {
			if strings.HasPrefix(entry.value, "(") {
				again += entry.names + " = " + entry.value + "\n"
			}
		}
		if second, secondErr := parseTNSNames(again); err == nil && (secondErr != nil || len(second) > len(entries)) {
			t.Errorf("%q gives %v, %v", again, second, secondErr)
		}
	})
}
