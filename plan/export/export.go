// Package export writes jobs as Spark SQL with a PySpark driver, and sequences as Databricks workflows.
// What could not keep its meaning there is refused.
package export

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"

	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
)

//go:embed partita_spark/*.py
var runtime embed.FS

// Databricks is where a workflow finds its jobs, and what it runs them on.
type Databricks struct {
	Code    string // the folder that has the exported files
	Root    string // the one at which the jobs' relative paths start
	Cluster string // its ID
}

// Result is what an export has made.
type Result struct {
	Files       map[string][]byte // by path, with slashes
	Exported    []string          // the addresses of the jobs and sequences that are among them
	Notes       []string
	Diagnostics diag.List // of those that are not
}

type exporter struct {
	Result
	module     *lang.Module
	options    plan.Options
	databricks Databricks
	jobs       map[*lang.Job]*job // nil for one that is refused
	names      map[string]bool    // of files, less their extensions
	err        error
}

// Spark exports some jobs and sequences, and the jobs that those run. err is only for a fault in the planner.
func Spark(m *lang.Module, units []*lang.Job, options plan.Options, databricks Databricks) (*Result, error) {
	// Variables are read when a job runs, so that none of this machine's is written down.
	options.LookupEnv, options.Unrecorded = lang.NoVariables, true
	e := &exporter{Result: Result{Files: map[string][]byte{}}, module: m, options: options.Shared(), databricks: databricks, jobs: map[*lang.Job]*job{}, names: map[string]bool{}}
	for _, unit := range units {
		if unit.Kind == "job" {
			e.job(unit, e.options.For(unit, units))
		}
	}
	for _, unit := range units {
		if unit.Kind != "job" {
			e.sequence(unit, e.options.For(unit, units))
		}
	}
	if len(e.Exported) > 0 {
		files, err := Runtime()
		maps.Copy(e.Files, files)
		e.err = cmp.Or(e.err, err)
	}
	e.Diagnostics = e.Diagnostics.Settled(false)
	return &e.Result, e.err
}

// fileName returns one for a job or a sequence, which differs from the others' in more than case.
func (e *exporter) fileName(unit *lang.Job) string {
	name := unit.Name
	for n := 2; e.names[unit.Kind+strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s_%d", unit.Name, n)
	}
	e.names[unit.Kind+strings.ToLower(name)] = true
	return name
}

// Runtime returns the files of the Python package that every driver imports.
func Runtime() (map[string][]byte, error) {
	files := map[string][]byte{"partita_spark/casing.py": casingTables()}
	modules, err := fs.Glob(runtime, "*/*.py")
	for _, module := range modules {
		if err == nil {
			files[module], err = runtime.ReadFile(module)
		}
	}
	return files, err
}

// casingTables writes out the engine's own, since those of Python and Java are of other versions of Unicode.
func casingTables() []byte {
	var module strings.Builder
	module.WriteString("\"\"\"Each character's other case, for translate().\"\"\"\n\nTABLES: dict[str, str] = {\n")
	for i, recase := range []func(rune) rune{unicode.ToUpper, unicode.ToLower} {
		var from, to []rune
		for _, letters := range unicode.CaseRanges {
			for r := rune(letters.Lo); r <= rune(letters.Hi); r++ {
				if recase(r) != r {
					from, to = append(from, r), append(to, recase(r))
				}
			}
		}
		fmt.Fprintf(&module, "    \"%s_from\": %+q,\n    \"%[1]s_to\": %+[3]q,\n", []string{"upper", "lower"}[i], string(from), string(to))
	}
	return []byte(module.String() + "}\n")
}

// refusals is what is wrong with one job or sequence.
type refusals struct {
	diag.List
	unit *lang.Job
}

// refuse reports something, named as the subject of a sentence.
func (r *refusals) refuse(at hcl.Range, format string, args ...any) *diag.Diagnostic {
	return r.Error(diag.NotExportable, at, "%s: %s cannot be exported to Spark", r.unit.Address(), fmt.Sprintf(format, args...)).
		WithFix("Do without it, or run the %s with partita apply. docs/spark.md lists what can be exported.", r.unit.Kind)
}

// refuseBatch reports a batch block, which needs the ledger.
func (r *refusals) refuseBatch(h *plan.Header) {
	if h.Batch != nil {
		r.refuse(h.Batch.Key.At, "the batch block").WithFix("Only the ledger knows which batches are done. Remove the block, and see to it that no batch is run twice.")
	}
}

func (e *exporter) noteSchedule(unit *lang.Job) {
	if unit.Schedule != nil {
		e.Notes = append(e.Notes, "the schedule of "+unit.Address()+" is not exported")
	}
}

// planned takes in the outcome of planning, and reports whether there is a plan.
func (e *exporter) planned(diags diag.List, err error) bool {
	if e.err = cmp.Or(e.err, err); diags.HasErrors() {
		e.Diagnostics.Add(diags)
	}
	return err == nil && !diags.HasErrors()
}
