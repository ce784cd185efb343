// Package parquet checks Parquet files against DuckDB: it writes what is read, and reads what is written.
package parquet

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/tests/harness"
)

// project is a folder with one job, and a DuckDB in which '@/ starts a path in that folder.
type project struct {
	t   *testing.T
	dir string
	db  *sql.DB
}

func newProject(t *testing.T) *project {
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, db.Close()) })
	return &project{t, t.TempDir(), db}
}

// query returns the one value of the last statement, as text.
func (p *project) query(text string, args ...any) string {
	p.t.Helper()
	var value sql.NullString
	text = strings.ReplaceAll(fmt.Sprintf(text, args...), "'@/", "'"+p.dir+"/")
	if err := p.db.QueryRowContext(p.t.Context(), text).Scan(&value); err != nil {
		p.t.Fatalf("%v\n%s", err, text)
	}
	return value.String
}

// write has DuckDB write a query's rows.
func (p *project) write(file, query string, options ...string) {
	p.t.Helper()
	p.query("COPY (%s) TO '@/%s' (%s)", query, file, strings.Join(append(options, "FORMAT parquet"), ", "))
}

// copying makes the job copy the columns of in to out.parquet, and its rejects to rejects.csv.
func (p *project) copying(in, columns string, targetSettings ...string) {
	harness.Write(p.t, p.dir, "main.hcl", fmt.Sprintf(`
schema "row" {
%s
}
job "copy" {
  source "file" "in" {
    path        = %q
    schema      = schema.row
    max_rejects = "100%%"
  }
  target "file" "rejects" {
    input = source.in.rejects
    path  = "rejects.csv"
  }
  target "file" "out" {
    input = source.in
    path  = "out.parquet"
    %s
  }
}`, columns, in, strings.Join(targetSettings, "\n")))
}

func (p *project) apply(setting harness.Setting) {
	p.t.Helper()
	if _, err := harness.Apply(p.t, p.dir, "copy", setting); err != nil {
		p.t.Fatalf("%s: %v", setting, err)
	}
}

// verify holds the job against the oracle, which reads the same files by rules of its own.
func (p *project) verify(oracle *verify.Oracle) {
	p.t.Helper()
	if found := harness.Verify(p.t, oracle, p.dir, "copy", harness.Settings[1]); found.Failure != nil {
		p.t.Errorf("the job fails: %s", found.Failure.Engine)
	}
}

func (p *project) fails(cause string) {
	p.t.Helper()
	if _, err := harness.Apply(p.t, p.dir, "copy", harness.Settings[1]); err == nil || !strings.Contains(err.Error(), cause) {
		p.t.Errorf("got the error %v\nwant %s", err, cause)
	}
}

// wrote checks that out.parquet has a query's rows, in order.
func (p *project) wrote(query string) {
	p.t.Helper()
	if difference := p.query(`SELECT first(concat('got ', got, E'\nwant ', want)) FILTER (got IS DISTINCT FROM want)
		FROM '@/out.parquet' AS got POSITIONAL JOIN (%s) AS want`, query); difference != "" {
		p.t.Error(difference[:min(len(difference), 2000)])
	}
	if got, want := p.query("SELECT count(*) FROM '@/out.parquet'"), p.query("SELECT count(*) FROM (%s)", query); got != want {
		p.t.Errorf("got %s rows, want %s", got, want)
	}
}
