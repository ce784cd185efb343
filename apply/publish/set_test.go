package publish

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/engine/direct"
	"github.com/partita-etl/partita/engine/tabular"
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
	return &stage.File{Path: lang.Text{Value: path}, Mode: mode, Frame: tabular.Frame{Header: []byte("h\n"), Ending: "\n"}}
}

func staged(t *testing.T, set *Set, path, mode string) *File {
	f, err := set.Add(target(path, mode))
	must(t, err)
	must(t, f.Open())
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

// decided leaves a file staged for appending, as a run that was killed after its decision does.
func decided(t *testing.T) (root string, _ Staged) {
	set := &Set{Root: t.TempDir(), Kept: true}
	defer set.Close()
	must(t, os.WriteFile(filepath.Join(set.Root, "a"), []byte("h\nold\n"), 0o666))
	staged(t, set, "a", stage.Append)
	synced, err := set.Sync()
	must(t, err)
	return set.Root, synced[0]
}

func TestPublishingAgainChangesNothing(t *testing.T) {
	root, file := decided(t)
	moved := filepath.Join(t.TempDir(), "moved")
	must(t, os.Rename(root, moved))
	set := &Set{Root: moved}
	defer set.Close()
	must(t, set.Publish(file))
	must(t, set.Publish(file))
	if difference := cmp.Diff(map[string]string{"a": "h\nold\nnew\n"}, contents(t, moved)); difference != "" {
		t.Error(difference)
	}
}

func TestALaterPublishingLosesNoRowsUnseen(t *testing.T) {
	for want, meddle := range map[string]func(root string, file Staged) error{
		"no longer in": func(root string, file Staged) error { return os.Remove(filepath.Join(root, file.Hidden)) },
		"has changed it": func(root string, _ Staged) error {
			return os.WriteFile(filepath.Join(root, "a"), []byte("h\nold\ntheirs\n"), 0o666)
		},
	} {
		root, file := decided(t)
		must(t, meddle(root, file))
		before, set := contents(t, root), &Set{Root: root}
		if err := set.Publish(file); err == nil || !strings.Contains(err.Error(), want) || !cmp.Equal(before, contents(t, root)) {
			t.Errorf("got %v and %q, want %q and no change", err, contents(t, root), want)
		}
		set.Close()
	}
}

func TestAnotherWritersRowsAreNotLost(t *testing.T) {
	set := &Set{Root: t.TempDir()}
	defer set.Close()
	staged(t, set, "a", stage.Append)
	other := &Set{Root: set.Root}
	if _, err := other.Add(target("a", stage.Append)); err == nil || !strings.Contains(err.Error(), "another apply") {
		t.Errorf("a second run got %v", err)
	}
	must(t, os.WriteFile(filepath.Join(set.Root, "a"), []byte("h\ntheirs\n"), 0o666))
	if _, err := set.Sync(); err == nil || contents(t, set.Root)["a"] != "h\ntheirs\n" {
		t.Errorf("got %v and %q", err, contents(t, set.Root))
	}
}

func TestFilesOfAnySizeArriveWhole(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, direct.BlockSize - 1, direct.BlockSize, direct.BlockSize + 1, 7*direct.BlockSize + 17} {
		set := &Set{Root: t.TempDir()}
		f, err := set.Add(&stage.File{Path: lang.Text{Value: "a"}, Mode: stage.Overwrite})
		must(t, err)
		must(t, f.Open())
		want := make([]byte, size)
		_, _ = random.Read(want)
		for rest := want; len(rest) > 0; {
			n, err := f.Write(rest[:min(len(rest), int(random.Uint64()%(2*direct.BlockSize)))])
			must(t, err)
			rest = rest[n:]
		}
		synced, err := set.Sync()
		must(t, err)
		must(t, set.Publish(synced[0]))
		set.Close()
		if got := contents(t, set.Root); len(got) != 1 || !bytes.Equal([]byte(got["a"]), want) {
			t.Errorf("a file of %d bytes came out as %d, among %d files", size, len(got["a"]), len(got))
		}
	}
}
