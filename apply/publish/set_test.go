package publish

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/plan/stage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func target(path, mode string) *stage.File {
	return &stage.File{Path: lang.Text{Value: path}, Mode: mode, Header: []byte("h\n")}
}

func staged(t *testing.T, set *Set, path, mode string) *File {
	f, err := set.Stage(target(path, mode))
	must(t, err)
	_, err = f.Write([]byte("new\n"))
	must(t, err)
	return f
}

// contents returns every file in a folder, hidden ones too.
func contents(t *testing.T, dir string) map[string]string {
	entries, err := os.ReadDir(dir)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		if text, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
			files[entry.Name()] = string(text)
		}
	}
	return files
}

func TestAFailedRenamePutsTheOthersBack(t *testing.T) {
	set := &Set{Root: t.TempDir()}
	old := map[string]string{"a": "h\nold\n", "c": "h\nold\n"}
	for name, text := range old {
		must(t, os.WriteFile(filepath.Join(set.Root, name), []byte(text), 0o666))
	}
	staged(t, set, "a", stage.Append)
	staged(t, set, "b", stage.Create)
	last := staged(t, set, "c", stage.Overwrite)
	must(t, set.Sync())
	must(t, os.Remove(last.staged.Name()))
	if set.Publish() == nil {
		t.Error("publishing did not fail")
	}
	set.Close()
	if difference := cmp.Diff(old, contents(t, set.Root)); difference != "" {
		t.Error(difference)
	}
}

func TestAnotherWritersRowsAreNotLost(t *testing.T) {
	set := &Set{Root: t.TempDir()}
	defer set.Close()
	staged(t, set, "a", stage.Append)
	other := &Set{Root: set.Root}
	if _, err := other.Stage(target("a", stage.Append)); err == nil || !strings.Contains(err.Error(), "another apply") {
		t.Errorf("a second run got %v", err)
	}
	must(t, os.WriteFile(filepath.Join(set.Root, "a"), []byte("h\ntheirs\n"), 0o666))
	must(t, set.Sync())
	if err := set.Publish(); err == nil || contents(t, set.Root)["a"] != "h\ntheirs\n" {
		t.Errorf("got %v and %q", err, contents(t, set.Root))
	}
}

func TestFilesOfAnySizeArriveWhole(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, blockSize - 1, blockSize, blockSize + 1, (maxBlocks+3)*blockSize + 17} {
		set := &Set{Root: t.TempDir()}
		f, err := set.Stage(&stage.File{Path: lang.Text{Value: "a"}, Mode: stage.Overwrite})
		must(t, err)
		want := make([]byte, size)
		_, _ = random.Read(want)
		for rest := want; len(rest) > 0; {
			n, err := f.Write(rest[:min(len(rest), int(random.Uint64()%(2*blockSize)))])
			must(t, err)
			rest = rest[n:]
		}
		must(t, set.Sync())
		must(t, set.Publish())
		set.Close()
		if got := contents(t, set.Root); len(got) != 1 || !bytes.Equal([]byte(got["a"]), want) {
			t.Errorf("a file of %d bytes came out as %d, among %d files", size, len(got["a"]), len(got))
		}
	}
}
