package database

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/engine/secret"
	"github.com/partita-etl/partita/tests/harness"
)

// eachWayIn runs a test with LOAD DATA, and with the inserts that stand in for it.
func eachWayIn(t *testing.T, test func(*testing.T, *harness.Database)) {
	for _, option := range []string{"", "?bulk=insert"} {
		t.Run(option, func(t *testing.T) {
			db := harness.NewMySQL(t)
			db.URL += option
			test(t, db)
		})
	}
}

// LOAD DATA LOCAL would take every one of these, most with a warning and some with none.
func TestMySQLRoundsAndCutsNothing(t *testing.T) {
	eachWayIn(t, func(t *testing.T, db *harness.Database) {
		for _, c := range []fitting{
			{"decimal(12, 2)", "decimal(12, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
			{"decimal(65, 2)", "decimal(38, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
			{"decimal(5, 2) unsigned", "int64", "1", "1.00", "-1", "database_refused"},
			{"double(8, 2)", "float64", "0.5", "0.5", "0.125", "precision_loss"},
			{"int", "decimal(12, 2)", "5.00", "5", "5.50", "precision_loss"},
			{"int", "string", "5", "5", "5 apples", "conversion_failed"},
			{"tinyint(1)", "int64", "2", "2", "128", "overflow"},
			{"mediumint", "int64", "8388607", "8388607", "8388608", "database_refused"},
			{"bit(3)", "int64", "5", "5", "8", "database_refused"},
			{"bit(1) not null", "nullable(bool)", "false", "0", "", "database_refused"},
			{"int not null", "nullable(int32)", "0", "0", "", "database_refused"},
			{"year", "int64", "2026", "2026", "26", "overflow"},
			{"varchar(2)", "string", "éé", "éé", "ab  ", "too_long"},
			{"tinytext character set utf8mb4", "string", "a", "a", strings.Repeat("é", 128), "database_refused"},
			{"varchar(9) character set latin1", "string", "Peña", "Peña", "Łódź", "database_refused"},
			{"enum('a', '7')", "string", "7", "7", "1", "database_refused"},
			{"enum('a', '7')", "string", "a", "a", "b", "database_refused"},
			{"binary(2)", "binary", "005c", "005c", "09", "conversion_failed"},
			{"varbinary(2)", "binary", "0a09", "0a09", "010203", "database_refused"},
			{"date", "timestamp", "2026-03-31 00:00:00", "2026-03-31", "2026-03-31 12:00:00", "precision_loss"},
			{"datetime", "timestamp", "2026-03-31 12:00:01", "2026-03-31 12:00:01", "2026-03-31 12:00:00.5", "precision_loss"},
			{"timestamp null", "timestamptz", "2026-03-31 12:00:00+02", "2026-03-31 10:00:00", "1960-01-01 00:00:00+00", "database_refused"},
			{"time(3)", "time", "12:00:00.125", "12:00:00.125", "12:00:00.1255", "precision_loss"},
			{"json", "string", "[1]", "[1]", "[1", "database_refused"},
		} {
			t.Run(c.column+" from "+c.ours, func(t *testing.T) { c.check(t, &harness.Database{TB: t, Endpoint: db.Endpoint}) })
		}
	})
}

func TestMySQLKeepsTextAndKeysAsTheyAre(t *testing.T) {
	eachWayIn(t, func(t *testing.T, db *harness.Database) {
		loading(t, db, "id = string", "create = true\nmode = \"upsert\"\nkeys = [\"id\"]", "a\nA\na \ná\n\"\t\\t\x00\x1a\\\"\n").Succeeds("load")
		db.Has("select hex(id) from t order by 1", "095C74001A5C", "41", "61", "6120", "C3A1")
		db.Exec("drop table t", "create table t (id bigint auto_increment primary key, amount bigint)")
		loading(t, db, account, "", "0,1\n").Succeeds("load")
		db.Has("select * from t", "0|1")
	})
}

func TestAMySQLUpsertGoesByItsKeysAlone(t *testing.T) {
	db := harness.NewMySQL(t)
	for table, want := range map[string][]string{
		"id varchar(9) primary key, amount bigint":                           {"ab|5", "ac|1"},
		"id varchar(9) primary key, amount bigint, n int not null default 0": {"ab|5", "ac|1"},
		"id varchar(9) primary key, amount bigint unique":                    {"ab|5"}, // 1 is still taken by the old row of another key
		"id varchar(9), amount bigint, unique (id(1))":                       {"ab|5"},
		"id tinytext, amount bigint":                                         {"ab|5", "ac|1"},
		"id varchar(3000), amount bigint":                                    {"ab|5", "ac|1"},
	} {
		db.Exec("drop table if exists t", "create table t ("+table+")", "insert into t (id, amount) values ('ab', 0), ('z', 1)")
		loading(t, db, "id = string\namount = int64", "mode = \"upsert\"\nkeys = [\"id\"]", "ac,1\nab,5\n").Succeeds("load")
		db.Has("select id, amount from t order by id", append(want, "z|1")...)
	}
}

func TestAMySQLUpsertSortsItsRowsOnlyWhereThatCannotShow(t *testing.T) {
	db := harness.NewMySQL(t)
	const table = "create table t (id bigint primary key, amount bigint"
	for _, c := range []struct {
		setUp []string
		rows  string
		want  []string
	}{
		{[]string{table + " check (amount > 0))"}, "3,1\n2,-1\n1,2\n3,4\n", []string{"1|2", "3|4"}},
		{[]string{table + ", foreign key (amount) references t (id))"}, "2,1\n1,1\n", []string{"1|1"}}, // 2 comes before its parent
		{
			[]string{table + ")", "insert into t values (1, 0), (2, 0)", "create trigger turn before update on t for each row set new.amount = (@turn := coalesce(@turn, 0) + 1)"},
			"2,9\n1,9\n", []string{"1|2", "2|1"},
		},
	} {
		db.Exec(append([]string{"drop table if exists t"}, c.setUp...)...)
		loading(t, db, "id = int64\namount = int64", "mode = \"upsert\"\nkeys = [\"id\"]", c.rows).Succeeds("load")
		db.Has("select id, amount from t order by id", c.want...)
	}
}

func TestAMySQLUpsertSortsLongRows(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table t (id bigint primary key, a text, b text, c text, d text, e text)")
	var rows strings.Builder
	for id := 80; id > 0; id-- { // each is longer than the usual sort buffer, and together they are longer than ours
		fmt.Fprintln(&rows, strconv.Itoa(id)+strings.Repeat(","+strings.Repeat("x", 65535), 5))
	}
	loading(t, db, "id = int64\na = string\nb = string\nc = string\nd = string\ne = string", "mode = \"upsert\"\nkeys = [\"id\"]", rows.String()).Succeeds("load")
	db.Has("select count(*), min(length(e)) from t", "80|65535")
}

func TestATriggerRefusesOneRow(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table t (id bigint, amount bigint)", "create trigger positive before insert on t for each row if new.amount < 0 then signal sqlstate '45000'; end if")
	p := loading(t, db, account, "", "1,1\n2,-1\n3,3\n")
	p.Succeeds("load")
	db.Has("select id from t", "1", "3")
	harness.Equal(t, "2,database_refused\n", p.Read("bad.csv"))
}

func TestMySQLGivesEveryDigit(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table t (id float, amount tinyint(1))", "insert into t values (16777215, 2)")
	p := reading(t, db, "", `table = "t"`)
	p.Succeeds("read")
	harness.Equal(t, "16777215,2.00\n", p.Read("out.csv"))
}

func TestATableThatCannotRollBackIsNotLoaded(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table t (id bigint, amount bigint) engine = MyISAM", "insert into t values (1, 1)")
	loading(t, db, account, `mode = "replace"`, "2,2\n").Fails("t is a MyISAM table, which cannot roll back", "load")
	db.Has("select * from t", "1|1")
}

func TestARoutineThatCommitsFailsTheJob(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table t (id bigint, amount bigint)", "create procedure tidy() commit")
	loading(t, db, account, `before = "call tidy()"`, "2,2\n").Fails("has ended the transaction", "load")
	db.Has("select * from t")
}

// Each row tells which connection has read it.
func TestMySQLReadsRangesSideBySideUnlessAWriterIsInTheWay(t *testing.T) {
	db := harness.NewMySQL(t)
	db.Exec("create table base (id bigint)", "insert into base values (1), (2), (3), (4), (5), (6), (7)", "create view t as select id, connection_id() as amount from base")
	p := reading(t, db, "", "table = \"t\"\nsplit_by = \"id\"\nconnections = 3")
	rowsAndReaders := func() []int {
		p.Succeeds("read")
		readers := map[string]bool{}
		for line := range strings.Lines(p.Read("out.csv")) {
			readers[strings.Split(line, ",")[1]] = true
		}
		return []int{strings.Count(p.Read("out.csv"), "\n"), len(readers)}
	}
	harness.Equal(t, []int{7, 3}, rowsAndReaders())
	writer := db.Connect()
	defer writer.Close()
	harness.Must(t, writer.Begin(t.Context()))
	_, err := writer.Exec(t.Context(), database.SQL("delete from base"))
	harness.Must(t, err)
	harness.Equal(t, []int{7, 1}, rowsAndReaders())
}

func TestMySQLChecksTheCertificate(t *testing.T) {
	db := harness.NewMySQL(t)
	for options, encrypted := range map[string]string{"": "0", "?ca_file=" + harness.Server(t, "PARTITA_TEST_MYSQL_CA"): "1", "?tls=unverified": "1"} {
		over := *db
		over.URL += options
		harness.Equal(t, encrypted, fmt.Sprint(min(len(strings.TrimPrefix(over.Rows("show session status like 'Ssl_cipher'")[0], "Ssl_cipher|")), 1)))
	}
	db.URL += "?tls=verify"
	if _, err := db.Open(t.Context(), &secret.Vault{}); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("a certificate that nobody vouches for gives %v", err)
	}
}
