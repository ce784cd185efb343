// Package layout enforces which folder may import which.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/partita-etl/partita/"

var mayImport = map[string][]string{
	"schema":  {},
	"modules": {},
	"lang":    {"schema", "modules"},
	"engine":  {"schema"},
	"plan":    {"schema", "lang", "engine"},
	"apply":   {"schema", "lang", "engine", "plan"},
	"cmd":     {"schema", "lang", "engine", "plan", "apply"},
}

func allowed(from, imported string) bool {
	top, _, _ := strings.Cut(from, "/")
	inner, ours := strings.CutPrefix(imported, module)
	importedTop, _, _ := strings.Cut(inner, "/")
	others, known := mayImport[top]
	switch {
	case top == "tests":
		return true
	case strings.Contains(imported, "duckdb") && !ours:
		return from == "apply/verify"
	case inner == "apply/verify":
		return from == "cmd/partita-verify"
	}
	return known && (!ours || importedTop == top || slices.Contains(others, importedTop))
}

func TestImportRule(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}} {{join .TestImports " "}} {{join .XTestImports " "}}`, "./...")
	list.Dir = "../.."
	output, err := list.Output()
	if err != nil || !strings.Contains(string(output), module+"engine/") {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if from := strings.TrimPrefix(paths[0], module); !allowed(from, imported) {
				t.Errorf("%s may not import %s", from, imported)
			}
		}
	}
}

func TestImportRuleRefuses(t *testing.T) {
	for _, pair := range [][2]string{{"engine/op", module + "plan"}, {"lang", module + "engine/expr"}, {"apply", "github.com/duckdb/duckdb-go/v2"}, {"internal", "fmt"}} {
		if allowed(pair[0], pair[1]) {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
