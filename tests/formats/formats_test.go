// Package formats opens a frozen sample of each stored format, as an earlier Partita left it.
// A sample is never written again. After raising a format's version, add one with: .ci/servers go test ./tests/formats -freeze
package formats

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/partita-etl/partita/cmd/cli"
	"github.com/partita-etl/partita/tests/harness"
)

var freeze = flag.Bool("freeze", false, "keep a sample of each format whose version has none")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"partita": func() { os.Exit(cli.Main(nil)) }})
}

// format is one that is stored. Its samples are testdata/NAME-VERSION, each to be laid over testdata/projects/PROJECT.
type format struct {
	name, project string
	// write makes a sample in the folder, and returns the patterns of its files.
	write func(*folder) []string
	// mark is a file of the sample, and a pattern whose second group is the version in it.
	mark    string
	version *regexp.Regexp
	// restore, if it is set, puts the sample where Partita looks for it.
	restore func(*folder)
	// open reads all of it, and goes on from it.
	open func(*folder)
	// refusers are commands that must refuse a later version.
	refusers [][]string
}

func eachFormat(t *testing.T, test func(*folder, format)) {
	for _, f := range []format{sqliteLedger, postgresLedger, sets, planFile, pinFile, lockFile} {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			test(newFolder(t, f), f)
		})
	}
}

// folder is a copy of a project.
type folder struct {
	*harness.Project
	t      *testing.T
	ledger *harness.Database // if the project states one
}

func newFolder(t *testing.T, f format) *folder {
	d := &folder{Project: &harness.Project{TB: t, Partitions: 2}, t: t}
	d.Dir = t.TempDir()
	d.lay(filepath.Join("testdata/projects", f.project))
	return d
}

func (d *folder) lay(from string) { harness.Must(d.t, os.CopyFS(d.Dir, os.DirFS(from))) }

func (d *folder) try(program string, args ...string) (string, error) {
	command := exec.CommandContext(d.Context(), program, args...)
	command.Dir = d.Dir
	command.Env = append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+filepath.Join(d.Dir, ".gitconfig"))
	said, err := command.CombinedOutput()
	return string(said), err
}

func (d *folder) run(program string, args ...string) string {
	d.Helper()
	said, err := d.try(program, args...)
	if err != nil {
		d.Fatalf("%s %s: %v\n%s", program, args, err, said)
	}
	return said
}

// says runs partita, which must succeed and print something that matches a pattern.
func (d *folder) says(pattern string, args ...string) {
	d.Helper()
	if said := d.run("partita", args...); !regexp.MustCompile(pattern).MatchString(said) {
		d.Errorf("%s does not match %s:\n%s", args, pattern, said)
	}
}

func (d *folder) has(name, content string) {
	d.Helper()
	harness.Equal(d.t, content, d.Read(name))
}

func (d *folder) versionOf(f format) int {
	match := f.version.FindStringSubmatch(d.Read(f.mark))
	if match == nil {
		d.Fatalf("%s states no version", f.mark)
	}
	version, err := strconv.Atoi(match[2])
	harness.Must(d.t, err)
	return version
}

func samplesOf(t *testing.T, f format) []string {
	samples, _ := filepath.Glob("testdata/" + f.name + "-[0-9]*")
	if samples == nil {
		t.Fatal("there is no sample")
	}
	return samples
}

func TestEverySampleOpens(t *testing.T) {
	eachFormat(t, func(d *folder, f format) {
		for _, sample := range samplesOf(d.t, f) {
			d := newFolder(d.t, f)
			if d.lay(sample); f.restore != nil {
				f.restore(d)
			}
			f.open(d)
		}
	})
}

func TestALaterVersionIsRefused(t *testing.T) {
	eachFormat(t, func(d *folder, f format) {
		d.lay(samplesOf(d.t, f)[0])
		later := f.version.ReplaceAllString(d.Read(f.mark), "${1}999")
		if d.Write(f.mark, later); f.restore != nil {
			f.restore(d)
		}
		for _, args := range f.refusers {
			if said, err := d.try("partita", args...); err == nil || !strings.Contains(said, "has format 999, which a later Partita wrote; this one reads up to") {
				d.Errorf("%s: %v\n%s", args, err, said)
			}
			d.has(f.mark, later)
		}
	})
}

func TestThePresentVersionHasASampleAndIsInTheManual(t *testing.T) {
	eachFormat(t, func(d *folder, f format) {
		patterns := f.write(d)
		version := d.versionOf(f)
		sample := fmt.Sprintf("testdata/%s-%d", f.name, version)
		if _, err := os.Stat(sample); err != nil && *freeze {
			d.keep(patterns, sample)
		} else if err != nil {
			d.Errorf("there is no %s; run the test with -freeze", sample)
		}
		row := fmt.Sprintf("(?m)^\\|[^|]+\\|[^|]+\\| %d \\|.*`%s`", version, filepath.Base(sample))
		if !regexp.MustCompile(row).MatchString(harness.Read(d.t, "../../docs", "installing.md")) {
			d.Errorf("docs/installing.md lacks %s", sample)
		}
	})
}

func (d *folder) keep(patterns []string, sample string) {
	for _, pattern := range patterns {
		names, err := fs.Glob(os.DirFS(d.Dir), pattern)
		if harness.Must(d.t, err); names == nil {
			d.Fatalf("nothing matches %s", pattern)
		}
		for _, name := range names {
			harness.Write(d.t, sample, name, d.Read(name))
		}
	}
}
