package stores

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/partita-etl/partita/apply/commit"
	"github.com/partita-etl/partita/apply/durable"
	"github.com/partita-etl/partita/engine/store"
	"github.com/partita-etl/partita/tests/harness"
)

// drafts counts what is staged in a store and not published.
func drafts(t *testing.T, s *harness.Store) int {
	address, err := url.Parse(s.URL)
	if harness.Must(t, err); address.Scheme != "s3" {
		hidden, _ := s.Match(t.Context(), "**/.*")
		return len(hidden)
	}
	api, err := minio.NewCore(s.Server(), &minio.Options{Creds: credentials.NewStaticV4(address.User.Username(), os.Getenv("PARTITA_TEST_PASSWORD"), "")})
	harness.Must(t, err)
	listed, err := api.ListMultipartUploads(t.Context(), address.Host, address.Path[1:], "", "", "", 1000)
	harness.Must(t, err)
	return len(listed.Uploads)
}

var errKilled = errors.New("killed")

// killedAt lets the job load do nothing more from the first action that a function picks. That one is done if it says so.
func killedAt(p *harness.Project, picks func(durable.Action) (dies, after bool)) (dead bool) {
	var mu sync.Mutex
	p.Watch = func(a durable.Action, do func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if dead {
			return errKilled
		}
		dies, after := picks(a)
		if dead = dies; !dies {
			return do()
		} else if after {
			_ = do()
		}
		return errKilled
	}
	_, _ = p.Apply("load")
	p.Watch = nil
	return dead
}

func beforeRename(a durable.Action) (dies, after bool) { return a.Kind == durable.Rename, false }

// The rows are added to a file in the store, a new one there, and one on this machine.
func TestAKillAtEachActionLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) *harness.Store{"s3": newS3, "hdfs": newHDFS} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for i, more := 2, true; more; i++ {
				s := open(t)
				s.Write("old.csv", header+"1,old\n")
				p := newProject(t, s, copying("load", at("in.csv"), inStore+at("old.csv")+`mode = "append"`, "batch { key = [1] }",
					"target \"file\" \"new\" {\ninput = source.in\nmode = \"create\"\n"+inStore+at("new.csv")+"}",
					"target \"file\" \"here\" {\ninput = source.in\nmode = \"append\"\n"+at("here.csv")+"}"), "in.csv", header+"2,new\n")
				left := i / 2
				more = killedAt(p, func(a durable.Action) (bool, bool) {
					if a.Kind == durable.Record || a.Kind == durable.Rename || strings.Contains(a.Path, "://") {
						left--
					}
					return left == 0, i%2 == 1
				})
				if old := s.Read("old.csv"); old != header+"1,old\n" {
					sameText(t, header+"1,old\n2,new\n", old)
				}
				p.Succeeds("load")
				harness.Equal(t, []string{header + "1,old\n2,new\n", header + "2,new\n", header + "2,new\n"}, []string{s.Read("old.csv"), s.Read("new.csv"), p.Read("here.csv")})
				if harness.Equal(t, 0, drafts(t, s)); t.Failed() {
					t.Fatalf("that was a kill at action %d (after it: %t)", i/2, i%2 == 1)
				}
			}
		})
	}
}

func TestADraftIsHiddenAndThenDiscarded(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		p := newProject(t, s, copying("load", at("in.csv"), inStore+at("out/a.csv")), "in.csv", header+"1,a\n")
		killedAt(p, func(a durable.Action) (bool, bool) { return a.Kind == durable.Sync, true })
		if found, _ := s.Match(t.Context(), "**"); len(found) > 0 || drafts(t, s) != 1 {
			t.Fatalf("found %v, and %d drafts", found, drafts(t, s))
		}
		p.Write("in.csv", header+"x,a\n")
		p.Fails("source.in", "load")
		harness.Equal(t, 0, drafts(t, s))
	})
}

// A project that knows nothing of another's decided draft must leave it be.
func TestAnotherProjectsDraftIsKept(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		hcl := copying("load", at("in.csv"), inStore+at("a.csv"))
		first, second := newProject(t, s, hcl, "in.csv", header+"1,first\n"), newProject(t, s, hcl, "in.csv", header+"2,second\n")
		killedAt(first, beforeRename)
		second.Succeeds("load")
		first.Write("in.csv", header+"3,not read\n")
		first.Succeeds("load")
		sameText(t, header+"1,first\n", s.Read("a.csv"))
	})
}

func TestAReaderFinishesTheCommitFirst(t *testing.T) {
	s := newS3(t)
	p := newProject(t, s, copying("load", at("in.csv"), inStore+at("out/a.csv"))+copying("read", inStore+at("out/*.csv"), at("back.csv")), "in.csv", header+"1,a\n")
	killedAt(p, beforeRename)
	p.Succeeds("read")
	sameText(t, header+"1,a\n", p.Read("back.csv"))
}

func TestAnotherWritersRowsAreNotLost(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		for _, mode := range []string{"append", "create"} {
			for kind, want := range map[durable.Kind]string{durable.Sync: "changed by something else while the job ran", durable.Rename: "something else has changed it"} {
				name := mode + string(kind) + ".csv"
				p := newProject(t, s, copying("load", at("in.csv"), inStore+at(name)+`mode = "`+mode+`"`), "in.csv", header+"1,ours\n")
				p.Watch = func(a durable.Action, do func() error) error {
					if a.Kind == kind {
						s.Write(name, header+"2,theirs\n")
					}
					return do()
				}
				p.Fails(want, "load")
				sameText(t, header+"2,theirs\n", s.Read(name))
			}
		}
	})
}

func TestALostDraftIsNotTakenForPublished(t *testing.T) {
	eachStore(t, func(t *testing.T, s *harness.Store) {
		s.Write("a.csv", "old")
		old, err := s.Stat(t.Context(), "a.csv")
		harness.Must(t, err)
		d := store.NewDraft(old, true)
		upload, err := s.Stage(t.Context(), d)
		harness.Must(t, err)
		defer upload.Stop()
		_, err = upload.Write([]byte("newer"))
		harness.Must(t, errors.Join(err, upload.Finish(), s.Discard(t.Context(), d), s.Discard(t.Context(), d)))
		if err := s.Publish(t.Context(), d); err == nil || !strings.Contains(err.Error(), "its new rows are no longer in") {
			t.Fatal(err)
		}
		sameText(t, "old", s.Read("a.csv"))
	})
}

func TestAnEmptyFeedDoesNotWipeAFile(t *testing.T) {
	s := newS3(t)
	for _, name := range []string{"a.csv.gz", "a.parquet"} {
		p := newProject(t, s, copying("load", at("in.csv"), inStore+at(name)), "in.csv", header)
		p.Succeeds("load")
		p.Succeeds("load")
		p.Write("in.csv", header+"1,a\n")
		p.Succeeds("load")
		p.Write("in.csv", header)
		p.Fails("would be replaced with nothing", "load")
	}
}

// folderOf returns where the tests' own SFTP server keeps a store's files.
func folderOf(t *testing.T, s *harness.Store) string {
	harness.Server(t, "PARTITA_TEST_SFTP_HOST_KEYS")
	address, err := url.Parse(s.URL)
	harness.Must(t, err)
	return address.Path
}

func TestSFTPKeepsPermissionsAndLinks(t *testing.T) {
	s := newSFTP(t)
	s.Write("a.csv", "old")
	path := filepath.Join(folderOf(t, s), "a.csv")
	harness.Must(t, errors.Join(os.Chmod(path, 0o600), os.Symlink("a.csv", path+".link")))
	p := newProject(t, s, copying("load", at("in.csv"), inStore+at("a.csv"))+copying("link", at("in.csv"), inStore+at("a.csv.link")), "in.csv", header+"1,a\n")
	p.Succeeds("load")
	info, err := os.Stat(path)
	harness.Must(t, err)
	harness.Equal(t, os.FileMode(0o600), info.Mode())
	p.Fails("symbolic link", "link")
	linked, err := s.Match(t.Context(), "*.link")
	harness.Must(t, err)
	harness.Equal(t, info.Size(), linked[0].Size)
}

func TestSFTPWithNoRenameThatReplaces(t *testing.T) {
	t.Parallel()
	s := harness.NewStore(t, harness.SFTP(t, "PARTITA_TEST_SFTP_PLAIN"))
	p := newProject(t, s, copying("load", at("in.csv"), inStore+at("a.csv")+`mode = "append"`), "in.csv", header+"1,a\n")
	p.Succeeds("load")
	p.Fails("add ?atomic=false", "load")
	p.Edit("?host_key", "?atomic=false&host_key")
	p.Succeeds("load")
	// This run is cut short between the removal and the rename.
	p.Watch = func(a durable.Action, do func() error) error {
		if a.Kind == durable.Rename {
			return errors.Join(s.Remove(t.Context(), "a.csv"), errKilled)
		}
		return do()
	}
	p.Fails(commit.ErrUnfinished.Error(), "load")
	p.Watch = nil
	p.Succeeds("load")
	sameText(t, header+"1,a\n1,a\n1,a\n", s.Read("a.csv"))
}
