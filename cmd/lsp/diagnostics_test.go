package lsp

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDiagnosticsFollowTheBuffer(t *testing.T) {
	e := start(t, "shared.hcl", shared, "main.hcl", sound)
	e.edit("main.hcl", sound)
	e.shows()

	// The face is two UTF-16 units, and the e with its accent is two more, though HCL counts each as one column.
	e.edit("main.hcl", strings.Replace(sound, `"net(amount)"`, "\"'😀e\u0301' + custmer\"", 1))
	e.shows("main.hcl:15:30-37 unknown-column")
	d := e.checked("main.hcl").Diagnostics[0]
	equal(t, "there is no column \"custmer\" here\nDid you mean \"customer\"?", d.Message)
	equal(t, 1, d.Severity)

	e.edit("main.hcl", strings.Replace(sound, "    on_reject = \"fail\"\n", "", 1))
	e.shows("main.hcl:2:2-24 unhandled-rejects")
	equal(t, 2, e.checked("main.hcl").Diagnostics[0].Severity)

	e.edit("main.hcl", strings.Replace(sound, `"net(amount)" }`, `"net(`, 1))
	e.shows("main.hcl:15:25-0 syntax") // and none for each line below

	e.edit("main.hcl", sound)
	e.shows()
}

func TestDiagnosticsReachFilesThatAreNotOpen(t *testing.T) {
	e := start(t, "shared.hcl", shared, "jobs/main.hcl", sound)
	changed := strings.Replace(shared, "amount  ", "total   ", 1)
	e.edit("shared.hcl", changed)
	e.shows("jobs/main.hcl:15:25-31 unknown-column")
	e.edit("shared.hcl", shared)
	e.shows()

	e.edit("shared.hcl", changed)
	e.edit("new/unsaved.hcl", "")
	e.shows("jobs/main.hcl:15:25-31 unknown-column")
	e.close("shared.hcl") // without saving
	e.shows()

	e.write("shared.hcl", changed)
	e.notify("workspace/didChangeWatchedFiles", object{"changes": []object{{"uri": e.uri("shared.hcl"), "type": 2}}})
	e.shows("jobs/main.hcl:15:25-31 unknown-column")
	e.close("new/unsaved.hcl")
	e.shows()
}

func TestAFileThatWasNeverSavedIsPartOfTheProject(t *testing.T) {
	e := start(t, "main.hcl", sound)
	e.edit("new/shared.hcl", shared)
	e.shows()
	e.edit("new/a.test.hcl", "test \"t\" {\n  job = job.lode\n  error = \"x\"\n}\n")
	e.shows("new/a.test.hcl:1:8-16 unknown-reference")
}

func TestAByteOrderMarkOnTheDiskIsNotCounted(t *testing.T) {
	e := start(t, "marked.hcl", "\ufeffjobb \"a\" {}\r\nschemma \"b\" {}\r\n")
	e.edit("main.hcl", "")
	e.shows("marked.hcl:0:0-4 unknown-block", "marked.hcl:1:0-7 unknown-block")
}

const container = `container "large" {
  input "rows" {}
  stage "filter" "f" {
    input = input.rows
    where = "total > 1"
  }
  output "main" { input = stage.f }
}
`

func TestAModuleIsCheckedWithItsUses(t *testing.T) {
	use := `module "lib" { source = "./lib" }` + "\n" + strings.Replace(sound, "stage \"transformer\" \"priced\" {", "stage \"container\" \"priced\" {\ncontainer = module.lib.large", 1)
	e := start(t, "shared.hcl", shared, "main.hcl", strings.Replace(use, `columns { net = "net(amount)" }`, "", 1), "lib/partita.hcl", "")
	for range 3 { // the early check of one file must not clear what a job elsewhere has found in it
		e.edit("lib/large.hcl", container)
		found := e.checked("lib/large.hcl").Diagnostics
		if len(found) != 1 || len(found[0].RelatedInformation) != 1 {
			t.Fatalf("%+v", found)
		}
		equal(t, e.uri("main.hcl"), found[0].RelatedInformation[0].Location.URI)
	}
	e.edit("lib/large.hcl", strings.Replace(container, "total", "amount", 1))
	e.shows()
}

func TestProjectsInOneWorkspaceAreApart(t *testing.T) {
	e := start(t, "a/partita.hcl", shared, "b/partita.hcl", shared)
	e.edit("a/jobs/main.hcl", sound)
	e.edit("b/main.hcl", strings.Replace(sound, "net(", "nett(", 1))
	e.shows("b/main.hcl:15:21-25 unknown-function")
}

func TestTheEnvironmentIsChosen(t *testing.T) {
	const environments = "environment \"dev\" {}\nenvironment \"test\" {}\nenvironment \"prod\" { strict = true }"
	for name, severity := range map[string]int{"": 2, "prod": 1} {
		e := connect(t, Options{Environment: name}, "shared.hcl", shared+environments).initialize()
		e.edit("main.hcl", strings.Replace(sound, "    on_reject = \"fail\"\n", "", 1))
		e.shows("main.hcl:2:2-24 unhandled-rejects")
		equal(t, severity, e.checked("main.hcl").Diagnostics[0].Severity)
	}
	e := connect(t, Options{Environment: "nope"}, "shared.hcl", shared+environments).initialize()
	e.edit("main.hcl", sound)
	e.shows("main.hcl:0:0-0 unknown-reference")
}

func TestTheExamplesAreCleanAndUntouched(t *testing.T) {
	projects, err := filepath.Glob("../../examples/*")
	if must(t, err); len(projects) < 10 {
		t.Fatal("the examples have moved")
	}
	for _, project := range projects {
		e := start(t)
		must(t, os.CopyFS(e.dir, os.DirFS(project)))
		before := listing(t, e.dir)
		e.edit("new.hcl", "")
		e.shows()
		equal(t, before, listing(t, e.dir))
	}
}

func listing(t *testing.T, dir string) (names []string) {
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	}))
	return names
}
