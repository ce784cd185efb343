package review

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/tests/harness"
)

func graphOf(t *testing.T, folder string) *lineage.Graph {
	files := harness.Source(project)
	if folder != "" {
		files = os.DirFS(folder)
	}
	plans, diags, err := plan.BuildAll(harness.Load(t, files))
	if harness.Must(t, err); diags.HasErrors() {
		t.Fatal(harness.Describe(diags))
	}
	return lineage.New(plans)
}

func TestTraceCrossesFilesAndTables(t *testing.T) {
	var chain []string
	trace := graphOf(t, "").Trace("report.total", new(diag.List))[0]
	for nodes := trace.Upstream; len(nodes) > 0; nodes = nodes[0].Next {
		harness.Equal(t, 1, len(nodes))
		chain = append(chain, strings.TrimSpace(nodes[0].String()+" "+nodes[0].Expression))
	}
	harness.Equal(t, []string{
		"report.source.totals.total", "sum.target.totals.total", "sum.stage.totals.total sum(amount)", "sum.source.clean.amount",
		"load.target.clean.amount", "load.stage.clean.amount abs(amount)", "load.source.raw.amount",
	}, chain)
}

// The examples use every kind of stage. A column that comes from no other must be one that a stage makes up.
func TestNoStageLosesAColumnsOrigin(t *testing.T) {
	folders, err := filepath.Glob("../../examples/*")
	harness.Must(t, err)
	makers := []string{"column_generator", "surrogate_key", "sort", "compare", "unpivot", "scd"}
	for _, folder := range folders {
		g := graphOf(t, folder)
		for _, p := range g.Plans {
			for _, s := range p.Stages {
				for _, l := range lineage.LinksOf(s) {
					for _, c := range l.Columns {
						from, how := s.MadeFrom(c)
						madeUp := slices.Contains(makers, s.Kind) && !s.Inputs[0].Columns.Has(c.Name) || l.Rejects && strings.HasPrefix(c.Name, "reject_")
						if len(from) == 0 && how == "" && s.Role != "source" && !madeUp {
							t.Errorf("%s: %s of %s comes from nowhere", p.Job, c.Name, l.Address)
						}
					}
				}
			}
		}
	}
}

// The names are those of OpenLineage's naming conventions.
func TestOpenLineageNamesTables(t *testing.T) {
	for _, c := range []struct{ url, table, want string }{
		{"postgres://etl@db/dw", "facts", "postgres://db:5432 dw.public.facts"},
		{"postgresql://etl@db:6432/dw", "sales.facts", "postgres://db:6432 dw.sales.facts"},
		{"mariadb://etl@db/dw", "facts", "mysql://db:3306 dw.facts"},
		{"mysql://etl@db/dw", "other.facts", "mysql://db:3306 other.facts"},
		{"sqlserver://etl@db/dw", "dbo.facts", "mssql://db:1433 dw.dbo.facts"},
		{"oracle://etl@db?sid=orcl", "facts", "oracle://db:1521 orcl.etl.facts"},
		{"db2://etl@db/dw", "sales.facts", "db2://db:50000 dw.sales.facts"},
		{"snowflake://etl@acme-eu.snowflakecomputing.com/dw/sales", "facts", "snowflake://acme-eu dw.sales.facts"},
	} {
		plans, _, err := plan.BuildAll(harness.Load(t, harness.Source(fmt.Sprintf(`
connection "db" { url = %q }
job "load" {
  source "row_generator" "rows" {
    rows = 1
    column "n" { type = int64 }
  }
  target "database" "facts" {
    input      = source.rows
    connection = connection.db
    table      = %q
  }
}`, c.url, c.table))))
		harness.Must(t, err)
		output := lineage.NewEvent(plans[0], "dev", nil).Outputs[0]
		harness.Equal(t, c.want, output.Namespace+" "+output.Name)
	}
}

func TestOpenLineage(t *testing.T) {
	type event struct {
		EventType string
		Run       struct{ RunID string }
		Outputs   []struct {
			Facets struct {
				ColumnLineage struct {
					Fields map[string]struct {
						InputFields []struct{ Namespace, Name, Field string }
					}
				}
			}
			OutputFacets struct{ OutputStatistics struct{ RowCount int } }
		}
	}
	received := make(chan []byte, 10)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received <- body
	}))
	defer server.Close()
	next := func(kind string) (e event) {
		harness.Must(t, json.Unmarshal(<-received, &e))
		harness.Equal(t, kind, e.EventType)
		return e
	}
	p := harness.NewProject(t, project, "raw.csv", "id,region,amount\n1,a,2\n2,b,3\n")
	run := func() (*apply.Report, error) {
		return apply.Run(t.Context(), harness.Plan(t, p.Dir, "load", harness.Settings[0]), apply.Options{Dir: p.Dir, OpenLineage: server.URL})
	}
	_, err := run()
	harness.Must(t, err)
	start, end := next("START"), next("COMPLETE")
	harness.Equal(t, start.Run, end.Run)
	harness.Equal(t, 2, end.Outputs[1].OutputFacets.OutputStatistics.RowCount)
	origin := end.Outputs[1].Facets.ColumnLineage.Fields["amount"].InputFields[0]
	harness.Equal(t, "file raw.csv amount", origin.Namespace+" "+filepath.Base(origin.Name)+" "+origin.Field)

	p.Write("raw.csv", "id,region,amount\nx,a,2\n")
	if _, err = run(); err == nil {
		t.Fatal("a source that rejects every row must fail")
	}
	next("START")
	next("FAIL")

	server.Close()
	p.Write("raw.csv", "id,region,amount\n1,a,2\n")
	report, err := run()
	if harness.Must(t, err); len(report.Notices) != 1 {
		t.Errorf("a server that is down must be told of, not %q", report.Notices)
	}
}
