package sequence

import (
	"testing"

	"github.com/partita-etl/partita/tests/harness"
)

const regions = `
environment "dev" {}
parameter_set "site" {
  parameter "region" {
    type    = string
    default = "none"
  }
  parameter "landing" {
    type    = string
    default = "default"
  }
  values "dev" { landing = "devs" }
  values "EAST" { region = "east" }
  values "WEST" { region = "west" }
}
schema "row" { id = int64 }
job "note" {
  parameter "name" { type = string }
  source "file" "in" {
    path      = "${param.name}.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  stage "transformer" "t" {
    input = source.in
    columns {
      region  = "param.site.region"
      landing = "param.site.landing"
    }
  }
  target "file" "out" {
    input  = stage.t
    path   = "out/${param.name}.csv"
    header = false
  }
}
sequence "all" {
  step "job" "own" {
    job        = job.note
    parameters = { name = "own", site = "WEST" }
  }
  step "set" "pick" {
    after = [step.own]
    values { file = "'WEST'" }
  }
  step "job" "runs" {
    after      = [step.pick]
    job        = job.note
    parameters = { name = "runs" }
  }
  step "job" "later" {
    after      = [step.runs]
    job        = job.note
    parameters = { name = "later", site = step.pick.file, "site.landing" = "stated" }
  }
}`

func TestARunChoosesAValuesBlock(t *testing.T) {
	p := harness.NewProject(t, regions, "a.csv", "id\n1\n")
	for want, set := range map[string][]string{"1,none,devs\n": nil, "1,east,devs\n": {"site=EAST"}, "1,mine,devs\n": {"site=EAST", "site.region=mine"}} {
		p.Succeeds("note", append(set, "name=a")...)
		harness.Equal(t, want, p.Read("out/a.csv"))
	}
}

func TestEachStepKeepsItsValuesInAResume(t *testing.T) {
	p := harness.NewProject(t, regions, "own.csv", "id\n1\n", "later.csv", "id\n3\n")
	p.Fails("runs.csv", "all", "site=EAST")
	p.Write("runs.csv", "id\n2\n")
	p.Fails("had another site", "all", "site=WEST")
	p.Succeeds("all")
	harness.Equal(t, "1,west,devs\n2,east,devs\n3,west,stated\n", p.Read("out/own.csv")+p.Read("out/runs.csv")+p.Read("out/later.csv"))
}
