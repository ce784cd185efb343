// Package examples runs every job of every example, and compares out/ with the files in expected/.
package examples

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/apply/cases"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

func TestExamples(t *testing.T) {
	folders, err := filepath.Glob("../../examples/*")
	harness.Must(t, err)
	used := map[[2]string]bool{}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			module, options := harness.Load(t, os.DirFS(folder))
			diags, err := sequence.Validate(module, options)
			if harness.Must(t, err); len(diags) > 0 {
				t.Fatal(harness.Describe(diags))
			}
			runTests(t, folder)
			for _, job := range module.Jobs.All {
				for _, s := range job.Stages {
					used[[2]string{s.Role, s.Kind}] = true
				}
			}
			if name := filepath.Base(folder); name == "tpch" || name == "nightly" || name == "messages" || name == "shop" || name == "warehouse" { // tests/tpch, tests/sequence, tests/messages, tests/rest and tests/script run these
				return
			}
			oracle := harness.Oracle(t)
			for i, setting := range harness.Settings {
				dir := t.TempDir()
				harness.Must(t, os.CopyFS(dir, os.DirFS(folder)))
				harness.Must(t, os.RemoveAll(filepath.Join(dir, "out")))
				for _, job := range module.Jobs.All {
					if i == 0 {
						harness.Verify(t, oracle, dir, job.Name, setting)
					}
					_, err := harness.Apply(t, dir, job.Name, setting)
					harness.Must(t, err)
				}
				compare(t, dir, setting)
			}
		})
	}
	for _, kind := range stage.Kinds {
		if !used[[2]string{kind.Role, kind.Name}] {
			t.Errorf("no example uses %s %q", kind.Role, kind.Name)
		}
	}
}

// runTests runs a project's own tests, and returns the project with them.
func runTests(t *testing.T, folder string) *lang.Module {
	_, options := harness.Load(t, os.DirFS(folder))
	module, err := lang.Reading{Tests: true}.Load(lang.Folder(folder))
	harness.Must(t, err)
	var diags diag.List
	formatting, err := lang.Format(lang.Folder(folder), &diags)
	harness.Must(t, err)
	tests := module.Tests(&diags)
	if options.Dir = folder; len(tests) == 0 || len(diags) > 0 || len(formatting.Formatted) > 0 {
		t.Fatalf("%d tests, and %d files that are not formatted\n%s", len(tests), len(formatting.Formatted), harness.Describe(diags))
	}
	for _, test := range tests {
		result, err := cases.Run(t.Context(), module, test, options.In(module))
		if harness.Must(t, err); len(result.Failures) > 0 {
			t.Errorf("%s: %v", test.Name, result.Failures)
		}
	}
	return module
}

func TestStandardLibrary(t *testing.T) {
	module := runTests(t, "../../modules/tests")
	for _, c := range module.Loaded[1].Containers.All {
		if !slices.ContainsFunc(module.Jobs.All, func(j *lang.Job) bool {
			return strings.Contains(string(j.Whole.SliceBytes(module.Sources[j.Whole.Filename])), "module.std."+c.Name)
		}) {
			t.Errorf("no test uses the container %s", c.Name)
		}
	}
}

func compare(t *testing.T, dir string, setting harness.Setting) {
	expected, err := os.ReadDir(filepath.Join(dir, "expected"))
	harness.Must(t, err)
	for _, file := range expected {
		if difference := cmp.Diff(harness.Read(t, dir, "expected/"+file.Name()), harness.Read(t, dir, "out/"+file.Name())); difference != "" {
			t.Errorf("%s at %s (-want +got):\n%s", file.Name(), setting, difference)
		}
	}
}
