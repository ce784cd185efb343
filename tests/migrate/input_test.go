package migrate

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/partita-etl/partita/lang/datastage"
	"github.com/partita-etl/partita/plan/migrate"
	"github.com/partita-etl/partita/tests/harness"
)

const smallJob = `job J
  .Description = Café
stage t CTransformerStage
link a in.csv t | s VarChar(9)
link b t out.csv | v VarChar(9) := Trim(a.s[1,2]) : "x"`

const smallXML = `<?xml version="1.0"?><DSExport><Job Identifier="J"><Record Identifier="ROOT" Type="JobDefn"><Property Name="JobType">3</Property>` +
	`<Property Name="Description">text</Property></Record></Job></DSExport>`

const smallFlow = `{"doc_type": "pipeline", "primary_pipeline": "p", "pipelines": [{"id": "p", "nodes": [{"id": "g", "op": "PxRowGenerator", "outputs": [{"id": "o", "parameters": {"records": 1}}]},
	{"id": "k", "op": "PxPeek", "inputs": [{"id": "i", "links": [{"node_id_ref": "g", "port_id_ref": "o"}]}]}]}]}`

// zipped returns an archive of one member, which claims a size if one is given.
func zipped(t testing.TB, content string, size uint64) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	create, header := w.CreateHeader, &zip.FileHeader{Name: "../member.dsx"}
	if size > 0 {
		create, header.UncompressedSize64, header.CompressedSize64 = w.CreateRaw, size, uint64(len(content))
	}
	member, err := create(header)
	harness.Must(t, err)
	_, err = member.Write([]byte(content))
	harness.Must(t, err)
	harness.Must(t, w.Close())
	return archive.Bytes()
}

func TestAnExportIsReadHoweverItWasSaved(t *testing.T) {
	clean := dsxOf(smallJob)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	harness.Must(t, err)
	want := importSketch(t, smallJob)
	for name, content := range map[string]string{
		"with line feeds": strings.ReplaceAll(clean, "\r\n", "\n"), "with carriage returns": strings.ReplaceAll(clean, "\r\n", "\r"),
		"with a mark": "\ufeff" + clean, "in CP1252": strings.ReplaceAll(clean, "é", "\xe9"), "in UTF-16": wide,
		"with an end-of-file byte": clean + "\x1a", "zipped": string(zipped(t, clean, 0)),
	} {
		t.Run(name, func(t *testing.T) {
			export, err := datastage.Parse("any.name", []byte(content))
			harness.Equal(t, want.source(), importInto(t, export, err).source())
		})
	}
}

func TestWholeNumbersMayHaveAPoint(t *testing.T) {
	export, err := datastage.Parse("J.json", []byte(strings.Replace(smallFlow, `"records": 1`, `"records": 12.0`, 1)))
	if source := importInto(t, export, err).source(); !strings.Contains(source, "rows = 12\n") {
		t.Error(source)
	}
}

func TestBadExportsAreRefused(t *testing.T) {
	secret := filepath.Join(t.TempDir(), "secret")
	harness.Must(t, os.WriteFile(secret, []byte("text"), 0o600))
	entity := func(definition string) string {
		return strings.NewReplacer("<DSExport>", "<!DOCTYPE DSExport [<!ENTITY e "+definition+">]><DSExport>", ">text<", ">&e;<").Replace(smallXML)
	}
	clean := dsxOf(smallJob)
	for content, want := range map[string]string{
		"":                                       "not a DataStage export",
		"id,name\n1,x\n":                         "not a DataStage export",
		clean[:len(clean)/2]:                     "cut short",
		smallXML[:len(smallXML)-20]:              "EOF",
		smallFlow[:len(smallFlow)-9]:             "EOF",
		entity(`"text"`):                         "entit",
		entity(`SYSTEM "file://` + secret + `"`): "entit",
		string(zipped(t, clean, 0)[:200]):        "damaged or cut short",
		string(zipped(t, clean, 1<<30)):          "over 256 MiB",
		string(zipped(t, clean, 5<<30)):          "over 4 GiB",
		string(zipped(t, clean, 20)):             "zip",
		strings.Repeat("BEGIN DSJOB\n", 9999):    "no END",
	} {
		if _, err := datastage.Parse("x", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got the error %v, want %q", content, err, want)
		}
	}
}

func TestFilesAreNotOverwrittenUnasked(t *testing.T) {
	p := importSketch(t, smallJob+"\njob K\nlink a in.csv out.csv | n Integer")
	harness.Must(t, p.Result.Write(p.Dir, false))
	p.Project.Write("jobs/J.hcl", "# mine")
	harness.Must(t, os.Remove(filepath.Join(p.Dir, "jobs/K.hcl")))
	if err := p.Result.Write(p.Dir, false); err == nil || !strings.Contains(err.Error(), "jobs/J.hcl") {
		t.Fatalf("got the error %v", err)
	} else if _, err := os.Stat(filepath.Join(p.Dir, "jobs/K.hcl")); err == nil || p.Read("jobs/J.hcl") != "# mine" {
		t.Fatal("a refused import wrote a file")
	}
	harness.Must(t, p.Result.Write(p.Dir, true))
	harness.Equal(t, string(p.Files["jobs/J.hcl"]), p.Read("jobs/J.hcl"))
}

// importsSoundly checks that whatever is read is also translated, into files that parse and stay in the project.
func importsSoundly(t *testing.T, content []byte) {
	export, err := datastage.Parse("x", content)
	if err == nil {
		translatesSoundly(t, export)
	}
}

func translatesSoundly(t *testing.T, export *datastage.Export) {
	result, err := migrate.Import(export)
	harness.Must(t, err)
	for name := range result.Files {
		if !filepath.IsLocal(name) {
			t.Errorf("%s is outside the project", name)
		}
	}
	for _, e := range result.Jobs {
		if problems := strings.Join(e.Problems, "\n"); strings.Contains(problems, "(syntax)") || strings.Contains(problems, migrate.Faulted[1:]) {
			t.Errorf("%s\n%s", problems, result.Files[e.File])
		}
	}
}

func FuzzExport(f *testing.F) {
	for _, seed := range []string{dsxOf(smallJob), smallXML, smallFlow, string(zipped(f, smallXML, 0)), `<DSJobDefSDO name="J"><contains_JobObject name="s" stageType="PxCopy"/></DSJobDefSDO>`} {
		f.Add([]byte(seed))
	}
	eachStory(f, func(_, story string, _ []file) {
		_, sketch, _ := strings.Cut(story, "\n\n")
		f.Add([]byte(dsxOf(sketch)))
	})
	f.Fuzz(importsSoundly)
}

func FuzzDerivation(f *testing.F) {
	for line := range strings.SplitSeq(derivations, "\n") {
		_, rest, _ := strings.Cut(line, " ")
		derivation, _, _ := strings.Cut(rest, " => ")
		f.Add(derivation)
	}
	job := dsxOf(`job J
stage t CTransformerStage
link a in.csv t | s VarChar(9) | n Integer | d Decimal(5,2) | day Date | none VarChar(9)?
link b t out.csv | v VarChar(9)? := HERE`)
	f.Fuzz(func(t *testing.T, derivation string) {
		importsSoundly(t, []byte(strings.Replace(job, `Derivation "HERE"`, new(record).set("Derivation", derivation).fields[0], 1)))
	})
}
