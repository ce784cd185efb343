// Package editor has a real editor use partita lsp. The quick tests are in cmd/lsp.
package editor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/partita-etl/partita/cmd/cli"
	"github.com/partita-etl/partita/tests/harness"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"partita": func() { os.Exit(cli.Main(nil)) }})
}

// TestNeovim sets the editor up as the manual says.
func TestNeovim(t *testing.T) {
	nvim := harness.Server(t, "PARTITA_TEST_NVIM")
	_, setUp, _ := strings.Cut(harness.Read(t, "../../docs", "editors.md"), "```lua\n")
	setUp, _, _ = strings.Cut(setUp, "```")
	testscript.Run(t, testscript.Params{Dir: "testdata", RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
		env.Setenv("NVIM_PROGRAM", nvim)
		env.Setenv("HOME", env.WorkDir)
		return os.WriteFile(filepath.Join(env.WorkDir, "init.lua"), []byte(setUp), 0o666)
	}})
}
