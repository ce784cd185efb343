package spark

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // it reads Parquet, and makes the inputs
	"github.com/google/go-cmp/cmp"

	"github.com/partita-etl/partita/engine/files"
	"github.com/partita-etl/partita/engine/tabular"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/export"
	"github.com/partita-etl/partita/plan/stage"
	"github.com/partita-etl/partita/tests/harness"
)

// Twins is two copies of a project: the engine runs in one, and Spark in the other.
type Twins struct {
	Engine, Spark string
	Direct        bool // Spark reads even small files of text as it does large ones
}

// NewTwins copies the project in a folder.
func NewTwins(t testing.TB, dir string) Twins {
	twins := Twins{Engine: dir, Spark: t.TempDir()}
	harness.Must(t, os.CopyFS(twins.Spark, os.DirFS(dir)))
	return twins
}

// Export exports a job or a sequence of the project in a folder.
func Export(t testing.TB, dir, name string) *export.Result {
	t.Helper()
	module, options := harness.Load(t, lang.Folder(dir))
	options.Dir = dir
	var diags diag.List
	unit := plan.FindJob(module, name, &diags)
	if unit == nil {
		t.Fatal(harness.Describe(diags))
	}
	result, err := export.Spark(module, []*lang.Job{unit}, options, export.Databricks{})
	harness.Must(t, err)
	return result
}

// Refusal returns why a job cannot be exported, or nothing if it can.
func Refusal(t testing.TB, dir, job string) string {
	t.Helper()
	diags := Export(t, dir, job).Diagnostics
	for _, d := range diags {
		if d.Code != diag.NotExportable {
			t.Fatal(harness.Describe(diags))
		}
	}
	return harness.Describe(diags)
}

// Run exports a job, which must not be refused, and runs it on Spark alone. set is NAME=VALUE.
func (w Twins) Run(t testing.TB, job string, set ...string) Answer {
	t.Helper()
	Python(t)
	result, code := Export(t, w.Spark, job), t.TempDir()
	if result.Diagnostics.HasErrors() {
		t.Fatal(harness.Describe(result.Diagnostics))
	}
	harness.Must(t, files.WriteTree(code, result.Files, false))
	a := ask(t, request{Driver: filepath.Join(code, "run_"+job+".py"), Root: w.Spark, Set: set, Direct: w.Direct})
	if a.Crash != "" {
		t.Fatalf("%s: %s", job, a.Crash)
	}
	return a
}

// Agree runs a job on both sides. Both must fail, or else count the same rows and write the same files. It returns Spark's answer.
func (w Twins) Agree(t testing.TB, job string, set ...string) Answer {
	t.Helper()
	got := w.Run(t, job, set...)
	p := harness.Plan(t, w.Engine, job, harness.Setting{Partitions: 2}, set...)
	want, err := harness.Setting{}.Apply(t, p, w.Engine)
	switch {
	case err == nil && strings.Contains(got.Failure, "which an exported job does not convert") && *sweeping:
		harness.Must(t, errors.Join(os.RemoveAll(w.Spark), os.CopyFS(w.Spark, os.DirFS(w.Engine)))) // a later job may read its targets
		t.Skip(got.Failure)
	case (err != nil) != (got.Failure != ""):
		t.Fatalf("%s fails on only one side\nengine: %v\nSpark: %s", job, err, got.Failure)
	case err != nil:
		t.Logf("both fail\nengine: %v\nSpark: %s", err, got.Failure)
		return got
	}
	if got.Rejected != want.Rejected {
		t.Errorf("%s rejects %d rows on the engine, and %d on Spark", job, want.Rejected, got.Rejected)
	}
	for _, target := range want.Targets {
		if got.Written[target.Name] != target.Rows {
			t.Errorf("%s has %d rows on the engine, and %d on Spark", target.Name, target.Rows, got.Written[target.Name])
		}
		s := p.Stages[slices.IndexFunc(p.Stages, func(s *stage.Stage) bool { return s.Address() == target.Name })]
		if difference := cmp.Diff(linesOf(t, w.Engine, target.Path, s), linesOf(t, w.Spark, target.Path, s)); difference != "" {
			t.Errorf("%s (-engine +Spark):\n%s", target.Path, difference[:min(len(difference), 3000)])
		}
	}
	return got
}

// linesOf returns those of a target's file, without the words of any reject_detail. They are sorted unless their order is promised.
func linesOf(t testing.TB, dir, path string, target *stage.Stage) []string {
	var text string
	if _, format := target.Layout(); format == "parquet" {
		text = parquetText(t, filepath.Join(dir, path))
	} else {
		content, err := target.File.Compression.Decompress(strings.NewReader(harness.Read(t, dir, path)))
		harness.Must(t, err)
		plain, err := io.ReadAll(content)
		harness.Must(t, err)
		text = string(plain)
	}
	if fields := target.Fields(); slices.ContainsFunc(fields, isDetail) {
		text = withoutColumn(text, slices.IndexFunc(fields, isDetail))
	}
	lines := strings.Split(text, "\n")
	if in := target.Inputs[0]; !in.Sequenced && in.Sort == nil {
		slices.Sort(lines)
	}
	return lines
}

func isDetail(f tabular.Field) bool { return f.Name == "reject_detail" }

var csvField = regexp.MustCompile(`(?:"[^"]*")*[^,\n]*[,\n]`)

func withoutColumn(text string, place int) string {
	column := 0
	return csvField.ReplaceAllStringFunc(text, func(field string) string {
		if column == place {
			field = field[len(field)-1:]
		}
		if column++; strings.HasSuffix(field, "\n") {
			column = 0
		}
		return field
	})
}

// parquetText returns a file's names, types and rows, as DuckDB reads them.
func parquetText(t testing.TB, path string) string {
	text := filepath.Join(t.TempDir(), "rows.csv")
	DuckDB(t, fmt.Sprintf("COPY (SELECT *, typeof(stored) AS types FROM read_parquet(%s) stored) TO %s (HEADER)", Literal(path), Literal(text)))
	return harness.Read(t, "", text)
}

// Literal quotes a text for DuckDB.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// generating is held while DuckDB runs, as dbgen keeps its state in global variables.
var generating sync.Mutex

// DuckDB runs some statements.
func DuckDB(t testing.TB, statements string) {
	t.Helper()
	generating.Lock()
	defer generating.Unlock()
	db, err := sql.Open("duckdb", "")
	harness.Must(t, err)
	defer func() { harness.Must(t, db.Close()) }()
	_, err = db.ExecContext(t.Context(), statements)
	harness.Must(t, err)
}
