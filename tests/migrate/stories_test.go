package migrate

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/tests/harness"
)

// imported is a project that an import has written.
type imported struct {
	*harness.Project
	*migrate.Result
}

func importInto(t testing.TB, export *datastage.Export, err error) imported {
	t.Helper()
	harness.Must(t, err)
	result, err := migrate.Import(export)
	harness.Must(t, err)
	p := harness.NewProject(t, "")
	harness.Must(t, result.Write(p.Dir, false))
	return imported{p, result}
}

func importSketch(t testing.TB, sketch string) imported {
	t.Helper()
	export, err := datastage.Parse("sketch.dsx", []byte(dsxOf(sketch)))
	return importInto(t, export, err)
}

func (i imported) report() string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	harness.Must(i.TB, encoder.Encode(i.Report))
	return text.String()
}

func (i imported) source() (all string) {
	for _, content := range i.Files {
		all += string(content)
	}
	return all
}

// An archive in testdata has stories, each in a file NAME.sketch. Its other files are there for each of them to read. A story's first lines say what must hold:
//
//	run JOB [NAME=VALUE...]   it succeeds; "fail JOB" that it does not
//	want FILE ROW; ROW...     the file has just these lines
//	has FILE TEXT | report TEXT | hcl TEXT | lacks TEXT
//	needs-work JOB            every other job is converted
//
// The rows are worked out from IBM's manuals.
func TestStories(t *testing.T) {
	eachStory(t, func(name, story string, files []file) { t.Run(name, func(t *testing.T) { tell(t, story, files) }) })
}

type file = txtar.File

func eachStory(t testing.TB, visit func(name, story string, files []file)) {
	archives, err := filepath.Glob("testdata/*.txtar")
	harness.Must(t, err)
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		harness.Must(t, err)
		for _, file := range archive.Files {
			if name, isStory := strings.CutSuffix(file.Name, ".sketch"); isStory {
				visit(name, string(file.Data), archive.Files)
			}
		}
	}
}

func tell(t *testing.T, story string, files []file) {
	checks, sketch, _ := strings.Cut(story, "\n\n")
	p := importSketch(t, sketch)
	defer func() {
		if t.Failed() {
			t.Log(p.source())
		}
	}()
	for _, file := range files {
		p.Project.Write(file.Name, string(file.Data))
	}
	for _, e := range p.Jobs {
		if strings.Contains(checks+"\n", "needs-work "+e.Name+"\n") != (e.Status == migrate.NeedsWork) {
			t.Fatalf("%s is %s: %v", e.Name, e.Status, e.Problems)
		}
	}
	for line := range strings.SplitSeq(checks, "\n") {
		verb, rest, _ := strings.Cut(line, " ")
		name, more, _ := strings.Cut(rest, " ")
		holds := true
		switch verb {
		case "run":
			p.Succeeds(name, strings.Fields(more)...)
		case "fail":
			p.Fails(more, name)
		case "want":
			harness.Equal(t, more, strings.ReplaceAll(strings.TrimSuffix(p.Read(name), "\n"), "\n", "; "))
		case "has":
			holds = strings.Contains(p.Read(name), more)
		case "report":
			holds = strings.Contains(p.report(), rest)
		case "hcl":
			holds = strings.Contains(strings.Join(strings.Fields(p.source()), " "), rest)
		case "lacks":
			holds = !strings.Contains(p.source()+p.report(), rest)
		default:
			holds = verb == "needs-work" || verb == "#"
		}
		if !holds {
			t.Errorf("this does not hold: %s\n%s", line, p.report())
		}
	}
}
