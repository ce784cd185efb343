package database

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

// The server's own text for each number is the expected one.
func TestPostgresGetsEachDecimalAsItIs(t *testing.T) {
	db, random := harness.NewPostgres(t), rand.New(rand.NewPCG(5, 6))
	for _, scale := range []int{0, 1, 2, 3, 4, 5, 19, 37} {
		var rows string
		var want []string
		for id := range 200 {
			digits := make([]byte, 1+random.IntN(38))
			for i := range digits {
				digits[i] = "0000123456789"[random.IntN(13)]
			}
			unscaled, _ := new(big.Int).SetString([]string{"", "-"}[id%2]+string(digits), 10)
			text := new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).FloatString(scale)
			rows, want = rows+fmt.Sprintf("%d,%s\n", id, text), append(want, text)
		}
		db.Exec("drop table if exists t", "create table t (id bigint, x numeric)")
		loading(t, db, fmt.Sprintf("id = int64\nx = decimal(38, %d)", scale), "", rows).Succeeds("load")
		db.Has("select x from t order by id", want...)
	}
}

// fitting is a table's column, the job's type for it, a value that fits and how it is stored, and one that must be rejected.
type fitting struct{ column, ours, fits, stored, unfit, reason string }

func (c fitting) check(t *testing.T, db *harness.Database) {
	db.Exec("drop table if exists t", "create table t (id bigint, x "+c.column+")")
	p := loading(t, db, "id = int64\nx = "+c.ours, "", "1,"+c.fits+"\n2,"+c.unfit+"\n")
	p.Succeeds("load")
	db.Has("select x from t", c.stored)
	harness.Equal(t, "2,"+c.reason+"\n", p.Read("bad.csv"))
}

// PostgreSQL would take most of these without a word.
func TestPostgresRoundsAndCutsNothing(t *testing.T) {
	db := harness.NewPostgres(t)
	db.Exec("create domain cents as numeric(12, 2)")
	for _, c := range []fitting{
		{"numeric(12, 2)", "decimal(12, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
		{"cents", "decimal(12, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
		{"numeric(60, 2)", "decimal(38, 4)", "1.2300", "1.23", "1.2350", "precision_loss"},
		{"numeric(5, -2)", "int64", "1200", "1200", "1250", "precision_loss"},
		{"numeric(12, 2)", "float64", "0.5", "0.50", "0.125", "precision_loss"},
		{"numeric(12, 2)", "string", "7.5", "7.50", "7.555", "precision_loss"},
		{"integer", "decimal(12, 2)", "5.00", "5", "5.50", "precision_loss"},
		{"smallint", "int64", "32767", "32767", "32768", "overflow"},
		{"varchar(2)", "string", "éé", "éé", "ab  ", "too_long"},
		{"date", "timestamp", "2026-03-31 00:00:00", "2026-03-31", "2026-03-31 12:00:00", "precision_loss"},
		{"date", "string", "2026-03-04", "2026-03-04", "03/04/2026", "conversion_failed"},
		{"timestamp(0)", "timestamp", "2026-03-31 12:00:01", "2026-03-31 12:00:01", "2026-03-31 12:00:00.5", "precision_loss"},
		{"timestamp(3)", "timestamp", "1960-03-31 12:00:00.125", "1960-03-31 12:00:00.125", "1960-03-31 12:00:00.1255", "precision_loss"},
		{"uuid", "string", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "nonsense", "database_refused"},
		{"text", "string", "a", "a", "a\x00b", "database_refused"},
	} {
		t.Run(c.column+" from "+c.ours, func(t *testing.T) { c.check(t, &harness.Database{TB: t, Endpoint: db.Endpoint, Postgres: true}) })
	}
}

// A column that is declared as a number keeps only what an int64 or a float64 can.
func TestSQLiteLosesNoDigit(t *testing.T) {
	for _, c := range []fitting{
		{"decimal(20, 2)", "decimal(20, 2)", "1234567890123.45", "1234567890123.45", "123456789012345678.91", "precision_loss"},
		{"numeric", "decimal(38, 2)", "9223372036854775807.00", "9223372036854775807", "9223372036854775809.00", "precision_loss"},
		{"integer", "uint64", "9223372036854775807", "9223372036854775807", "18446744073709551615", "precision_loss"},
		{"real", "int64", "9007199254740992", "9007199254740992", "9007199254740993", "precision_loss"},
		{"numeric", "string", "abc", "abc", "007", "precision_loss"},
	} {
		t.Run(c.column+" from "+c.ours, func(t *testing.T) { c.check(t, harness.NewSQLite(t)) })
	}
}
