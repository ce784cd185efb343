package database

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

// extracting returns a project whose job writes a source with some settings to out.csv, by its ids.
func extracting(t *testing.T, db *harness.Database, columns, parameters, settings string) *harness.Project {
	return harness.NewProject(t, db.Connection("db")+fmt.Sprintf(`
schema "row" {
  %s
}
job "read" {
  %s
  source "database" "t" {
    connection = connection.db
    schema     = schema.row
    on_reject  = "fail"
    %s
  }
  target "file" "out" {
    input  = source.t
    sort   = ["id"]
    header = false
    path   = "out.csv"
  }
}`, columns, parameters, settings))
}

// longRows has values of each length around a buffer's, so that a pair of surrogates falls across the end of one.
func longRows() (rows string) {
	for id, n := range []int{1, 254, 255, 256, 509, 510, 511, 512, 513, 1022, 1023, 1024, 1025, 2559, 2560, 2561, 70_000, 3 << 20, 2} {
		rows += fmt.Sprintf("%d,%s🙂é,%s\n", id, strings.Repeat("x", n), strings.Repeat("00ff", n/2+1))
	}
	return rows + "99,,\n"
}

const longColumns = "id = int64\nwords = nullable(string)\nbytes = nullable(binary)"

func TestODBCCutsNoLongValue(t *testing.T) {
	check := func(t *testing.T, db *harness.Database, table string) {
		db.Exec(table)
		p := loading(t, db, longColumns, "", longRows())
		p.Succeeds("load")
		harness.Equal(t, "", p.Read("bad.csv"))
		p = extracting(t, db, longColumns, "", `table = "t"`)
		if p.Succeeds("read"); p.Read("out.csv") != longRows() {
			t.Error("other rows came back")
		}
	}
	t.Run("in blocks", func(t *testing.T) {
		db, direct := harness.NewODBCPostgres(t)
		check(t, db, "create table t (id bigint, words text, bytes bytea)")
		direct.Has("select length(words), length(bytes) from t where id = 17", "3145730|3145730")
	})
	const loose = "create table t (id bigint, words varchar(3), bytes blob)"
	t.Run("in rows, whatever is declared", func(t *testing.T) {
		db, _ := harness.NewODBCSQLite(t)
		check(t, db, loose)
	})
	t.Run("unbound", func(t *testing.T) {
		db, _ := faultyDriver(t, "odbc", "has no extensions")
		check(t, db, loose)
	})
	t.Run("or fails", func(t *testing.T) {
		db, direct := faultyDriver(t, "db2", "has no extensions")
		direct.Exec("create table t (id bigint, words varchar(3))", "insert into t values (1, 'abc'), (2, 'far longer than was declared')")
		extracting(t, db, "id = int64\nwords = string", "", `table = "t"`).Fails("longer than the driver said", "read")
	})
	t.Run("up to the limit", func(t *testing.T) {
		db, _ := harness.NewODBCPostgres(t)
		extracting(t, db, "id = string", "", `query = "select repeat('x', 17 << 20) as id"`).Fails("over 16 MiB", "read")
	})
}

func TestODBCRoundsAndCutsNothing(t *testing.T) {
	db, _ := harness.NewODBCPostgres(t)
	for _, c := range []fitting{
		{"numeric(12, 2)", "decimal(12, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
		{"numeric(60, 2)", "decimal(38, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
		{"numeric(5, -2)", "int64", "1200", "1200", "1250", "precision_loss"},
		{"numeric(12, 2)", "float64", "0.5", "0.50", "0.125", "precision_loss"},
		{"integer", "decimal(12, 2)", "5.00", "5", "5.50", "precision_loss"},
		{"smallint", "int64", "32767", "32767", "32768", "overflow"},
		{"smallint check (x > 0)", "bool", "true", "1", "false", "database_refused"},
		{"varchar(2)", "string", "é🙂", "é🙂", "ab  ", "too_long"},
		{"varchar(300)", "string", "a", "a", strings.Repeat("a", 300) + " ", "too_long"},
		{"char(300)", "string", "a", "a" + strings.Repeat(" ", 299), strings.Repeat("a", 300) + " ", "too_long"},
		{"varchar", "string", strings.Repeat("a", 9000), strings.Repeat("a", 9000), "\x00", "invalid_encoding"},
		{"date", "timestamp", "2026-03-31 00:00:00", "2026-03-31", "2026-03-31 12:00:00", "precision_loss"},
		{"timestamp(0)", "timestamp", "2026-03-31 12:00:01", "2026-03-31 12:00:01", "2026-03-31 12:00:00.5", "precision_loss"},
		{"timestamptz(3)", "timestamptz", "1960-03-31 12:00:00.125+01", "1960-03-31 11:00:00.125+00", "1960-03-31 12:00:00.1255Z", "precision_loss"},
		{"time(0)", "time", "12:00:01", "12:00:01", "12:00:00.5", "precision_loss"},
		{"uuid", "string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "nonsense", "database_refused"},
		{"text", "string", "a", "a", "a\x00b", "invalid_encoding"},
	} {
		t.Run(c.column+" from "+c.ours, func(t *testing.T) { c.check(t, &harness.Database{TB: t, Endpoint: db.Endpoint}) })
	}
	lite, _ := harness.NewODBCSQLite(t)
	fitting{"decimal(20, 2)", "decimal(20, 2)", "1234567890123.45", "1234567890123.45", "123456789012345678.91", "precision_loss"}.check(t, lite)
}

// The driver has its own ideas of dates and numbers, which must not pass for the table's.
func TestODBCReadsWhatPostgresHolds(t *testing.T) {
	t.Setenv("TZ", "Asia/Kolkata")
	db, direct := harness.NewODBCPostgres(t)
	for _, value := range []string{
		"timestamptz '2026-03-29 01:30:00.25+00'", "timestamptz '1901-01-01 00:00:00+00'",
		"timestamp '0044-03-15 12:00:00 BC'", "time '24:00:00'", "timetz '12:00:00+02'", "numeric 'NaN'", "1e-60::numeric", "repeat('9', 2000)::numeric",
		"'Łódź 🙂'", "interval '1 year 2 days'", "array[1, 2]", "E'a\\nb\\r\\n'",
	} {
		harness.Equal(t, direct.Rows("select "+value), db.Rows("select "+value))
	}
}

func TestODBCReadsWhatSQLiteHolds(t *testing.T) {
	db, direct := harness.NewODBCSQLite(t)
	direct.Exec("create table t (a real, b bit, c integer, d date)", "insert into t values ('x', 7, 1.5, 'soon')")
	db.Has("select * from t", "x|7|1.5|soon")
}

func TestODBCFoldsNamesAsTheDatabaseDoes(t *testing.T) {
	db, direct := harness.NewODBCPostgres(t)
	p := loading(t, db, "ID = int64\nid2 = int64", "create = true", "1,2\n")
	p.Edit(`table      = "t"`, `table = "Orders"`)
	p.Edit(`select = ["id", `, `select = [`)
	p.Succeeds("load")
	direct.Has("select id, id2 from orders", "1|2")
	p = extracting(t, db, "id = int64", `parameter "from" { type = identifier }`, `query = "select ID from param.from"`)
	p.Succeeds("read", "from=ORDERS")
	harness.Equal(t, "1\n", p.Read("out.csv"))
}

func TestODBCTakesAnyPassword(t *testing.T) {
	db, direct := harness.NewODBCPostgres(t)
	role := "role_" + strings.ToLower(rand.Text())
	direct.Exec("create role " + role + " login")
	defer direct.Exec("drop role " + role)
	db.User, db.Password = role, "env:ODD_PASSWORD"
	for _, password := range []string{"a;Database=b", "}x{", "a+b%41", " pad ", "Łódź"} {
		direct.Exec(fmt.Sprintf("alter role %s password '%s'", role, password))
		t.Setenv("ODD_PASSWORD", password)
		db.Has("select current_user", role)
	}
}

func TestODBCIsInterrupted(t *testing.T) {
	db, _ := harness.NewODBCPostgres(t)
	conn := db.Connect()
	defer conn.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := conn.Exec(ctx, database.SQL("select pg_sleep(3600)")); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

// The driver's longest VARCHAR is shorter than the table's column, so a staged key could be cut.
func TestODBCStagesNothingCut(t *testing.T) {
	db, direct := harness.NewODBCPostgres(t, "dialect=standard")
	direct.Exec("create table t (id text, amount bigint)")
	long := strings.Repeat("a", 255) + " "
	p := loading(t, db, "id = string\namount = int64", "mode = \"upsert\"\nkeys = [\"id\"]", "a,1\n"+long+",2\n")
	p.Succeeds("load")
	direct.Has("select * from t", "a|1")
	harness.Equal(t, long+",too_long\n", p.Read("bad.csv"))
}

func TestODBCSaysWhatIsWrong(t *testing.T) {
	db, direct := harness.NewODBCPostgres(t, "dialect=standard")
	direct.Exec("create table t (id bigint not null, amount bigint check (amount > 0))")
	loading(t, db, account, "", "1,1\n2,-1\n").Fails("a row that it refuses fails the job", "load")
	direct.Has("select * from t")

	p := loading(t, db, account, "", "1,1\n,1\n")
	p.Succeeds("load")
	harness.Equal(t, ",database_refused\n", p.Read("bad.csv"))

	db.URL = "odbc:no such source"
	extracting(t, db, "id = int64", "", `table = "t"`).Fails("IM002", "read")

	db, _ = harness.NewODBCSQLite(t, "encoding=utf16")
	extracting(t, db, "id = string", "", `query = "select 'Łódź' as id"`).Fails("add encoding=utf8", "read")
}

// faultyDriver returns a SQLite file under some scheme, through testdata/driver.c, and directly.
func faultyDriver(t *testing.T, scheme, fault string) (through, direct *harness.Database) {
	original, dir := harness.Server(t, "PARTITA_TEST_ODBC_SQLITE"), t.TempDir()
	driver := filepath.Join(dir, "driver.so")
	if output, err := exec.CommandContext(t.Context(), "cc", "-shared", "-fPIC", "-o", driver, "testdata/driver.c", "-Wl,--no-as-needed", original, "-Wl,-rpath,"+filepath.Dir(original)).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	direct = harness.NewSQLite(t)
	path, _ := direct.File("")
	t.Setenv("DRIVER_FAULT", fault)
	t.Setenv("DRIVER_LOG", filepath.Join(filepath.Dir(path), "driver.log"))
	address := scheme + ":?" + url.Values{"driver": {driver}, "Database": {path}, "encoding": {"utf8"}}.Encode()
	return &harness.Database{TB: t, Endpoint: database.Endpoint{URL: address, LockTimeout: time.Minute}}, direct
}

func TestODBCTrustsNoFaultyDriver(t *testing.T) {
	db, direct := faultyDriver(t, "odbc", "calls a failed row a success")
	direct.Exec("create table t (id bigint, amount bigint)")
	loading(t, db, account, "", "1,1\n2,2\n").Fails("gave no reason", "load")
	direct.Has("select * from t")

	t.Setenv("DRIVER_FAULT", "has short lengths")
	extracting(t, db, "id = int64", "", `table = "t"`).Fails("libdb2o.so", "read")
}

// No Db2 is there. This shows which calls are made, and what becomes of their answers.
func TestDb2LoadCountsItsRows(t *testing.T) {
	db, direct := faultyDriver(t, "db2", "")
	path, _ := direct.File("")
	direct.Exec("create table t (amount smallint, id bigint)")
	p := loading(t, db, account, "load = true", "1,10\n2,99999\n3,30\n")
	p.Succeeds("load")
	direct.Has("select id, amount from t", "1|10", "3|30")
	harness.Equal(t, "2,overflow\n", p.Read("bad.csv"))

	t.Setenv("DRIVER_FAULT", "leaves a row out")
	for range 2 {
		if _, err := p.Apply("load"); !errors.Is(err, commit.ErrUnfinished) || !strings.Contains(err.Error(), "committed 1 of 2 rows") {
			t.Error(err)
		}
	}
	harness.Equal(t, strings.Repeat("load 1\nrows 2\nload 0\n", 2), harness.Read(t, filepath.Dir(path), "driver.log"))

	loading(t, db, "id = int64", "load = true", "1\n").Fails("each of the 2 columns", "load")
}

// A load is made again only if the ledger has not heard of its end.
func TestALoadOutsideATransactionComesAtLeastOnce(t *testing.T) {
	db, direct := faultyDriver(t, "db2", "")
	direct.Exec("create table t (id bigint, amount bigint)", "create table log (said text)")
	for records, want := range [][]string{{"1"}, {"1", "1"}, {"1"}} {
		direct.Exec("delete from t", "delete from log")
		p := loading(t, db, account, "load = true\nafter = \"insert into log values ('after')\"", "1,10\n")
		seen := -1
		p.Watch = func(a durable.Action, do func() error) error {
			if a.Kind == durable.Deliver || seen >= 0 && a.Kind == durable.Record {
				if seen++; seen > records {
					return errors.New("killed")
				}
			}
			return do()
		}
		p.Fails("killed", "load")
		p.Watch = nil
		p.Succeeds("load")
		direct.Has("select id from t", want...)
		direct.Has("select distinct said from log", "after")
	}
}

// PostgreSQL stands in for Db2's catalogue and function, which is all that the queries need.
func TestDb2PartitionsGiveEachRowOnce(t *testing.T) {
	db, direct := harness.NewODBCPostgres(t)
	db.URL = "db2" + strings.Replace(strings.TrimPrefix(db.URL, "odbc"), "?", "?PROTOCOL=7.4&", 1) + "&Server=127.0.0.1"
	direct.Exec("create schema if not exists syscat", "create or replace view syscat.dbpartitiongroupdef as select n % 5 as dbpartitionnum from generate_series(0, 9) n",
		"create function dbpartitionnum(id bigint) returns bigint return id % 5", `create table "T" as select generate_series(1, 100)::bigint as "ID"`)
	var want []string
	for id := range 100 {
		want = append(want, fmt.Sprintln(id+1))
	}
	for _, connections := range []int{1, 2, 5, 8} {
		p := extracting(t, db, "id = int64", "", fmt.Sprintf("table = \"t\"\nby_partition = true\nconnections = %d", connections))
		p.Succeeds("read")
		harness.Equal(t, want, slices.Collect(strings.Lines(p.Read("out.csv"))))
	}
}
