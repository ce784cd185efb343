package spark

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/tests/harness"
)

func unpack(t *testing.T, name string) string {
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	harness.Must(t, err)
	dir := t.TempDir()
	harness.Must(t, txtar.Write(archive, dir))
	return dir
}

func money(t *testing.T) Twins {
	Python(t)
	t.Parallel()
	return NewTwins(t, unpack(t, "money"))
}

func (w Twins) wrote(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		harness.Equal(t, harness.Read(t, w.Spark, "want/"+name), harness.Read(t, w.Spark, "out/"+name))
	}
}

func TestRejectsAndNulls(t *testing.T) {
	twins := money(t)
	harness.Equal(t, 7, twins.Agree(t, "payments").Rejected)
	twins.wrote(t, "shares.csv", "totals.csv", "bad_lines.csv", "refused.csv")
}

func TestDecimalsOf38Digits(t *testing.T) {
	twins := money(t)
	twins.Agree(t, "wide")
	twins.wrote(t, "wide.csv")
}

func TestParquetValuesAreChecked(t *testing.T) {
	twins := money(t)
	for _, dir := range []string{twins.Engine, twins.Spark} {
		DuckDB(t, `COPY (SELECT id::BIGINT AS id, 'A' AS account, amount::DECIMAL(9, 1) AS amount, 1 AS parts, NULL::VARCHAR AS note
			FROM (VALUES (1, 1.5), (2147483648, 1), (3, 1000), (NULL, 1)) AS given(id, amount)) TO `+Literal(filepath.Join(dir, "data/stored.parquet")))
	}
	twins.Agree(t, "stored")
	twins.wrote(t, "stored.csv", "not_stored.csv")
}

func TestAFailedJobChangesNothing(t *testing.T) {
	twins := money(t)
	before, err := os.ReadDir(twins.Spark)
	harness.Must(t, err)
	for job, cause := range map[string]string{
		"overflow": "stage.total: a total is out of range", "unhandled": "source.payments: a row is rejected",
		"too_many": "it rejected too many rows", "empty_feed": "source.accounts has no rows",
	} {
		if failure := twins.Agree(t, job).Failure; !strings.Contains(failure, cause) {
			t.Errorf("%s fails with %q, want %q", job, failure, cause)
		}
		after, err := os.ReadDir(twins.Spark)
		harness.Must(t, err)
		harness.Equal(t, len(before), len(after))
		harness.Equal(t, "account,owner\nA,Ann\n", harness.Read(t, twins.Spark, "kept.csv"))
	}
}

func TestParametersStayValues(t *testing.T) {
	twins := money(t)
	twins.Agree(t, "parameters", "file=accounts", `label=\' || (SELECT 1) || '${x} :param_rate {y}`, "rate=0.125")
	harness.Equal(t, "account,owner,label,rate,next\n"+`A,Ann,\' || (SELECT 1) || '${x} :param_rate {y} ; -- :param_label,0.250,2026-04-01`+"\n", harness.Read(t, twins.Spark, "out/2026-03-31.csv"))
	for given, cause := range map[string]string{"rate=0.1255": "is not of its type (precision_loss)", "day=2026-04-01": "pass --set rate=VALUE", "other=1": "no such parameter"} {
		if failure := twins.Run(t, "parameters", "file=accounts", "label=", given).Failure; !strings.Contains(failure, cause) {
			t.Errorf("%s fails with %q, want %q", given, failure, cause)
		}
	}
}

func TestFromDSXToSpark(t *testing.T) {
	Python(t)
	t.Parallel()
	dir := unpack(t, "imported")
	parsed, err := datastage.Parse("sales.dsx", []byte(harness.Read(t, dir, "sales.dsx")))
	harness.Must(t, err)
	imported, err := migrate.Import(parsed)
	harness.Must(t, err)
	harness.Must(t, imported.Write(dir, false))
	twins := NewTwins(t, dir)
	harness.Equal(t, 1, twins.Agree(t, "Totals", "Least=2").Rejected)
	harness.Equal(t, harness.Read(t, dir, "want/totals.csv"), harness.Read(t, twins.Spark, "totals.csv"))
}
