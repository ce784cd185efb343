package sequence

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/dsjob"
	"github.com/partita-etl/partita/apply/ledger"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/tests/harness"
)

const addsThenFails = `
schema "row" { id = int64 }
job "add" {
  BATCH
  source "file" "in" {
    path      = "in.csv"
    schema    = schema.row
    on_reject = "fail"
  }
  target "file" "out" {
    input = source.in
    path  = "out.csv"
    mode  = "append"
  }
}
sequence "all" {
  step "job" "add" { job = job.add }
  step "terminate" "end" {
    after  = [step.add]
    status = "failed"
  }
}`

func historyOf(p *harness.Project, address string) *dsjob.History {
	h, err := dsjob.ReadHistory(p.OpenLedger(), address, ledger.Claim{Name: address})
	harness.Must(p.TB, err)
	return h
}

// Scripts reset a job whenever they are in doubt.
func TestAResetByDSJobNeverLoadsTwice(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, db *harness.Database) {
		environment := "environment \"dev\" {\nledger " + db.Body() + "}\n"
		p := harness.NewProject(t, environment+strings.Replace(addsThenFails, "BATCH", "", 1), "in.csv", "id\n1\n")
		p.Fails("ends the sequence", "all")
		if err := historyOf(p, "sequence.all").Reset(t.Context()); err == nil || !strings.Contains(err.Error(), "appended") {
			t.Fatalf("the reset gave %v", err)
		}
		w, err := historyOf(p, "job.add").Latest()
		harness.Must(t, err)
		harness.Equal(t, []any{dsjob.OK, "all", int64(1)}, []any{w.Status, w.Controller, w.Written})
	})
	p := harness.NewProject(t, strings.Replace(addsThenFails, "BATCH", `batch { key = ["one"] }`, 1), "in.csv", "id\n1\n")
	p.Succeeds("add")
	harness.Must(t, historyOf(p, "job.add").Reset(t.Context()))
	p.Succeeds("add")
	harness.Equal(t, "id\n1\n", p.Read("out.csv"))
}

// FuzzParameterFiles checks that a value reaches its parameter as it is, whatever stands above it.
func FuzzParameterFiles(f *testing.F) {
	f.Add("\ufeff# note\r\n$APT_X=1\r\nsite=EAST\n site.$region =$PROJDEF", " a=b #c")
	module, _ := harness.Load(f, harness.Source(regions))
	f.Fuzz(func(t *testing.T, above, value string) {
		dir := t.TempDir()
		harness.Write(t, dir, "values", above+"\nname=x"+value+"x\n")
		given, err := dsjob.ReadParameters(filepath.Join(dir, "values"))
		if err != nil || strings.Contains(value, "\n") {
			return
		}
		if values, err := dsjob.Translate(module.Jobs.All[0], "", given, lang.NoVariables); err == nil {
			harness.Equal(t, "x"+value+"x", values.Set["name"])
		}
	})
}
