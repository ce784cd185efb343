package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	verifierName = "partita-verify"
	howToInstall = "In a clone of Partita, with a C compiler, run: go install ./cmd/partita ./cmd/" + verifierName
	// callerBuild tells the verifier which build called it. It has its own copy of the engine, and must vouch for no other.
	callerBuild = "PARTITA_CALLER_BUILD"
)

func checkSameBuild() error {
	if caller := os.Getenv(callerBuild); caller != "" && build() != "" && caller != build() {
		return fmt.Errorf("partita is %s, but %s is %s, so it would check another engine\n%s", caller, verifierName, build(), howToInstall)
	}
	return nil
}

// findVerifier looks beside this program, and then in the PATH.
func findVerifier() (string, error) {
	if own, err := os.Executable(); err == nil {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(own), verifierName)); err == nil {
			return path, nil
		}
	}
	return exec.LookPath(verifierName)
}

// delegate has the verifier run this same command line.
func (s *session) delegate() error {
	path, err := findVerifier()
	if err != nil {
		return fmt.Errorf("verify needs the program %s, which holds DuckDB, beside partita or in the PATH\n%s", verifierName, howToInstall)
	}
	command := exec.CommandContext(untilStopped(), path, os.Args[1:]...)
	command.Stdout, command.Stderr, command.Env = os.Stdout, os.Stderr, append(os.Environ(), callerBuild+"="+build())
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) } // so that it removes its scratch files
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != int(failure)) {
		return fmt.Errorf("%s: %w", path, err)
	}
	if s.delegated = true; err != nil {
		return failure
	}
	return nil
}
