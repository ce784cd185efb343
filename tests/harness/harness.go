// Package harness plans and runs projects for tests, under settings that must not change a result.
package harness

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

// Setting is one way to run a job.
type Setting struct {
	flow.Tuning
	Partitions  int
	Unoptimized bool
	Tasks       int // if set, it runs in fragments of so many tasks, as on a cluster; with an even number, joins are sliced
}

func (s Setting) String() string {
	return fmt.Sprintf("partitions=%d,batch=%d,chunk=%d,constant_hash=%t,spill=%d,unoptimized=%t,tasks=%d", s.Partitions, s.BatchRows, s.ChunkBytes, s.ConstantHash, s.SpillBytes, s.Unoptimized, s.Tasks)
}

// Settings covers one and many partitions, tiny batches and chunks, colliding hashes, real exchanges, spilling, and fragments.
var Settings = []Setting{
	{Partitions: 1},
	{Partitions: 2},
	{Partitions: 2, Tuning: flow.Tuning{BatchRows: 1, ChunkBytes: 61}},
	{Partitions: 7, Tuning: flow.Tuning{Workers: 7, BatchRows: 3, ChunkBytes: 257, TakeTurns: true}},
	{Partitions: 3, Tuning: flow.Tuning{Workers: 3, BatchRows: 50, ChunkBytes: 2000, ConstantHash: true}},
	{Partitions: 7, Tuning: flow.Tuning{Workers: 4, BatchRows: 5, ChunkBytes: 100, TakeTurns: true}, Unoptimized: true},
	{Partitions: 64, Unoptimized: true},
	{Partitions: 3, Tuning: flow.Tuning{Workers: 3, BatchRows: 4, ChunkBytes: 300, SpillBytes: 400, TakeTurns: true}},
	{Partitions: 2, Tuning: flow.Tuning{BatchRows: 30, ChunkBytes: 3000, SpillBytes: 4000}, Unoptimized: true},
	{Partitions: 3, Tuning: flow.Tuning{Workers: 2, BatchRows: 20, ChunkBytes: 1000, TakeTurns: true}, Tasks: 3},
	{Partitions: 2, Tuning: flow.Tuning{SpillBytes: 20000}, Tasks: 18},
}

// Sweep returns the Settings or, with -short, the plainest and those in which workers meet most.
func Sweep() []Setting {
	if testing.Short() {
		return []Setting{Settings[0], Settings[3], Settings[7], Settings[9]}
	}
	return Settings
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Write creates a file and its folders.
func Write(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	Must(t, os.WriteFile(path, []byte(content), 0o666))
}

// Read returns a file's content.
func Read(t testing.TB, dir, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(dir, name))
	Must(t, err)
	return string(content)
}

// orderCopybook is for the examples and checks that need a copybook.
const orderCopybook = `01 ORDER-RECORD.
  05 CUSTOMER PIC X(20).
  05 AMOUNT   PIC S9(11)V99 COMP-3.
  05 RATE REDEFINES AMOUNT COMP-1.
  05 FILLER   PIC X(3).
`

// Source returns a project of one file, and the copybook order.cpy.
func Source(hcl string) fs.FS {
	return fstest.MapFS{"main.hcl": {Data: []byte(hcl)}, "order.cpy": {Data: []byte(orderCopybook)}}
}

// Load reads a project, and returns the options for its default environment.
func Load(t testing.TB, project fs.FS) (*lang.Module, plan.Options) {
	t.Helper()
	module, err := lang.Load(project)
	Must(t, err)
	var diags diag.List
	inputs := lang.Inputs{Environment: module.ChooseEnvironment(&diags, ""), LookupEnv: func(string) (string, bool) { return "", false }}
	if inputs.Environment == nil {
		t.Fatal(Describe(diags))
	}
	return module, plan.Options{Inputs: inputs}
}

// Describe lists diagnostics for a failure message.
func Describe(diags diag.List) string {
	var text strings.Builder
	for _, d := range diags {
		fmt.Fprintf(&text, "%s: %s: %s (%s)\n", d.Range, d.Code, d.Message, d.Fix)
	}
	return text.String()
}

// Plan plans a job of the project in dir, which must have no errors.
// set is NAME=VALUE.
func Plan(t testing.TB, dir, job string, setting Setting, set ...string) *plan.Plan {
	t.Helper()
	module, options := Load(t, lang.Folder(dir))
	options.Set = pairs(set)
	options.Partitions, options.Unoptimized, options.Complete, options.Dir = setting.Partitions, setting.Unoptimized, true, dir
	options.Spread = setting.Spread()
	var diags diag.List
	found := plan.FindJob(module, job, &diags)
	if found == nil {
		t.Fatal(Describe(diags))
	}
	p, diags, err := plan.Build(module, found, options)
	if Must(t, err); p == nil {
		t.Fatal(Describe(diags))
	}
	return p
}

// Apply plans and runs a job, with a ledger that lasts only as long.
func Apply(t testing.TB, dir, job string, setting Setting) (*apply.Report, error) {
	t.Helper()
	return setting.Apply(t, Plan(t, dir, job, setting), dir)
}
