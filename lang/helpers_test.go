package lang

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/lang/diag"
)

type files map[string]string

func (f files) fs() fs.FS {
	system := fstest.MapFS{}
	for name, content := range f {
		system[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return system
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, root fs.FS) *Module {
	t.Helper()
	m, err := Load(root)
	must(t, err)
	return m
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

func messages(diags diag.List) (all []string) {
	for _, d := range diags {
		all = append(all, string(d.Code)+": "+d.Message)
	}
	return all
}

func schemaNamed(name string) string { return `schema "` + name + `" { id = int64 }` + "\n" }
