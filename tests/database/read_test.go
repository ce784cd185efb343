package database

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/samber/lo"

	"github.com/partita-etl/partita/engine/database"
	"github.com/partita-etl/partita/tests/harness"
)

// reading returns a project whose job reads the columns id and amount, in some way, into out.csv and bad.csv.
func reading(t *testing.T, db *harness.Database, parameters, settings string) *harness.Project {
	return harness.NewProject(t, db.Connection("db")+fmt.Sprintf(`
schema "row" {
  id     = nullable(int64)
  amount = decimal(9, 2)
}
job "read" {
  %s
  source "database" "t" {
    connection = connection.db
    schema     = schema.row
    %s
  }
  target "file" "out" {
    input  = source.t
    header = false
    path   = "out.csv"
  }
  target "file" "bad" {
    input  = source.t.rejects
    select = ["source_file", "source_line", "record", "reject_reason"]
    header = false
    path   = "bad.csv"
  }
}`, parameters, settings))
}

// numbers returns a table n of the numbers i from 1, for up to a million. MySQL recurses only 1,000 deep.
func numbers(n int) string {
	return fmt.Sprintf("(with recursive k(j) as (select 0 union all select j + 1 from k where j < 999) select 1000 * a.j + b.j + 1 as i from k a, k b where a.j <= %d and 1000 * a.j + b.j < %d) n", n/1000, n)
}

func TestAQueryKeepsItsOrderAndRejectsWhatDoesNotFit(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec(quoted(db, `create table t ("Amount" text, other text, "ID" bigint)`), "insert into t values ('1.5', 'x', 1), ('1.555', 'x', 2), (null, 'x', 3), ('4', 'x', null), ('5', 'x', 5)")
		p := reading(t, db, "", fmt.Sprintf("query = %q", quoted(db, `select * from t order by coalesce("ID", 0) desc; -- the end`)))
		p.Succeeds("read")
		harness.Equal(t, "5,5.00\n1,1.50\n,4.00\n", p.Read("out.csv"))
		harness.Equal(t, "the query,2,\"3,\",null_in_required\nthe query,3,\"2,1.555\",precision_loss\n", p.Read("bad.csv"))
	})
}

func TestValuesAreBoundAndIdentifiersQuoted(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec(quoted(db, `create table "Order" (id bigint, amount text, note text)`), quoted(db, `insert into "Order" values (1, '1', 'x'' or ''1''=''1'), (2, '2', 'y'), (3, '3', 'param.note;')`))
		p := reading(t, db, "parameter \"note\" { type = string }\nparameter \"table\" { type = identifier }",
			`query = "select * from param.table /* param.no; */ where note = param.note or note = 'param.note;' order by id"`)
		p.Succeeds("read", "note=x' or '1'='1", "table=Order")
		harness.Equal(t, "1,1.00\n3,3.00\n", p.Read("out.csv"))
	})
}

func TestASourceCannotWrite(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table t (id bigint, amount bigint)", "insert into t values (1, 1)")
		returning := lo.Ternary(db.IsMySQL(), "", " returning *")
		reading(t, db, "", `query = "delete from t`+returning+`"`).Fails(lo.Ternary(db.IsMySQL(), "READ ONLY", "read"), "read")
		db.Has("select * from t", "1|1")
	})
}

func TestAnotherToolsPlaceholderIsNotNull(t *testing.T) {
	db := harness.NewSQLite(t)
	db.Exec("create table t (id bigint, amount bigint)")
	reading(t, db, `parameter "n" { type = int64 }`, `query = "select * from t where id = :id or id = param.n"`).Fails(":id has no value", "read", "n=1")
}

func TestAFailureInMidQueryFailsTheJob(t *testing.T) {
	db := harness.NewPostgres(t)
	p := reading(t, db, "", `query = "select i as id, 1 / (9000 - i) as amount from generate_series(1, 10000) i"`)
	p.Fails("division by zero", "read")
	if _, err := os.Stat(p.Dir + "/out.csv"); err == nil {
		t.Error("the rows before it were published")
	}
}

// Money moves between rows of different ranges all the while, so only one snapshot gives the right sum.
func TestRangesAreReadUnderOneSnapshot(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		const n = 20_000
		db.Exec("create table t (id bigint unique, amount bigint)", "insert into t select i * i - 50, 10 from "+numbers(n), "insert into t values (null, 10)")
		p := reading(t, db, "", "table = \"t\"\nsplit_by = \"id\"\nconnections = 7")
		var first string
		for i, setting := range harness.Settings[:4] {
			_, err := harness.Apply(t, p.Dir, "read", setting)
			if harness.Must(t, err); i == 0 {
				first = p.Read("out.csv")
			}
			harness.Equal(t, first, p.Read("out.csv"))
		}
		var moving sync.WaitGroup
		stop, conn := make(chan struct{}), db.Connect()
		defer conn.Close()
		moving.Go(func() {
			for db.Postgres || db.IsMySQL() {
				select {
				case <-stop:
					return
				default:
					_, _ = conn.Exec(t.Context(), database.SQL("update t set amount = amount + case id when -49 then 1 else -1 end where id in (-49, ?)", database.Int(n*n-50)))
				}
			}
		})
		defer moving.Wait()
		defer close(stop)
		for range 5 {
			p.Succeeds("read")
			seen, sum := map[string]bool{}, 0
			for line := range strings.Lines(p.Read("out.csv")) {
				var amount int
				id, text, _ := strings.Cut(line, ",")
				_, err := fmt.Sscanf(text, "%d.00", &amount)
				harness.Must(t, err)
				seen[id], sum = true, sum+amount
			}
			harness.Equal(t, []int{n + 1, 10 * (n + 1)}, []int{len(seen), sum})
		}
	})
}

func TestAJobCanReplaceTheTableThatItReads(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		// More than SQLite's cache, so that its writer would lock its reader out.
		db.Exec("create table t (id bigint, amount bigint, padding text)", "insert into t select i, 1, '"+strings.Repeat("x", 100)+"' from "+numbers(50_000))
		empty := lo.Ternary(db.Postgres, "truncate t", "delete from t")
		p := harness.NewProject(t, db.Connection("db")+`
schema "row" {
  id      = int64
  amount  = int64
  padding = string
}
job "double" {
  target "database" "t" {
    input      = stage.doubled
    connection = connection.db
    table      = "t"
    before     = "`+empty+`"
    on_reject  = "fail"
  }
  stage "transformer" "doubled" {
    input = source.t
    columns { amount = "amount * 2" }
  }
  source "database" "t" {
    connection = connection.db
    table      = "t"
    schema     = schema.row
    on_reject  = "fail"
  }
}`)
		p.Succeeds("double")
		db.Has("select count(*), sum(amount) from t", "50000|100000")
	})
}

const lookingUp = `
schema "sale" {
  shop = nullable(string)
  item = int64
}
schema "price" {
  shop  = string
  code  = int32
  price = int64
}
job "price" {
  source "file" "sales" {
    path      = "in.csv"
    schema    = schema.sale
    header    = false
    on_reject = "fail"
  }
  stage "lookup" "priced" {
    input = source.sales
    reference "prices" {
      input       = source.prices
      partition   = entire
      keys        = { shop = "shop", item = "code" }
      sparse      = true
      on_miss     = "continue"
      on_multiple = "all"
    }
  }
  source "database" "prices" {
    connection = connection.db
    table      = "prices"
    schema     = schema.price
    on_reject  = "fail"
  }
  target "file" "out" {
    input  = stage.priced
    header = false
    path   = "out.csv"
  }
}`

func TestASparseLookupAsksOnlyForItsKeys(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		caseless := "text collate nocase"
		if db.Postgres || db.IsMySQL() {
			caseless = "char(4)" // which ignores spaces at the end, as we do not
		}
		db.Exec("create table prices (shop "+caseless+", code integer, price bigint)", "insert into prices select 'shop', i, 2 * i from "+numbers(10_000),
			"insert into prices values ('shop', 7, 1), ('shop', 20000, null)") // the last would fail the job, if it were read
		rows, want := ",1\nshop,4294967297\nSHOP,2\nshop ,3\n", ",1,\nshop,4294967297,\nSHOP,2,\nshop ,3,\n"
		for i := range 3000 {
			item := i%1500 + 1
			if rows += fmt.Sprintf("shop,%d\n", item); item == 7 {
				want += "shop,7,1\n"
			}
			want += fmt.Sprintf("shop,%d,%d\n", item, 2*item)
		}
		p := harness.NewProject(t, db.Connection("db")+lookingUp, "in.csv", rows)
		for _, setting := range []harness.Setting{harness.Settings[0], harness.Settings[4], harness.Settings[8]} {
			report, err := harness.Apply(t, p.Dir, "price", setting)
			harness.Must(t, err)
			harness.Equal(t, want, p.Read("out.csv"))
			for _, l := range report.Links {
				if l.Name == "source.prices" && l.Rows != 1501 {
					t.Errorf("%d rows were read", l.Rows)
				}
			}
		}
		harness.Verify(t, harness.Oracle(t), p.Dir, "price", harness.Settings[1])
		p.Edit("sparse      = true", "")
		p.Fails("column price", "price")
	})
}

func TestVerifyWritesNoTable(t *testing.T) {
	each(t, func(t *testing.T, db *harness.Database) {
		db.Exec("create table t (id bigint, amount bigint)")
		found := harness.Verify(t, harness.Oracle(t), loading(t, db, account, "", "1,2\n,3\n").Dir, "load", harness.Settings...)
		db.Has("select * from t")
		for _, l := range found.Links {
			if l.Name == "target.t" && l.OracleRows == 2 {
				return
			}
		}
		t.Errorf("the rows for the table were not compared: %v", found.Links)
	})
}
