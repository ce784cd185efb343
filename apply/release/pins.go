// Package release says which version of each job an environment runs, and moves versions from one environment to the next.
package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/remote"
)

// Whole stands, in a pin, for every job and sequence.
const Whole = "module"

// Pin is one release: a job, a sequence with all that it runs, or the whole module, as it is at a commit.
type Pin struct {
	Name   string `hcl:"name,label" json:"name"`
	Commit string `hcl:"commit" json:"commit"`
	Digest string `hcl:"digest" json:"digest"`
}

// Pins is what an environment runs. Of two that have a job, the later counts.
type Pins struct {
	Version  int   `hcl:"version"`
	Current  []Pin `hcl:"release,block"`
	Previous []Pin `hcl:"previous,block"` // for a rollback
}

const pinsVersion = 1

// File returns where an environment's pins are, from the project's root.
func File(environment string) string { return "releases/" + environment + ".pin" }

// ReadPins reads an environment's pins. With no file it has none.
func ReadPins(project fs.FS, environment string) (*Pins, error) {
	pins, name := &Pins{Version: pinsVersion}, File(environment)
	text, err := fs.ReadFile(project, name)
	if errors.Is(err, fs.ErrNotExist) {
		return pins, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", name, files.Cause(err))
	}
	file, problems := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	if problems = append(problems, gohcl.DecodeBody(file.Body, nil, pins)...); pins.Version > pinsVersion {
		return nil, fmt.Errorf("%s has format %d, which a later Partita wrote; this one reads up to %d", name, pins.Version, pinsVersion)
	} else if problems.HasErrors() {
		return nil, problems[0]
	} else if pins.Version < 1 {
		return nil, fmt.Errorf("%s has the version %d, which no Partita writes", name, pins.Version)
	}
	for _, pin := range slices.Concat(pins.Current, pins.Previous) {
		if !remote.IsCommit(pin.Commit) {
			return nil, fmt.Errorf("%s pins %s to %q, which is not a commit's whole id", name, pin.Name, pin.Commit)
		}
	}
	return pins, nil
}

// Write replaces an environment's file.
func (p *Pins) Write(dir, environment string) error {
	body := hclwrite.NewEmptyFile()
	gohcl.EncodeIntoBody(p, body.Body())
	path := filepath.Join(dir, File(environment))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return files.Replace(path, fmt.Appendf(nil, "# What %s runs. Written by partita promote; commit this file.\n%s", environment, body.Bytes()))
}

// unitsOf returns the jobs and sequences of a release, in the version that has it.
func unitsOf(name string, m *lang.Module) []*lang.Job {
	if name == Whole {
		return m.Runnables()
	} else if j := m.Runnable(name); j != nil {
		return j.WithCalled()
	}
	return nil
}
