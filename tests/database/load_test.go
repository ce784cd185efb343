// Package database has the tests that need a database's own SQL. Those that every connector shares are in tests/conformance.
package database

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// each runs a test on each database that has a driver of its own, and a server.
func each(t *testing.T, test func(*testing.T, *harness.Database)) {
	harness.EachDatabase(t, test)
	t.Run("mysql", func(t *testing.T) { test(t, harness.NewMySQL(t)) })
}

// quoted returns a statement with the database's own quotes around its names.
func quoted(db *harness.Database, statement string) string {
	if !db.IsMySQL() {
		return statement
	}
	return strings.NewReplacer(`""`, `"`, `"`, "`").Replace(statement)
}

// loading returns a project whose job loads in.csv into the table t, with some more settings. Rejects go to bad.csv.
func loading(t *testing.T, db *harness.Database, columns, settings, rows string) *harness.Project {
	return harness.NewProject(t, db.Connection("db")+fmt.Sprintf(`
schema "row" {
  %s
}
job "load" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    header    = false
    on_reject = "fail"
  }
  target "database" "t" {
    input      = source.rows
    connection = connection.db
    table      = "t"
    %s
  }
  stage "transformer" "bad" {
    input = target.t.rejects
  }
  target "file" "bad" {
    input  = stage.bad
    select = ["id", "reject_reason"]
    header = false
    path   = "bad.csv"
  }
}`, columns, settings), "in.csv", rows)
}

const account = "id = nullable(int64)\namount = int64"

func TestTheSettingsOfModes(t *testing.T) {
	const rows = "2,20\n3,30\n,0\n2,21\n"
	for _, c := range []struct {
		settings, rejects string
		table             []string
	}{
		{`mode = "replace"` + "\n" + `where = "amount = 2 -- the second"`, "", []string{"NULL|0", "1|1", "2|20", "2|21", "3|30"}},
		{`mode = "upsert"` + "\n" + `keys = ["id"]` + "\n" + `sort = [desc("amount")]`, ",null_key\n", []string{"1|1", "2|20", "3|30"}},
		{`mode = "update"` + "\n" + `keys = ["id"]`, "3,missing_key\n,null_key\n", []string{"1|1", "2|21"}},
		{`mode = "update"` + "\n" + `keys = ["id"]` + "\n" + `on_miss = "drop"`, ",null_key\n", []string{"1|1", "2|21"}},
		{`before = "delete from t where id = 1; insert into t values (7, 7)"` + "\n" + `after = ["update t set amount = -amount"]`, "",
			[]string{"NULL|0", "2|-21", "2|-20", "2|-2", "3|-30", "7|-7"}},
	} {
		t.Run(c.settings, func(t *testing.T) {
			each(t, func(t *testing.T, db *harness.Database) {
				db.Exec("create table t (id bigint, amount bigint)")
				p := loading(t, db, account, c.settings, rows)
				for _, setting := range harness.Settings {
					db.Exec("delete from t", "insert into t values (1, 1), (2, 2)")
					_, err := harness.Apply(t, p.Dir, "load", setting)
					harness.Must(t, err)
					db.Has("select * from t order by coalesce(id, 0), amount", c.table...)
					harness.Equal(t, c.rejects, p.Read("bad.csv"))
				}
			})
		})
	}
}

// The expected rows are those that one INSERT after another would leave.
func TestRefusedRowsAreRejectedAndTheRestLoad(t *testing.T) {
	for _, badOneIn := range []int{2, 50, 5000} {
		random, n := rand.New(rand.NewPCG(1, uint64(badOneIn))), min(200*badOneIn, 60_000)
		var rows, rejects strings.Builder
		seen, sum := map[int]bool{}, 0
		for i := range n {
			id, amount, note := i, random.IntN(1000), strings.Repeat("x", random.IntN(60))
			switch random.IntN(3 * badOneIn) {
			case 0:
				id = random.IntN(i + 1)
			case 1:
				amount = -1
			case 2:
				note = "a \"\"line\"\"\nbreak" // which moves PostgreSQL's line numbers
			}
			if fmt.Fprintf(&rows, "%d,%d,\"%s\"\n", id, amount, note); seen[id] || amount < 0 {
				fmt.Fprintf(&rejects, "%d,database_refused\n", id)
			} else {
				seen[id], sum = true, sum+amount
			}
		}
		each(t, func(t *testing.T, db *harness.Database) {
			db.Exec("create table t (id bigint primary key, amount bigint check (amount >= 0), note text)")
			p := loading(t, db, account+"\nnote = string", "", rows.String())
			for _, setting := range []harness.Setting{harness.Settings[1], harness.Settings[8]} {
				db.Exec("delete from t")
				report, err := harness.Apply(t, p.Dir, "load", setting)
				harness.Must(t, err)
				db.Has("select count(*), sum(amount) from t", fmt.Sprintf("%d|%d", len(seen), sum))
				harness.Equal(t, rejects.String(), p.Read("bad.csv"))
				harness.Equal(t, int64(len(seen)), report.Targets[0].Rows)
			}
		})
	}
}

func TestAnUpsertLeavesARefusedKeyAsItWas(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table parents (id bigint primary key)", "insert into parents values (1), (2), (3)",
			"create table t (id bigint primary key, amount bigint check (amount >= 0), foreign key (id) references parents (id))", "insert into t values (1, 1), (2, 2)")
		p := loading(t, db, account, `mode = "upsert"`+"\n"+`keys = ["id"]`, "1,10\n1,-1\n2,-1\n2,20\n3,30\n4,40\n")
		report := p.Succeeds("load").Job
		db.Has("select * from t order by id", "1|1", "2|20", "3|30")
		harness.Equal(t, "1,database_refused\n4,database_refused\n", p.Read("bad.csv"))
		harness.Equal(t, []int64{2, 2, 2}, []int64{report.Targets[0].Rows, report.Stages[1].Merged, report.Stages[1].Rejected})
	})
}

func TestARefusalWithNowhereToGoChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table t (id bigint, amount bigint, constraint positive check (amount > 0))", "insert into t values (1, 1)")
		p := loading(t, db, account, `mode = "replace"`+"\n"+`on_reject = "fail"`, "2,2\n3,0\n4,0\n")
		p.Edit("target.t.rejects", "source.rows\ncolumns { reject_reason = \"'none'\" }")
		p.Write("bad.csv", "old")
		p.Fails("target.t: in.csv line 2: ", "load")
		p.Fails("positive", "load")
		db.Has("select * from t", "1|1")
		db.Has("select count(*) from partita_receipts", "0")
		harness.Equal(t, "old", p.Read("bad.csv"))
	})
}

func TestABrokenFeedDoesNotWipeATable(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table t (id bigint, amount bigint check (amount > 0))", "insert into t values (1, 1)")
		p := loading(t, db, account, `mode = "replace"`, "")
		p.Fails("allow_empty", "load")
		p.Write("in.csv", "2,0\n3,0\n")
		p.Fails("it rejected every row", "load")
		db.Has("select * from t", "1|1")
	})
}

func TestADeferredConstraintFailsTheJob(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table parents (id bigint primary key)", "create table t (id bigint references parents deferrable initially deferred, amount bigint)")
		loading(t, db, account, "", "1,1\n").Fails("constraint", "load")
		db.Has("select * from t")
	})
}

func TestATableMayNotIgnoreOrReplaceRowsUnseen(t *testing.T) {
	db := harness.NewSQLite(t)
	db.Exec("create table t (id bigint primary key on conflict replace, amount bigint not null on conflict ignore)")
	p := loading(t, db, "id = int64\namount = nullable(int64)", "", "1,1\n1,2\n2,\n")
	p.Succeeds("load")
	db.Has("select * from t", "1|1")
	harness.Equal(t, "1,database_refused\n2,database_refused\n", p.Read("bad.csv"))
}

func TestNamesStayNames(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table other (n bigint)")
		p := loading(t, db, account, `create = true`+"\n"+`mode = "upsert"`+"\n"+`keys = ["id"]`+"\n"+`rename = { id = "select", amount = "a \"b\"); drop table other; -- ?" }`, "1,2\n")
		p.Edit(`table      = "t"`, `table = "\"T. x\"\"; drop table other; --\""`)
		p.Succeeds("load")
		p.Succeeds("load")
		db.Has(quoted(db, `select "select", "a ""b""); drop table other; -- ?" from "T. x""; drop table other; --"`), "1|2")
		db.Has("select count(*) from other", "0")
	})
}

func TestMistakesAreNamed(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table other (n bigint)")
		p := loading(t, db, account, "", "1,2\n")
		p.Fails("there is no table t", "load")
		db.Exec("create table t (ID bigint, total bigint)")
		p.Fails("lacks amount; leave a column out with select", "load")
	})
}

func TestARowOfABackslashAndADotEndsNothing(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		loading(t, db, "id = nullable(string)", "create = true", "a\n\\.\n\"b\n\\.\nc\"\n\\N\n\"\"\nz\n").Succeeds("load")
		db.Has("select count(*), count(id), sum(length(id)) from t", "6|6|12")
	})
}

const twoTargets = `
schema "row" { id = int64 }
job "load" {
  source "file" "rows" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "database" "parents" {
    input      = source.rows
    connection = connection.db
    table      = "parents"
    on_reject  = "fail"
  }
  target "database" "children" {
    input      = source.rows
    connection = connection.again
    table      = "children"
    on_reject  = "fail"
  }
}`

func TestTargetsShareATransactionAndLoadInWrittenOrder(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table parents (id bigint primary key)", "create table children (id bigint check (id <> 13), foreign key (id) references parents (id))")
		p := harness.NewProject(t, db.Connection("db")+db.Connection("again")+twoTargets, "in.csv", "id\n1\n13\n")
		p.Fails("target.children", "load")
		db.Has("select * from parents")
		p.Write("in.csv", "id\n1\n2\n")
		p.Succeeds("load")
		db.Has("select count(*) from parents join children using (id)", "2")
		db.Has("select count(*) from partita_receipts", "1")
	})
}
