// Package script runs the real command on the stories in testdata.
package script

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/partita-etl/partita/apply/verify"
	"github.com/partita-etl/partita/cmd/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"partita":        func() { os.Exit(cli.Main(nil)) },
		"dsjob":          func() { os.Exit(cli.Main(nil)) },
		"partita-verify": func() { os.Exit(cli.Main(verify.Job)) },
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"alone": alone, "exits": exits, "only": only, "replace": replace, "rows": rows, "signal": signal},
	})
}

// alone puts partita in $WORK/bin, with nothing beside it or in the PATH.
func alone(ts *testscript.TestScript, _ bool, _ []string) {
	own, err := os.Executable()
	ts.Check(err)
	program, err := os.ReadFile(own)
	ts.Check(err)
	ts.Check(os.Mkdir(ts.MkAbs("bin"), 0o777))
	// A fork for another script must not inherit the file while it is open for writing, or it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ts.Check(os.WriteFile(ts.MkAbs("bin/partita"), program, 0o777))
	ts.Setenv("PATH", ts.MkAbs("bin"))
}

// exits CODE COMMAND... runs a command that must end with that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
}

// only DIR NAME... checks all that a folder holds, hidden files included.
func only(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)
	names := args[:1:1]
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if strings.Join(names, " ") != strings.Join(args, " ") {
		ts.Fatalf("found %v", names)
	}
}

// replace FILE OLD NEW changes every place that has a text, of which there must be one.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o666))
}

// rows FILE COUNT LINE adds a line to a file so many times.
func rows(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile(args[0])+strings.Repeat(args[2]+"\n", count)), 0o666))
}

// signal NAME PATTERN signals the background command, once a file matches the pattern.
func signal(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]os.Signal{"INT": os.Interrupt, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": os.Kill}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if found, _ := filepath.Glob(ts.MkAbs(args[1])); len(found) > 0 {
			ts.Check(ts.BackgroundCmds()[0].Process.Signal(signals[args[0]]))
			return
		}
	}
	ts.Fatalf("%s never appeared", args[1])
}
