// Package review tests what a reviewer is shown: the diff, lineage, and their formats.
package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/partita-etl/partita/plan/diff"
	"github.com/partita-etl/partita/tests/harness"
)

const project = `
environment "dev" {}
environment "prod" {
  promoted_from = "dev"
  strict        = true
}

parameter_set "rules" {
  parameter "floor" {
    type    = int64
    default = 0
  }
  values "prod" { floor = 10 }
}

connection "db" { url = "sqlite:w.db" }

schema "sale" {
  id     = int64
  region = string
  amount = decimal(12, 2)
}

schema "total" { total = decimal(38, 2) }

function "tidy" {
  argument "text" { type = string }
  returns = string
  value   = "trim(text)"
}

container "positive" {
  input "rows" {}
  stage "filter" "keep" {
    input = input.rows
    where = "amount > param.rules.floor"
  }
  output "main" { input = stage.keep }
}

job "load" {
  source "file" "raw" {
    path        = "raw.csv"
    schema      = schema.sale
    max_rejects = 5
  }
  target "file" "bad" {
    input = source.raw.rejects
    path  = "bad.csv"
  }
  stage "transformer" "clean" {
    input = source.raw
    columns {
      region = "tidy(region)"
      amount = "abs(amount)"
      note   = "'a b'"
    }
  }
  target "file" "clean" {
    input = stage.clean
    path  = "stage/clean_1.csv"
  }
  target "dataset" "kept" {
    input = stage.clean
    path  = "kept.ds"
  }
}

job "sum" {
  source "file" "clean" {
    path      = "stage/clean_*.csv"
    schema    = schema.sale
    on_reject = "fail"
  }
  stage "container" "positive" {
    container = container.positive
    input     = source.clean
  }
  stage "aggregator" "totals" {
    input     = stage.positive
    partition = hash("region")
    keys      = ["region"]
    columns { total = "sum(amount)" }
  }
  target "database" "totals" {
    input      = stage.totals
    connection = connection.db
    table      = "totals"
    on_reject  = "fail"
  }
}

job "report" {
  source "database" "totals" {
    connection = connection.db
    query      = "select t.total from totals t where region <> 'a  c'"
    schema     = schema.total
    on_reject  = "fail"
  }
  target "file" "report" {
    input = source.totals
    path  = "report.csv"
  }
}

job "notes" {
  source "dataset" "kept" { path = "kept.ds" }
  target "file" "notes" {
    input  = source.kept
    select = ["note"]
    path   = "notes.csv"
  }
}

sequence "nightly" {
  step "job" "load" {
    job     = job.load
    retries = 1
  }
}
`

// compared returns the diff of some replacements, each of which must apply.
func compared(t *testing.T, replacements ...string) *diff.Diff {
	changed := project
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(changed, replacements[i]) {
			t.Fatalf("the project lacks %s", replacements[i])
		}
		changed = strings.Replace(changed, replacements[i], replacements[i+1], 1)
	}
	before, _ := harness.Load(t, harness.Source(project))
	after, options := harness.Load(t, harness.Source(changed))
	found, _, err := diff.Compare(before, after, options, true)
	harness.Must(t, err)
	return found
}

// outline gives each unit's class, any weakening, and the targets that it reaches.
func outline(d *diff.Diff) (lines []string) {
	for _, u := range d.Units {
		line := fmt.Sprintf("%s %s", u.Name, u.Class)
		for _, c := range u.Changes {
			if c.Weakens && !strings.HasSuffix(line, "!") {
				line += "!"
			}
		}
		for _, e := range u.Reaches {
			line += fmt.Sprintf(" %s%v", e.Job+strings.TrimPrefix(e.Target, "target"), e.Columns)
		}
		lines = append(lines, line)
	}
	for _, c := range d.Values {
		lines = append(lines, fmt.Sprintf("%s %s %s", c.Where, c.What, c.Class))
	}
	return lines
}

func TestClasses(t *testing.T) {
	const amountOn = " load.clean[amount] load.kept[amount] sum.totals[] report.report[]"
	for name, c := range map[string]struct{ replace, want []string }{
		"layout and comments":         {[]string{`"abs(amount)"`, `"abs( amount )" # why`, `keys      = ["region"]`, "keys = [\n\"region\",\n]\ndescription = \"x\""}, nil},
		"a space in a string":         {[]string{"'a b'", "'a  b'"}, []string{"job.load changes rows load.clean[note] load.kept[note] notes.notes[note]"}},
		"a filtered column":           {[]string{"abs(amount)", "amount"}, []string{"job.load changes rows" + amountOn}},
		"a function":                  {[]string{"trim(text)", "upper(text)"}, []string{"job.load changes rows load.clean[] load.kept[] notes.notes[] sum.totals[] report.report[]"}},
		"a query's layout":            {[]string{"t.total from", "t.total  \\n  from"}, nil},
		"a space in a query's string": {[]string{"'a  c'", "'a c'"}, []string{"job.report changes rows report.report[]"}},
		"a container":                 {[]string{"amount > param", "amount >= param"}, []string{"job.sum changes rows sum.totals[] report.report[]"}},
		"a default":                   {[]string{"default = 0", "default = 1"}, []string{"job.sum changes rows sum.totals[] report.report[]", "dev param.rules.floor changes rows"}},
		"prod's value":                {[]string{"floor = 10", "floor = 20"}, []string{"prod param.rules.floor changes rows"}},
		"a partitioner":               {[]string{`hash("region")`, "single"}, []string{"job.sum performance only"}},
		"retries":                     {[]string{"retries = 1", "retries = 2"}, []string{"sequence.nightly performance only"}},
		"a column in a file":          {[]string{`note   =`, "more = \"1\"\nnote ="}, []string{"job.load additive", "job.notes additive"}},
		"a column in a table":         {[]string{`{ total = "sum(amount)" }`, "{\ntotal = \"sum(amount)\"\nn = \"count()\"\n}"}, []string{"job.sum breaking sum.totals[n]"}},
		"a queried column":            {[]string{`{ total = "sum`, `{ net = "sum`}, []string{"job.sum breaking sum.totals[net]", "job.report breaking"}},
		"a set's column":              {[]string{`note   =`, `remark =`}, []string{"job.load breaking", "job.notes breaking"}},
		"a moved file":                {[]string{"stage/clean_1", "other/clean_1"}, []string{"job.load breaking load.clean[]", "job.sum breaking"}},
		"a wider type":                {[]string{"abs(amount)", "amount * 1.5"}, []string{"job.load breaking" + amountOn, "job.sum breaking", "job.notes changes rows"}},
		"prod alone fails":            {[]string{`partition = hash("region")`, ""}, []string{"job.sum breaking"}},
		"dropped rejects":             {[]string{`on_reject = "fail"`, `on_reject = "drop"`}, []string{"job.sum changes rows! sum.totals[] report.report[]"}},
		"more rejects":                {[]string{"max_rejects = 5", "max_rejects = 6"}, []string{"job.load changes rows!"}},
		"fewer rejects":               {[]string{"max_rejects = 5", "max_rejects = 4"}, []string{"job.load changes rows"}},
		"a renamed job":               {[]string{`job "report"`, `job "sheet"`}, []string{"job.report breaking", "job.sheet additive"}},
		"a needed parameter":          {[]string{`job "report" {`, "job \"report\" {\nparameter \"day\" { type = date }"}, []string{"job.report breaking"}},
	} {
		t.Run(name, func(t *testing.T) { harness.Equal(t, c.want, outline(compared(t, c.replace...))) })
	}
}

func TestExpressionsDifferByWord(t *testing.T) {
	want := []diff.Words{{Kind: diff.Same, Text: "amount > "}, {Kind: diff.Removed, Text: "param.rules.floor"}, {Kind: diff.Added, Text: "10.5"}}
	harness.Equal(t, want, compared(t, "amount > param.rules.floor", "amount > 10.5").Units[0].Changes[0].Words)
}
