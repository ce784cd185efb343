package lang

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang/diag"
)

func TestWhichFilesAModuleHas(t *testing.T) {
	m := mustLoad(t, files{
		"partita.hcl":            schemaNamed("root"),
		"a/b/deep.hcl":           schemaNamed("deep"),
		"a/notes.txt":            schemaNamed("text"),
		"a/.draft.hcl":           schemaNamed("hidden_file"),
		".git/x.hcl":             schemaNamed("hidden_folder"),
		"a/.old/x.hcl":           schemaNamed("hidden_below"),
		"a/other/partita.hcl":    schemaNamed("other"),
		"a/other/sub/x.hcl":      schemaNamed("other_below"),
		"folder.hcl/inside.hcl":  schemaNamed("inside"),
		"z/after_the_nested.hcl": schemaNamed("last"),
	}.fs())
	equal(t, []string{"deep", "inside", "root", "last"}, m.Schemas.Names())
}

func TestDuplicateAcrossFolders(t *testing.T) {
	m := mustLoad(t, files{"a/x.hcl": schemaNamed("s"), "b/y.hcl": "\n" + schemaNamed("s")}.fs())
	var diags diag.List
	m.Reach(&diags, &m.Schemas.All[0].Definition)
	equal(t, []string{`duplicate-name: the schema "s" is already defined at a/x.hcl:1`}, messages(diags))
	equal(t, "b/y.hcl:2,8-11", diags[0].Range.String())
}

func writeAll(t *testing.T, dir string, content files) {
	t.Helper()
	for name, text := range content {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

func importProblems(m *Module) []string {
	var diags diag.List
	m.CheckImports(&diags)
	return messages(diags)
}

// offered returns the schemas of a module that m reaches through a chain of names.
func offered(t *testing.T, m *Module, chain ...string) []string {
	t.Helper()
	for _, name := range chain {
		var diags diag.List
		if m = m.imported(name, m.Imports.All[0].Head, &diags); m == nil {
			t.Fatal(messages(diags))
		}
	}
	return m.Schemas.Names()
}

func TestModulesByPath(t *testing.T) {
	dir := t.TempDir()
	writeAll(t, dir, files{
		"project/jobs/main.hcl": `module "a" { source = "../a" }` + "\n" + `module "again" { source = "./jobs/../../a/" }`,
		"a/sub/a.hcl":           schemaNamed("of_a") + `module "b" { source = "../b" }`,
		"b/b.hcl":               schemaNamed("of_b") + `module "a" { source = "../a" }`,
	})
	m := mustLoad(t, Folder(filepath.Join(dir, "project")))
	equal(t, nil, importProblems(m))
	equal(t, []string{"of_b"}, offered(t, m, "again", "b"))
	equal(t, []string{"of_a"}, offered(t, m, "a", "b", "a"))
	equal(t, 3, len(m.Loaded))
	equal(t, []string{}, m.Schemas.Names())
	equal(t, "../b/b.hcl", m.Loaded[2].Schemas.All[0].At.Filename)
}

func TestASubfolderNeedsAMarkerToBeAModule(t *testing.T) {
	project := files{"main.hcl": `module "a" { source = "./a" }`, "a/x.hcl": schemaNamed("s")}
	equal(t, []string{"invalid-value: the files of a are part of this module already"}, importProblems(mustLoad(t, project.fs())))
	project["a/partita.hcl"] = ""
	equal(t, []string{"s"}, offered(t, mustLoad(t, project.fs()), "a"))
}

func TestModulesAreBounded(t *testing.T) {
	project := files{}
	for depth := range maxModules + 2 {
		project[strings.Repeat("a/", depth)+"partita.hcl"] = `module "a" { source = "./a" }`
	}
	equal(t, []string{"too-large: the project brings in more than 256 modules"}, importProblems(mustLoad(t, project.fs())))
}
