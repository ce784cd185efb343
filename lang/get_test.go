package lang

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/lang/remote"
)

// repository is a git repository in a temporary folder.
type repository struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T, content files) repository {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	r := repository{t, t.TempDir()}
	r.git("init", "--initial-branch=main")
	r.release(content)
	return r
}

func (r repository) git(args ...string) string {
	r.Helper()
	command := exec.CommandContext(r.Context(), "git", append([]string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	output, err := command.CombinedOutput()
	if err != nil {
		r.Fatalf("git %v: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// release commits some files, and moves the tag v1 to them.
func (r repository) release(content files) {
	writeAll(r.T, r.dir, content)
	r.git("add", ".")
	r.git("commit", "--message=release")
	r.git("tag", "--force", "--annotate", "--message=v1", "v1")
}

func (r repository) url() string { return "file://" + r.dir }

func (r repository) block(name, ref, more string) string {
	return fmt.Sprintf("module %q {\n  source = %q\n  ref = %q\n%s\n}\n", name, r.url(), ref, more)
}

func newProject(t *testing.T, source string) Folder {
	dir := t.TempDir()
	writeAll(t, dir, files{"main.hcl": source})
	return Folder(dir)
}

// get returns what went wrong, if anything.
func get(t *testing.T, project Folder, mode remote.Mode) string {
	var diags diag.List
	if _, _, err := Get(t.Context(), project, mode, &diags); err != nil {
		return err.Error()
	}
	return strings.Join(messages(diags), "\n")
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func loadProblems(t *testing.T, project Folder) string {
	return strings.Join(importProblems(mustLoad(t, project)), "\n")
}

func lockOf(t *testing.T, project Folder) string {
	text, err := os.ReadFile(filepath.Join(string(project), remote.LockFile))
	must(t, err)
	return string(text)
}

func emptyCache(t *testing.T, project Folder) {
	must(t, os.RemoveAll(filepath.Join(string(project), ".partita")))
}

func TestGetPinsAndThenNeedsNoRepository(t *testing.T) {
	r := newRepository(t, files{"b.hcl": schemaNamed("b"), "a/a.hcl": schemaNamed("a"), "README": "not pinned"})
	project := newProject(t, r.block("x", "v1", ""))
	says(t, loadProblems(t, project), "module-unavailable", "not in partita.lock")
	says(t, get(t, project, remote.Frozen), "not in partita.lock")
	equal(t, "", get(t, project, remote.Add))

	listing := fmt.Sprintf("%x  a/a.hcl\n%x  b.hcl\n", sha256.Sum256([]byte(schemaNamed("a"))), sha256.Sum256([]byte(schemaNamed("b"))))
	equal(t, fmt.Sprintf(`# Written by partita get. Commit this file.
version = 1

module {
  source = %q
  ref    = "v1"
  commit = %q
  hash   = "sha256:%x"
}
`, r.url(), r.git("rev-parse", "HEAD"), sha256.Sum256([]byte(listing))), lockOf(t, project))

	must(t, os.RemoveAll(r.dir))
	t.Setenv("PATH", "")
	equal(t, []string{"a", "b"}, offered(t, mustLoad(t, project), "x"))
	equal(t, "", get(t, project, remote.Frozen))
	emptyCache(t, project)
	says(t, loadProblems(t, project), "module-unavailable", "has not been fetched")
	says(t, get(t, project, remote.Add), "module-unavailable", "git")
}

func TestEveryKindOfRef(t *testing.T) {
	r := newRepository(t, files{"x.hcl": schemaNamed("first")})
	first := r.git("rev-parse", "HEAD")
	r.git("branch", "release/1.x")
	r.release(files{"x.hcl": schemaNamed("second")})
	project := newProject(t, r.block("commit", first, "")+r.block("branch", "release/1.x", "")+r.block("tag", "v1", ""))
	equal(t, "", get(t, project, remote.Add))
	for name, want := range map[string]string{"commit": "first", "branch": "first", "tag": "second"} {
		equal(t, []string{want}, offered(t, mustLoad(t, project), name))
	}
	says(t, get(t, newProject(t, r.block("x", "v9", "")), remote.Add), "module-unavailable", "v9")
}

func TestAMovedTagChangesNothingUntilUpdate(t *testing.T) {
	r := newRepository(t, files{"x.hcl": schemaNamed("first")})
	project := newProject(t, r.block("x", "v1", ""))
	equal(t, "", get(t, project, remote.Add))
	pinned := lockOf(t, project)

	r.release(files{"x.hcl": schemaNamed("second")})
	emptyCache(t, project)
	equal(t, "", get(t, project, remote.Add))
	equal(t, []string{"first"}, offered(t, mustLoad(t, project), "x"))

	// With its history rewritten, the repository no longer has what was pinned.
	must(t, os.RemoveAll(filepath.Join(r.dir, ".git")))
	r.git("init")
	r.release(nil)
	emptyCache(t, project)
	says(t, get(t, project, remote.Add), "module-mismatch")
	equal(t, pinned, lockOf(t, project))

	equal(t, "", get(t, project, remote.Update))
	equal(t, []string{"second"}, offered(t, mustLoad(t, project), "x"))
}

func TestAChangedCacheIsRefusedAndRestored(t *testing.T) {
	r := newRepository(t, files{"x.hcl": schemaNamed("x"), "y.hcl": schemaNamed("y")})
	project := newProject(t, r.block("x", "v1", ""))
	equal(t, "", get(t, project, remote.Add))
	cached := filepath.Join(string(project), mustLoad(t, project).Loaded[1].folder)
	for name, change := range map[string]func(){
		"edited":  func() { writeAll(t, cached, files{"x.hcl": schemaNamed("z")}) },
		"added":   func() { writeAll(t, cached, files{"sub/z.hcl": schemaNamed("z")}) },
		"removed": func() { must(t, os.Remove(filepath.Join(cached, "y.hcl"))) },
		"linked":  func() { must(t, os.Symlink(r.dir, filepath.Join(cached, "sub"))) },
	} {
		change()
		says(t, name+": "+loadProblems(t, project), "module-mismatch")
		equal(t, "", get(t, project, remote.Frozen))
		equal(t, []string{"x", "y"}, offered(t, mustLoad(t, project), "x"))
	}
}

func TestWhatAModuleBringsInIsPinnedToo(t *testing.T) {
	inner := newRepository(t, files{"x.hcl": schemaNamed("inner")})
	outer := newRepository(t, files{
		"etl/x.hcl":    inner.block("inner", "v1", "") + `module "common" { source = "../common" }`,
		"common/x.hcl": schemaNamed("common"),
	})
	project := newProject(t, outer.block("outer", "v1", `folder = "etl"`))
	equal(t, "", get(t, project, remote.Add))
	says(t, lockOf(t, project), inner.url(), outer.url())
	equal(t, []string{"inner"}, offered(t, mustLoad(t, project), "outer", "inner"))
	equal(t, []string{"common"}, offered(t, mustLoad(t, project), "outer", "common"))

	before := lockOf(t, project)
	writeAll(t, string(project), files{"main.hcl": inner.block("inner", "v1", ""), "broken.hcl": "module {{"})
	says(t, get(t, project, remote.Add), "syntax")
	writeAll(t, string(project), files{"broken.hcl": ""})
	says(t, get(t, project, remote.Frozen), "does not use")
	equal(t, before, lockOf(t, project))
	equal(t, "", get(t, project, remote.Add))
	equal(t, false, strings.Contains(lockOf(t, project), outer.url()+`"`))
}

func TestRepositoriesThatAreRefused(t *testing.T) {
	for want, content := range map[string]files{
		"leads out of the repository": {"x.hcl": `module "up" { source = "../../.." }`},
		"no .hcl files":               {"README": ""},
		"16 MiB":                      {"x.hcl": strings.Repeat(" ", 16<<20+1)},
		"is not a name":               {"a\nb.hcl": ""},
	} {
		says(t, get(t, newProject(t, newRepository(t, content).block("x", "v1", "")), remote.Add), want)
	}
	r := newRepository(t, files{"x.hcl": ""})
	must(t, os.Symlink("x.hcl", filepath.Join(r.dir, "y.hcl")))
	r.release(nil)
	says(t, get(t, newProject(t, r.block("x", "v1", "")), remote.Add), `"y.hcl" is a link`)
}

func TestAModuleFromAServerCannotNameALocalRepository(t *testing.T) {
	block := func(url string) string { return fmt.Sprintf("module \"x\" {\nsource = %q\nref = \"v1\"\n}", url) }
	project := files{"main.hcl": block("https://git.example/a.git"), ".cached/x.hcl": block("file:///srv/b.git")}
	m, err := load(project.fs(), Reading{}, func(remote.Source) (string, error) { return ".cached", nil })
	must(t, err)
	equal(t, []string{"invalid-value: a module from a server cannot read a repository on this machine"}, importProblems(m))
}

// A git hook runs with variables that point at its own repository.
func TestGetLeavesTheCallersRepositoryAlone(t *testing.T) {
	r, objects := newRepository(t, files{"x.hcl": ""}), t.TempDir()
	t.Setenv("GIT_OBJECT_DIRECTORY", objects)
	t.Setenv("GIT_WORK_TREE", objects)
	equal(t, "", get(t, newProject(t, r.block("x", "v1", "")), remote.Add))
	written, err := os.ReadDir(objects)
	must(t, err)
	equal(t, 0, len(written))
}
