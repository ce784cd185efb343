package stores

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/plan/lineage"
	"github.com/partita-etl/partita/tests/harness"
)

// The target is created after the source is listed, and before it is read.
func TestAFileThatChangesFailsTheJob(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		names := []string{"a.csv", "a.csv.gz", "a.parquet"}
		var hcl, targets string
		for i, name := range names {
			hcl += copying(fmt.Sprint("read", i), inStore+at(name), at("out.csv"))
			targets += fmt.Sprintf("target \"file\" \"t%d\" {\ninput = source.in\n%s}\n", i, inStore+at(name))
		}
		p := newProject(t, s, hcl+copying("write", at("in.csv"), at("copy.csv"), targets), "in.csv", header+rows(0, 100))
		p.Succeeds("write")
		for i, name := range names {
			p.Watch = func(a durable.Action, do func() error) error {
				if a.Kind == durable.Create && i == 0 {
					harness.Must(t, s.Remove(t.Context(), name))
				} else if a.Kind == durable.Create {
					s.Write(name, strings.ToUpper(s.Read(name)))
				}
				return do()
			}
			p.Fails(name+" changed while it was being read", fmt.Sprint("read", i))
		}
	})
}

// Neither the size nor, by SFTP, the second need differ.
func TestAChangeBetweenTwoRangesIsSeen(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		s.Write("a", "aaaa")
		info, err := s.Stat(t.Context(), "a")
		harness.Must(t, err)
		object, half := s.Objects(t.Context(), info)[0], make([]byte, 2)
		handle := object.Open(files.Scattered)
		_, err = handle.ReadAt(half, 0)
		harness.Must(t, errors.Join(err, object.CheckUnchanged()))
		s.Write("a", "bbbb")
		if _, err = handle.ReadAt(half, 2); !errors.Is(err, files.ErrChanged) && string(half) != "aa" {
			t.Errorf("read %q, with the error %v", half, err)
		}
		if err := object.CheckUnchanged(); !errors.Is(err, files.ErrChanged) {
			t.Errorf("got %v", err)
		}
	})
}

func TestManifests(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		a, b := header+"1,a\n", header+"2,b\n3,c\n"
		s.Write("in/a.csv", a)
		s.Write("in/list.csv", fmt.Sprintf("file,sha256,rows\na.csv,%x,1\nb.csv,%x,2\n", sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))))
		p := newProject(t, s, copying("load", inStore+at("in/*.csv")+`manifest = "in/list.csv"`, at("out.csv")))
		p.Fails("b.csv has not arrived", "load")
		s.Write("in/b.csv", a)
		p.Fails("in/b.csv is incomplete or altered", "load")
		s.Write("in/b.csv", b)
		p.Succeeds("load")
		sameText(t, header+"1,a\n2,b\n3,c\n", p.Read("out.csv"))
	})
}

func TestBatches(t *testing.T) {
	s := newS3(t)
	s.Write("in/a.csv", header+"1,a\n")
	// The job's own output matches its pattern.
	p := newProject(t, s, copying("load", inStore+at("in/*.csv"), inStore+at("in/z.csv")+`mode = "append"`, "batch { key = [1] }"), "in/a.csv", "not this one")
	p.Succeeds("load")
	s.Write("in/a.csv", header+"1,a\n")
	p.Succeeds("load")
	sameText(t, header+"1,a\n", s.Read("in/z.csv"))
	s.Write("in/a.csv", header+"1,b\n")
	s.Write("in/b.csv", header)
	p.Fails("in/a.csv has changed", "load")
	p.Fails("in/b.csv is new", "load")
	p.Correction = "a new delivery"
	p.Fails("would be appended a second time", "load")
}

func TestASavedInputOutlastsItsFile(t *testing.T) {
	s := newS3(t)
	s.Write("a.csv", header+"1,a\n")
	p := newProject(t, s, copying("load", inStore+at("a.csv")+"save = true", at("out.csv"), "batch { key = [1] }"))
	killedAt(p, func(a durable.Action) (bool, bool) { return a.Kind == durable.Sync, false })
	harness.Must(t, s.Remove(t.Context(), "a.csv"))
	p.Succeeds("load")
	sameText(t, header+"1,a\n", p.Read("out.csv"))
}

func TestABatchsOwnCommandMayMoveItsInput(t *testing.T) {
	t.Parallel()
	s := newSFTP(t)
	s.Write("a.csv", header+"1,a\n")
	from := filepath.Join(folderOf(t, s), "a.csv")
	p := newProject(t, s, copying("load", inStore+at("*.csv"), at("out.csv"))+fmt.Sprintf(`
sequence "night" {
  batch { key = [1] }
  step "job" "load" { job = job.load }
  step "command" "archive" {
    after = [step.load]
    run   = ["mv", %q, %q]
  }
}`, from, from+".done"))
	p.Succeeds("night")
	p.Succeeds("night")
	harness.Must(t, os.Rename(from+".done", from+".csv"))
	p.Fails("a.csv.csv is new", "night")
}

func TestWaiting(t *testing.T) {
	const waiting = `
sequence "wait" {
  parameter "timeout" { type = string }
  step "wait_for_file" "there" {
    connection = connection.store
    path       = "in/*.done"
    timeout    = param.timeout
  }
  step "command" "note" {
    after = [step.there]
    shell = "echo \"$FOUND\" > found"
    env   = { FOUND = step.there.output }
  }
  step "wait_for_file" "gone" {
    after      = [step.note]
    connection = connection.store
    path       = "in/busy"
    until      = "disappear"
  }
}`
	eachStore(t, func(t *testing.T, s *harness.Store) {
		newProject(t, s, waiting).Fails("there", "wait", "timeout=300ms")
		p, delivered := newProject(t, s, waiting), make(chan error)
		s.Write("in/busy", "")
		go func() {
			delivered <- errors.Join(s.Put(t.Context(), "in/a.done", strings.NewReader("")), s.Remove(t.Context(), "in/busy"))
		}()
		p.Succeeds("wait", "timeout=5m")
		harness.Must(t, <-delivered)
		sameText(t, "in/a.done\n", p.Read("found"))
	})
}

func TestOpenLineageNames(t *testing.T) {
	s := newHDFS(t)
	p := newProject(t, s, `connection "lake" { url = "s3://lake/raw" }`+copying("load", inStore+at("a.csv"), "connection = connection.lake\n"+at("b.csv")))
	event := lineage.NewEvent(harness.Plan(t, p.Dir, "load", harness.Settings[0]), "", nil)
	harness.Equal(t, []string{"hdfs://" + s.Server(), s.URL[strings.LastIndex(s.URL, "/"):] + "/a.csv", "s3://lake", "raw/b.csv"},
		[]string{event.Inputs[0].Namespace, event.Inputs[0].Name, event.Outputs[0].Namespace, event.Outputs[0].Name})
}
