// Package checks gives each plan check a job that it refuses and a near twin that it accepts.
//
// Each file of a txtar archive in testdata is a case. One named NAME.job is the body of a job that already
// has the sources of prelude; any other is a whole module. Comments mark what is expected of a line:
//
//	# error CODE "TEXT"     this line gets that diagnostic, and TEXT, if given, is in its message or fix
//	# warning CODE => NEW   and in the twin, the line is NEW; \n starts another
//	# => NEW                the line only changes in the twin
//
// The case must raise exactly what is marked, and the twin nothing.
package checks

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"github.com/samber/lo"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/export"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/tests/harness"
)

const prelude = `
schema "order" {
  id       = int64
  customer = string
  region   = string
  amount   = decimal(12, 2)
  note     = nullable(string)
}
schema "customer" {
  customer = string
  code     = char(4)
  tier     = int32
  weight   = float64
}
job "main" {
  source "file" "orders" {
    path      = "orders.csv"
    schema    = schema.order
    on_reject = "fail"
  }
  source "file" "customers" {
    path      = "customers.csv"
    schema    = schema.customer
    on_reject = "fail"
  }
  stage "funnel" "sources" {
    inputs = [source.orders, source.customers]
    select = ["customer"]
  }
  target "file" "sources" {
    input = stage.sources
    path  = "sources.csv"
  }
`

// sink reads the stage named it, if a case has one.
const sink = `
  target "file" "it" {
    input = stage.it
    path  = "it.csv"
  }
`

var mark = regexp.MustCompile(`#(?: (error|warning) ([a-z-]+)(?: "(.*?)")?)?( =>(.*))?$`)

type expectation struct {
	line              int
	level, code, text string
}

func diagnose(t *testing.T, source string) diag.List {
	module, options := harness.Load(t, harness.Source(source))
	diags, err := sequence.Validate(module, options)
	harness.Must(t, err)
	if job, found := module.Jobs.Find("complete"); found {
		options.Complete = true
		_, diags, err = plan.Build(module, job, options)
		harness.Must(t, err)
	}
	if job, found := module.Jobs.Find("exported"); found {
		exported, err := export.Spark(module, []*lang.Job{job}, options, export.Databricks{})
		harness.Must(t, err)
		return exported.Diagnostics
	}
	return diags
}

func TestChecks(t *testing.T) {
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	covered := map[string]bool{string(diag.ModuleMismatch): true} // it needs a repository, which lang's tests have
	covered[string(diag.InvalidCopybook)] = true                  // it points into a copybook; tests/mainframe has it
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		harness.Must(t, err)
		for _, f := range archive.Files {
			source := string(f.Data)
			if strings.HasSuffix(f.Name, ".job") {
				if strings.Contains(source, `"it" {`) && !strings.Contains(source, "target") {
					source += sink
				}
				source = prelude + source + "}\n"
			}
			expected, twin := readMarks(source)
			for _, e := range expected {
				covered[e.code] = true
			}
			t.Run(f.Name, func(t *testing.T) {
				checkCase(t, diagnose(t, source), expected)
				if diags := diagnose(t, twin); len(diags) > 0 {
					t.Errorf("the twin is not accepted:\n%s", harness.Describe(diags))
				}
			})
		}
	}
	for _, c := range diag.Codes {
		if !covered[string(c.Code)] {
			t.Errorf("no case raises %s", c.Code)
		}
	}
}

func readMarks(source string) (expected []expectation, twin string) {
	for i, line := range strings.Split(source, "\n") {
		if m := mark.FindStringSubmatch(line); m != nil {
			if m[1] != "" {
				expected = append(expected, expectation{i + 1, m[1], m[2], m[3]})
			}
			if m[4] != "" {
				line = strings.ReplaceAll(m[5], `\n`, "\n")
			}
		}
		twin += line + "\n"
	}
	return expected, twin
}

func checkCase(t *testing.T, diags diag.List, expected []expectation) {
	var want, got []string
	for _, e := range expected {
		want = append(want, fmt.Sprint(e.line, " ", e.level, " ", e.code))
		if !slices.ContainsFunc(diags, func(d *diag.Diagnostic) bool {
			return d.Range.Start.Line == e.line && strings.Contains(d.Message+" "+d.Fix, e.text)
		}) {
			t.Errorf("line %d: nothing says %q", e.line, e.text)
		}
	}
	for _, d := range diags {
		got = append(got, fmt.Sprint(d.Range.Start.Line, " ", lo.Ternary(d.Warning, "warning", "error"), " ", d.Code))
		if d.Fix == "" {
			t.Errorf("%s has no fix", d.Message)
		}
	}
	if difference := cmp.Diff(want, slices.Compact(got)); difference != "" || len(want) == 0 {
		t.Errorf("(-want +got):\n%s\n%s", difference, harness.Describe(diags))
	}
}
