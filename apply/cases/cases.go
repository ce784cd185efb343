// Package cases runs a project's tests. It opens no database, starts no program and writes no target.
package cases

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/partita-etl/partita/apply"
	"github.com/partita-etl/partita/engine/flow"
	"github.com/partita-etl/partita/lang"
	"github.com/partita-etl/partita/lang/diag"
	"github.com/partita-etl/partita/plan"
	"github.com/partita-etl/partita/plan/sequence"
	"github.com/partita-etl/partita/schema"
)

// Result is how one test ended.
type Result struct {
	Name     string    `json:"name"`
	Of       string    `json:"of"`
	File     string    `json:"file"`
	Line     int       `json:"line"`
	Seconds  float64   `json:"seconds"`
	Failures []Failure `json:"failures"`

	Diagnostics diag.List `json:"-"` // that kept it from running
}

// Failure is one thing that is not as a test expects.
type Failure struct {
	Message string   `json:"message"`
	Columns []string `json:"columns,omitempty"`
	Rows    []Unlike `json:"rows,omitempty"` // the first few
}

// trial is one test being run.
type trial struct {
	*lang.Test
	module  *lang.Module
	options plan.Options
	started time.Time
	folder  string // for its files
	result  *Result
}

// RunAll runs some tests, several at once, and returns their results in order.
func RunAll(ctx context.Context, m *lang.Module, tests []*lang.Test, options plan.Options) ([]*Result, error) {
	results := make([]*Result, len(tests))
	options = options.Shared()
	err := flow.Parallel(flow.Cores, len(tests), func(i int) (err error) {
		results[i], err = Run(ctx, m, tests[i], options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

// Run runs one test. The error is for what is no fault of the test or the job.
func Run(ctx context.Context, m *lang.Module, test *lang.Test, options plan.Options) (*Result, error) {
	began := time.Now()
	t, err := newTrial(m, test, options)
	if err != nil {
		return nil, err
	}
	defer t.close()
	if test.Codes.Set {
		err = t.checkDiagnostics()
	}
	switch {
	case err != nil || t.failed() || test.Expected == nil && !test.Error.Set:
	case test.Job.Set:
		err = t.job(ctx)
	default:
		err = t.sequence(ctx)
	}
	if refused, ok := errors.AsType[*apply.Refused](err); ok {
		t.result.Diagnostics, err = refused.Diagnostics, nil
	}
	for _, d := range t.result.Diagnostics {
		t.fail("it cannot be run: %s", d.Message)
	}
	t.result.Seconds = time.Since(began).Seconds()
	return t.result, cmp.Or(context.Cause(ctx), err)
}

func newTrial(m *lang.Module, test *lang.Test, options plan.Options) (_ *trial, err error) {
	t := &trial{Test: test, module: m, options: options, result: &Result{Name: test.Name, Of: test.Subject().Address(), File: test.Head.Filename, Line: test.Head.Start.Line, Failures: []Failure{}}}
	// A test gives the same result on any machine, so it sees no environment variable.
	t.options.Set, t.options.LookupEnv, t.options.Lenient, t.options.Unrecorded = test.Parameters.Items, lang.NoVariables, true, true
	started, problem := schema.Parse(schema.Of(schema.Timestamp), []byte(cmp.Or(test.Started.Value, "2000-01-01 00:00:00")))
	if t.started = time.UnixMicro(int64(started.Int.Lo)).UTC(); problem != nil {
		t.result.Diagnostics.Error(diag.InvalidValue, test.Started.At, "%q %s", test.Started.Value, problem.Cause).WithFix("Write a timestamp.")
	}
	t.folder, err = os.MkdirTemp("", "partita-test")
	return t, err
}

func (t *trial) close() { _ = os.RemoveAll(t.folder) }

func (t *trial) subject() *lang.Job { return t.module.Runnable(t.result.Of) }

func (t *trial) fail(format string, args ...any) {
	t.result.Failures = append(t.result.Failures, Failure{Message: fmt.Sprintf(format, args...)})
}

func (t *trial) failed() bool { return len(t.result.Failures)+len(t.result.Diagnostics) > 0 }

func (t *trial) checkDiagnostics() error {
	diags, err := sequence.Check(t.module, t.subject(), t.options)
	var got, want []string
	for _, d := range diags {
		got = append(got, string(d.Code))
	}
	for _, code := range t.Codes.Items {
		want = append(want, code.Name)
	}
	if got, want = slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.fail("the plan gives the diagnostics [%s], not [%s]", strings.Join(got, ", "), strings.Join(want, ", "))
	}
	return err
}

// checkEnding holds a run's failure, if any, against the expected one. It reports whether the two agree.
func (t *trial) checkEnding(failure error) bool {
	switch {
	case failure == nil && t.Error.Set:
		t.fail("the run succeeds, but should fail with %q", t.Error.Value)
	case failure != nil && !t.Error.Set:
		t.fail("the run fails: %s", t.withoutFolder(failure))
	case failure != nil && !strings.Contains(t.withoutFolder(failure), t.Error.Value):
		t.fail("the run should fail with %q, but fails so: %s", t.Error.Value, t.withoutFolder(failure))
	default:
		return true
	}
	return false
}

func (t *trial) withoutFolder(err error) string {
	return strings.ReplaceAll(err.Error(), t.folder+string(os.PathSeparator), "")
}

// refuse reports the settings of a block that mean nothing there.
func refuse[T any](t *trial, block *T, where string, allowed ...string) {
	for _, stated := range lang.Stated(block) {
		if !slices.Contains(allowed, stated.Name) {
			t.result.Diagnostics.Error(diag.InvalidValue, stated.At, "%s means nothing for %s", stated.Name, where).WithFix("Use %s.", strings.Join(allowed, ", "))
		}
	}
}
