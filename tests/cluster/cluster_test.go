// Package cluster applies projects by the real command, on a real Temporal server and worker processes.
package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/tests/fleet"
	"github.com/partita-etl/partita/tests/harness"
)

func TestMain(m *testing.M) {
	fleet.BeCommand()
	os.Exit(m.Run())
}

const sales = `
schema "sale" {
  id     = int64
  region = string
  amount = decimal(12, 2)
  note   = nullable(string)
}

job "totals" {
  parameter "label" {
    type    = string
    default = "all"
  }
  source "file" "sales" {
    path   = "sales.csv"
    schema = schema.sale
  }
  stage "aggregator" "by_region" {
    input     = source.sales
    partition = hash("region")
    keys      = ["region"]
    columns { total = "sum(amount)" }
  }
  stage "transformer" "labelled" {
    input = stage.by_region
    columns { label = "param.label" }
  }
  target "file" "totals" {
    input = stage.labelled
    sort  = ["region"]
    path  = "totals.csv"
    mode  = "append"
  }
  target "file" "by_amount" {
    input = source.sales
    sort  = [desc("amount"), "region"]
    path  = "by_amount.csv"
  }
  target "file" "bad" {
    input = source.sales.rejects
    path  = "bad.csv"
  }
}
`

func withoutRejects() string {
	before, _, _ := strings.Cut(sales, `target "file" "bad"`)
	return before + "}"
}

// salesText has 3,000 rows of 1.50 in each of two regions, and six that are bad. Most of its lines lie within quotes, and look like records.
func salesText() string {
	var text strings.Builder
	text.WriteString("id,region,amount,note\n")
	for i := range 6000 {
		fmt.Fprintf(&text, "%d,%s,1.50,\"see\n%[1]d,south,9.99,x\n%[1]d,south,9.99,\"\"y\"\"\"\n", i, []string{"Northmarker", "Westmarker"}[i%2])
		if i%1000 == 500 {
			fmt.Fprintf(&text, "%d,east,Badmarker,\n", i)
		}
	}
	return text.String()
}

const totalsOnce = "region,total,label\nNorthmarker,4500.00,all\nWestmarker,4500.00,all\n"

const smallTasks = `task_size = "32KiB"`

func newProject(t *testing.T, hcl, environment string) *harness.Project {
	return harness.NewProject(t, hcl, "sales.csv", salesText(), "environment.hcl", environment)
}

func submit(p *harness.Project, name string, flags ...string) *fleet.Running {
	return fleet.Start(p.TB, p.Dir, append([]string{"apply", name, "--cluster"}, flags...)...)
}

// leftIn returns the files below a folder.
func leftIn(dir string) (left []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // it may be absent
		if err == nil && !entry.IsDir() {
			left = append(left, path)
		}
		return nil
	})
	return left
}

func exchangeOf(p *harness.Project) string { return filepath.Join(p.Dir, ".partita", "exchange") }

func TestAnInputIsSplitBetweenWorkers(t *testing.T) {
	t.Parallel()
	f, s3 := fleet.New(t, 2), harness.NewStore(t, harness.S3(t, "PARTITA_TEST_S3"))
	s3.Write("sales.csv", salesText())
	toParquet := `job "convert" {
	  source "file" "in" {
	    path      = "sales.csv"
	    schema    = schema.sale
	    on_reject = "drop"
	  }
	  target "file" "out" {
	    input = source.in
	    path  = "sales.parquet"
	  }
	}`
	for name, source := range map[string]string{
		"text":    `path = "sales.csv"`,
		"S3":      "path = \"sales.csv\"\nconnection = connection.store",
		"Parquet": `path = "sales.parquet"`,
	} {
		t.Run(name, func(t *testing.T) {
			hcl := strings.Replace(sales, `path   = "sales.csv"`, source, 1) + s3.Connection() + toParquet
			local, spread, from := newProject(t, hcl, ""), newProject(t, hcl, f.Environment("", `task_size = "4KiB"`, "max_tasks = 9")), f.Logged()
			local.Succeeds("convert")
			spread.Succeeds("convert")
			local.Succeeds("totals")
			submit(spread, "totals").Succeeds(t)
			harness.Equal(t, totalsOnce, spread.Read("totals.csv"))
			for _, file := range []string{"by_amount.csv", "bad.csv"} {
				harness.Equal(t, local.Read(file), spread.Read(file))
			}
			if f.Count(from, "fragment-1 task=1 ") == 0 {
				t.Error("the source had one task")
			}
			harness.Equal(t, nil, leftIn(exchangeOf(spread)))
		})
	}
}

func TestABadRowFailsTheJobAsOnOneMachine(t *testing.T) {
	t.Parallel()
	f := fleet.New(t, 2)
	p := newProject(t, withoutRejects(), f.Environment("", smallTasks))
	p.Write("totals.csv", totalsOnce)
	// The header, 501 records of three lines, and then that one.
	submit(p, "totals").Fails(t, "sales.csv", "1505", "Badmarker")
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	harness.Equal(t, 0, f.Count(0, "try=2"))
	harness.Equal(t, nil, leftIn(exchangeOf(p)))
}

// A lead that is lost between its commit and telling Temporal is tried again, with the same ticket.
func TestATicketIsAppliedOnce(t *testing.T) {
	p := newProject(t, sales, "")
	p.Ticket = "run-1"
	first, second := p.Succeeds("totals"), p.Succeeds("totals")
	harness.Equal(t, first.Run, second.Run)
	harness.Equal(t, totalsOnce, p.Read("totals.csv"))
	p.Ticket = "run-2"
	p.Succeeds("totals")
	harness.Equal(t, 2, strings.Count(p.Read("totals.csv"), "Westmarker"))
}
