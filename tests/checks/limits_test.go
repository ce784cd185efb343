package checks

import (
	"fmt"
	"os"
	"testing"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/tests/harness"
)

// Each of 32 levels uses the one below twice, so only a limit lets the check end.
func TestExpansionIsBounded(t *testing.T) {
	for name, c := range map[string]struct{ base, level string }{
		"containers": {`container "c0" {}`, `
container "c%[1]d" {
  stage "container" "a" { container = container.c%[2]d }
  stage "container" "b" { container = container.c%[2]d }
}`},
		"sequences": {"sequence \"s0\" {\nstep \"terminate\" \"end\" {}\n}", `
sequence "s%[1]d" {
  step "sequence" "a" { sequence = sequence.s%[2]d }
  step "sequence" "b" { sequence = sequence.s%[2]d }
}`},
		"functions": {"function \"f0\" {\nreturns = bool\nvalue = true\n}", `
function "f%[1]d" {
  returns = bool
  value   = "f%[2]d() && f%[2]d()"
}`},
	} {
		source := c.base
		for level := range 32 {
			source += fmt.Sprintf(c.level, level+1, level)
		}
		diags := diagnose(t, source)
		if len(diags) == 0 {
			t.Errorf("%s: nothing is refused", name)
		}
		for _, d := range diags {
			if d.Code != diag.TooLarge {
				t.Errorf("%s: %s", name, harness.Describe(diag.List{d}))
			}
		}
	}
}

func TestTheStandardLibraryIsValid(t *testing.T) {
	module, options := harness.Load(t, os.DirFS("../../modules"))
	diags, err := plan.Validate(module, options)
	if harness.Must(t, err); len(diags) > 0 || len(module.Containers.All) == 0 {
		t.Errorf("%d containers\n%s", len(module.Containers.All), harness.Describe(diags))
	}
}
